//! What the tests and benchmarks need done in Rust.

mod backlog;
mod latency;
mod simulation;
mod versus_vrl;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::Parser;
use serde_json::json;
use silt_compact::{Compactor, Trigger, Workers};
use silt_config::Config;
use silt_ingest::{Transformers, replay_errors};
use silt_lake::{SourceLake, days, system_clock};
use silt_query::Query;
use silt_search::{Hit, Order, Request, Search};
use silt_store::Observed;

use crate::latency::Latency;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// Run simulated histories of crashes and races
    Simulate {
        #[arg(long, default_value_t = 0)]
        first: u64,
        #[arg(long, default_value_t = 1)]
        seeds: u64,
        /// Print every request
        #[arg(long)]
        trace: bool,
    },
    /// Run the store conformance suite on an empty directory or s3:// prefix
    Conform { location: String },
    /// Fill a lake's raw/ for the source `app`
    Backlog {
        lake: PathBuf,
        #[command(flatten)]
        shape: backlog::Shape,
    },
    /// Time the transformer beside VRL
    VersusVrl(versus_vrl::Race),
    /// Search the source `app` with S3's latency, and print the matches' count and the statistics
    Search {
        lake: String,
        query: String,
        /// Count the matches without reading their rows
        #[arg(long)]
        count: bool,
    },
    /// Compact the source `app` with one worker and S3's latency, and print the requests made
    Compact {
        lake: String,
        #[arg(long, conflicts_with = "scheduled")]
        seal: bool,
        #[arg(long)]
        scheduled: bool,
    },
}

fn main() -> Result<()> {
    let runtime = || tokio::runtime::Runtime::new();
    match Command::parse() {
        Command::Simulate { first, seeds, trace } => match simulation::run_all(first..first + seeds, trace) {
            Ok(totals) => println!("{seeds} histories passed: {}", json!(totals)),
            Err(failure) => bail!("{failure}"),
        },
        Command::Conform { location } => {
            runtime()?.block_on(silt_store::conformance::check(&silt_s3::open_store(&location)?))?;
        }
        Command::VersusVrl(race) => race.run()?,
        Command::Search { lake, query, count } => runtime()?.block_on(search(&lake, &query, count))?,
        Command::Backlog { lake, shape } => println!("{}", backlog::write(&lake, &shape)?),
        Command::Compact { lake, seal, scheduled } => runtime()?.block_on(compact(&lake, seal, scheduled))?,
    }
    Ok(())
}

async fn compact(lake: &str, seal: bool, scheduled: bool) -> Result<()> {
    let latency = Arc::new(Latency::default());
    let store = Observed::wrap(silt_s3::open_store(lake)?, latency.clone());
    let started_at = system_clock()();
    let source = "app".parse().map_err(anyhow::Error::msg)?;
    let schedule = Trigger::Schedule { started_at, deadline: started_at + days(1) };
    let trigger = if scheduled { schedule } else { Trigger::Command { seal } };
    let transformers = Transformers::new(Config::absent());
    replay_errors(&SourceLake::new(&store, &source), &transformers, &silt_lake::system_clock(), || true)
        .await;
    let compactor = Compactor::new(store, system_clock(), Workers::local(1), trigger);
    let report = compactor.run_source(&transformers.config, &source).await?;
    println!("{}", json!({"report": report, "requests": latency.counts()}));
    Ok(())
}

async fn search(lake: &str, query: &str, only_counts: bool) -> Result<()> {
    let store = Observed::wrap(silt_s3::open_store(lake)?, Arc::new(Latency::default()));
    let sources = vec!["app".parse().map_err(anyhow::Error::msg)?];
    let request = Request { query: Query::parse(query)?, sources, since: None, until: None };
    let search = Search::plan(&store, &Config::absent(), request, system_clock()()).await?;
    let ignore = |_: Hit| ControlFlow::Continue(());
    let matches = if only_counts {
        search.count().await?
    } else {
        search.rows(Order::NewestFirst, None, ignore).await?
    };
    println!("{}", json!({"matches": matches, "stats": search.stats()}));
    Ok(())
}
