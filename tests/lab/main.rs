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
use jiff::Timestamp;
use serde_json::json;
use silt_compact::{Compactor, Trigger, Workers};
use silt_config::Config;
use silt_ingest::{Transformers, replay_errors};
use silt_lake::{SourceLake, days, system_clock};
use silt_query::Query;
use silt_search::{Engine, Order, Request};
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
    /// Run queries on the source `app` one after another in one process, a second apart, and print when each ran
    Search {
        lake: String,
        #[arg(long)]
        since: Option<Timestamp>,
        #[arg(long)]
        until: Option<Timestamp>,
        queries: Vec<String>,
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
        Command::Search { lake, since, until, queries } => {
            runtime()?.block_on(search(&lake, since, until, &queries))?
        }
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

async fn search(
    lake: &str,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    queries: &[String],
) -> Result<()> {
    let engine = Engine::new(&silt_s3::open_store(lake)?, &Config::absent());
    let sources = ["app".parse().map_err(anyhow::Error::msg)?];
    let clock = system_clock();
    for query in queries {
        let started = clock();
        let search =
            engine.search(&sources, Request { query: Query::parse(query)?, since, until }, started).await?;
        let rows = search.rows(Order::NewestFirst, None, |_| ControlFlow::Continue(())).await?;
        let [started, ended] = [started, clock()].map(|time| time.as_duration().as_secs_f64());
        println!("{}", json!({"rows": rows, "started": started, "ended": ended}));
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    Ok(())
}
