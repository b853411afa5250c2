use std::process::ExitCode;

use anyhow::Result;
use futures::future::join_all;
use jiff::Timestamp;
use serde_json::json;
use silt_config::Name;
use silt_lake::{SourceLake, system_clock};
use silt_status::{Amount, Health, SourceStatus, Waiting, ago};

use super::exit_code;
use crate::context::Context;
use crate::terminal::{counted, say, size};

/// Show how each source is doing. Exits with 1 if any is broken
#[derive(clap::Args)]
pub(crate) struct Status {
    /// Only this source; may be repeated
    #[arg(long = "source", value_name = "SOURCE")]
    sources: Vec<Name>,
    /// Print one JSON object per source
    #[arg(long)]
    json: bool,
}

impl Status {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        let store = context.store()?;
        let config = context.config()?;
        let now = system_clock()();
        let sources = context.sources(&store, &config, &self.sources).await?;
        anyhow::ensure!(!sources.is_empty(), "the lake at {} has no sources", context.lake);
        let statuses = sources.iter().map(async |name| {
            let source = config.sources.get(name).cloned().unwrap_or_default();
            let mut status = SourceStatus::gather(&SourceLake::new(&store, name), &source, now).await?;
            // Only the config can say which database to ask.
            if let Some(glue) = &mut status.glue
                && context.is_on_s3()
                && config.path.is_some()
            {
                match silt_glue::registrar(store.clone(), config.clone()).await?.is_in_step(name).await {
                    Ok(in_step) => glue.in_step = in_step,
                    Err(error) => status.problems.push(format!("Glue cannot be read: {error}")),
                }
            }
            status.judge(&source, now);
            anyhow::Ok(status)
        });
        let mut all_well = true;
        for (name, status) in sources.iter().zip(join_all(statuses).await) {
            all_well &= status.as_ref().is_ok_and(|status| status.health != Health::Broken);
            match (status, self.json) {
                (Ok(status), true) => say(json!(status)),
                (Ok(status), false) => say(describe(&status, now)),
                (Err(error), true) => {
                    say(json!({"source": name, "health": Health::Broken, "problems": [error.to_string()]}))
                }
                (Err(error), false) => say(format_args!("{name}: BROKEN\n  ! {error}")),
            }
        }
        Ok(exit_code(all_well))
    }
}

fn describe(status: &SourceStatus, now: Timestamp) -> String {
    let when = |at: Option<Timestamp>| at.map_or("never".into(), |at| ago(at, now));
    let waiting = |Waiting { objects, bytes, oldest }: &Waiting| match objects {
        0 => "none".into(),
        _ => format!("{}, {}, the oldest from {}", counted(*objects, "object"), size(*bytes), when(*oldest)),
    };
    let amount = |Amount { days, files, rows, bytes }: &Amount| match days {
        0 => "none".into(),
        _ => format!(
            "{}, {}, {} in {}",
            counted(*days, "day"),
            counted(*rows, "row"),
            size(*bytes),
            counted(*files, "file")
        ),
    };
    let glue = match status.glue.as_ref().map(|glue| (glue.in_step, glue.versions_behind)) {
        None => "not used".into(),
        Some((Some(false), 0)) => "differs from the manifest".into(),
        Some((_, 0)) => "in step".into(),
        Some((_, behind)) => format!("{} behind", counted(behind, "change")),
    };
    let facts = [
        ("last logs", when(status.last_arrival)),
        ("last run", when(status.last_run) + if status.running { ", and one is under way" } else { "" }),
        ("backlog", waiting(&status.backlog)),
        ("to replay", waiting(&status.firehose_errors)),
        ("unsealed", amount(&status.unsealed)),
        ("sealed", amount(&status.sealed)),
        ("cold", amount(&status.cold)),
        (
            "expired",
            amount(&status.expired)
                + if status.expired.days > 0 { ", which a longer retention would bring back" } else { "" },
        ),
        ("small files", status.small_files.to_string()),
        ("parse errors", format!("{:.2}% of rows", 100.0 * status.parse_error_share)),
        ("time guessed", format!("{:.2}% of rows", 100.0 * status.guessed_time_share)),
        ("columns", format!("{} of {}", status.columns.used, status.columns.cap)),
        ("quarantine", status.quarantined.to_string()),
        ("Glue", glue),
    ];
    let health = match status.health {
        Health::Healthy if !status.warnings.is_empty() => "working, with warnings",
        Health::Healthy => "healthy",
        Health::Quiet if !status.warnings.is_empty() => "quiet, with warnings",
        Health::Quiet => "quiet (nothing is wrong, and no logs have come lately)",
        Health::Broken => "BROKEN",
    };
    let problems = status.problems.iter().chain(&status.warnings);
    let problems: String = problems.map(|problem| format!("\n  ! {problem}")).collect();
    let facts: String = facts.iter().map(|(label, value)| format!("\n  {label:<13}{value}")).collect();
    format!("{}: {health}{problems}{facts}", status.source)
}
