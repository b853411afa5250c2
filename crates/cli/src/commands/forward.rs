use std::ops::ControlFlow;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use silt_config::{Config, Name};
use silt_forward::{Forwarder, Tally};
use silt_lake::{SourceLake, system_clock};
use silt_query::Query;
use silt_search::{Engine, Order, Request};
use tokio::runtime::Handle;
use tokio::task::block_in_place;

use super::{exit_code, parse_time};
use crate::context::Context;
use crate::terminal::{complain, counted, say};

/// Send a time range from the lake to forward targets again, as to refill the hot tier
#[derive(clap::Args)]
pub(crate) struct Forward {
    /// Only this source; may be repeated
    #[arg(long = "source", value_name = "SOURCE")]
    sources: Vec<Name>,
    /// A name under `forward:`; may be repeated [default: the OpenSearch targets, which get no row twice]
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<Name>,
    /// From this time or UTC date on
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Timestamp,
    /// Up to but not including this time or UTC date
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
}

impl Forward {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        ensure!(self.until.is_none_or(|until| self.since < until), "--until must be later than --since");
        let config = context.config()?;
        let store = context.store()?;
        let mut succeeded = true;
        for (source, target) in self.chosen(&config)? {
            match self.send(&config, SourceLake::new(&store, source), target).await {
                Ok(tally) => {
                    succeeded &= tally.refused == 0;
                    say(format_args!("{source}.{target}: {}", describe_tally(tally)));
                }
                Err(error) => {
                    succeeded = false;
                    complain(format_args!("{error:#}"));
                }
            }
        }
        Ok(exit_code(succeeded))
    }

    /// The pairs of source and target to send.
    fn chosen<'a>(&self, config: &'a Config) -> Result<Vec<(&'a Name, &'a Name)>> {
        for source in &self.sources {
            // Fails for a source that the config does not have.
            config.source(source)?;
        }
        let of_sources = || {
            config.forwards().filter(|(source, ..)| self.sources.is_empty() || self.sources.contains(source))
        };
        let known: Vec<&str> = of_sources().map(|(_, target, _)| target.as_str()).collect();
        ensure!(!known.is_empty(), "there is nowhere to send to: add `forward:` to the source in silt.yaml");
        if let Some(unknown) = self.targets.iter().find(|target| !known.contains(&target.as_str())) {
            bail!("there is no target `{unknown}`{}", silt_config::did_you_mean(unknown.as_str(), &known));
        }
        let chosen = of_sources().filter(|(_, target, forward)| {
            if self.targets.is_empty() { forward.opensearch.is_some() } else { self.targets.contains(target) }
        });
        let chosen: Vec<_> = chosen.map(|(source, target, _)| (source, target)).collect();
        ensure!(
            !chosen.is_empty(),
            "these targets may get rows twice, so name one with --target: {}",
            known.join(", ")
        );
        Ok(chosen)
    }

    async fn send(&self, config: &Config, lake: SourceLake, target: &Name) -> Result<Tally> {
        let clock = system_clock();
        // The delivery applies the target's filter, exactly as it does to new rows.
        let query = Query::parse("")?;
        let sources = vec![lake.source.clone()];
        let request = Request { query, since: Some(self.since), until: self.until };
        let search = Engine::new(&lake.store, config).search(&sources, request, clock()).await?;
        let mut delivery = Forwarder::new(config, lake, target.as_str(), clock)?.start().await?;
        let mut pushed = Ok(());
        let rows = search.rows(Order::NewestFirst, None, |hit| {
            // The search has to wait while the target is busy, or its rows would pile up here.
            pushed = block_in_place(|| Handle::current().block_on(delivery.push(&hit.row())));
            if pushed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        rows.await?;
        pushed?;
        let tally = delivery.finish().await?;
        for object in search.unreadable() {
            complain(format_args!("passed over {object}"));
        }
        Ok(tally)
    }
}

pub(super) fn describe_tally(tally: Tally) -> String {
    let mut text = format!("{} sent", counted(tally.sent, "row"));
    if tally.too_old > 0 {
        text += &format!(", {} left out as older than the target keeps", counted(tally.too_old, "row"));
    }
    if tally.refused > 0 {
        text += &format!(", {} refused and now in quarantine", counted(tally.refused, "row"));
    }
    text
}
