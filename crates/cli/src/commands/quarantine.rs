use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;
use silt_config::{Config, Name};
use silt_forward::retry_refused;
use silt_ingest::{Transformers, retry_quarantined};
use silt_lake::quarantine::{self, Item, Kind};
use silt_lake::{SourceLake, system_clock};

use super::exit_code;
use super::forward::describe_tally;
use crate::context::Context;
use crate::terminal::{complain, counted, say};

/// See and retry what could not become rows
#[derive(clap::Subcommand)]
pub(crate) enum Quarantine {
    /// Show each item, its reason and where its data is
    List {
        #[command(flatten)]
        selection: Selection,
        /// Print one JSON object per item
        #[arg(long)]
        json: bool,
    },
    /// Send items through again with the current config. What still fails comes back
    Retry(Selection),
    /// Delete items for good
    #[command(mut_arg("ids", |ids| ids.required(true).help("The items to delete")))]
    Discard(Selection),
}

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// Only this source; may be repeated
    #[arg(long = "source", value_name = "SOURCE")]
    sources: Vec<Name>,
    /// Only these items [default: all]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
}

impl Selection {
    async fn items(&self, context: &Context) -> Result<Vec<(SourceLake, Item)>> {
        let store = context.store()?;
        let mut items = Vec::new();
        for source in context.sources(&store, &context.config()?, &self.sources).await? {
            let lake = SourceLake::new(&store, &source);
            items.extend(quarantine::list(&lake).await?.into_iter().map(|item| (lake.clone(), item)));
        }
        if let Some(unknown) = self.ids.iter().find(|id| items.iter().all(|(_, item)| item.id != **id)) {
            bail!("nothing in quarantine has the id {unknown}");
        }
        items.retain(|(_, item)| self.ids.is_empty() || self.ids.contains(&item.id));
        Ok(items)
    }
}

impl Quarantine {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        let (Self::List { selection, .. } | Self::Retry(selection) | Self::Discard(selection)) = &self;
        let config = context.config()?;
        let transformers = Transformers::new(config.clone());
        let items = selection.items(context).await?;
        if items.is_empty() && !matches!(self, Self::List { json: true, .. }) {
            say("nothing is in quarantine");
        }
        let mut succeeded = true;
        for (lake, item) in &items {
            let outcome = match self {
                Self::List { json, .. } => Ok(describe(lake, item, json)),
                Self::Retry(_) => retry(lake, &config, &transformers, item).await,
                Self::Discard(_) => {
                    quarantine::remove(lake, &item.id).await?;
                    Ok(format!("{}: deleted", item.id))
                }
            };
            match outcome {
                Ok(report) => say(report),
                Err(error) => {
                    complain(format_args!("{}: {error:#}", item.id));
                    succeeded = false;
                }
            }
        }
        Ok(exit_code(succeeded))
    }
}

fn describe(lake: &SourceLake, item: &Item, as_json: bool) -> String {
    let data = lake.store.url(&quarantine::data_key(lake, &item.id));
    if as_json {
        let mut object = json!(item);
        object["source"] = json!(lake.source);
        object["data"] = json!(data);
        return object.to_string();
    }
    let what = match item.note.kind {
        Kind::Rows => item.note.from.clone(),
        Kind::Records => counted(item.note.count, "record"),
        Kind::Oversize => counted(item.note.count, "oversize event"),
        Kind::Refused => format!("{} that `{}` refused", counted(item.note.count, "row"), item.note.target()),
    };
    format!(
        "{}  {}  {:.0}  {what}\n  why:  {}\n  data: {data}",
        item.id, lake.source, item.at, item.note.reason
    )
}

async fn retry(
    lake: &SourceLake,
    config: &Config,
    transformers: &Transformers,
    item: &Item,
) -> Result<String> {
    let tally = retry_quarantined(lake, transformers, item).await?;
    let outcome = match item.note.kind {
        Kind::Oversize => "left alone, as the table has its events in shortened form".into(),
        Kind::Rows => "back in raw/ for the next compaction".into(),
        Kind::Refused => match retry_refused(config, lake, item, system_clock()).await? {
            tally if tally.refused > 0 => bail!(describe_tally(tally)),
            tally => describe_tally(tally),
        },
        Kind::Records if tally.quarantined > 0 => {
            bail!(
                "{} recovered, and {} back in quarantine",
                counted(tally.rows, "row"),
                counted(tally.quarantined, "record")
            )
        }
        Kind::Records => format!("{} recovered", counted(tally.rows, "row")),
    };
    Ok(format!("{}: {outcome}", item.id))
}
