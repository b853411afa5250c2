use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use silt_config::{Config, Name, Source};
use silt_lake::{LakeError, SourceLake, system_clock};
use silt_status::Shortening;
use silt_store::ErrorKind;

use crate::context::Context;
use crate::terminal::{counted, say, size};

/// Say what silt.yaml's retention would delete that the lake keeps today, and ask. Changes nothing
#[derive(clap::Args)]
pub(crate) struct Retention {
    /// Exit with 0 whatever would be deleted, without asking
    #[arg(long)]
    yes: bool,
}

impl Retention {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        let config = Config::load(context.config_path())?;
        let store = context.store()?;
        let mut deletes_anything = false;
        for (name, source) in &config.sources {
            let shortening =
                match Shortening::measure(&SourceLake::new(&store, name), source, system_clock()()).await {
                    // Before the first deploy there is no bucket.
                    Err(LakeError::Store(error)) if error.kind == ErrorKind::NoBucket => break,
                    measured => measured?,
                };
            if shortening.deletes_anything() {
                say(describe(name, source, &shortening));
                deletes_anything = true;
            }
        }
        if !deletes_anything {
            say("this retention deletes nothing that the lake keeps today");
        } else if !self.yes {
            confirm()?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn describe(name: &Name, source: &Source, shortening: &Shortening) -> String {
    let Shortening { kept_days, table, events } = shortening;
    let mut lines = Vec::new();
    if table.days > 0 {
        let [old, new] = [*kept_days, source.retention.delete_after_days]
            .map(|days| days.map_or("unset".into(), |days| days.to_string()));
        lines.push(format!(
            "{name}: delete_after_days goes from {old} to {new}, which deletes {}: {} in {}",
            counted(table.days, "day"),
            counted(table.rows, "row"),
            size(table.bytes)
        ));
    }
    if events.objects > 0 {
        let objects = counted(events.objects, "object");
        lines.push(format!(
            "{name}: {objects} ({}) in quarantine/ and original/ would be deleted",
            size(events.bytes)
        ));
    }
    lines.join("\n")
}

fn confirm() -> Result<()> {
    if !io::stdin().is_terminal() {
        bail!(
            "there is no terminal to ask on: to agree, give --yes, or SHORTEN_RETENTION=yes to `make deploy`"
        );
    }
    write!(io::stderr(), "Once the lifecycle rule has run, this cannot be undone. Type `delete` to go on: ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if answer.trim() != "delete" {
        bail!("not confirmed, so nothing was changed");
    }
    Ok(())
}
