//! What Silt's Lambda functions share: settings, JSON logs, metrics and the runtime loop.
//!
//! A function's `main` calls [`Function::start`] once, builds its clients, and gives a handler to
//! [`Function::serve`]. The handler gets each event with its [`Invocation`], and reports metrics through
//! [`Function::emit`].

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use jiff::{SignedDuration, Timestamp};
use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use silt_config::{Config, Name};
use silt_lake::{Clock, system_clock};
use silt_store::SharedStore;
use tracing::Instrument;

/// A deadline below this is a length of time, since as a moment it would be in 1970.
const LONGEST_TIMEOUT_MILLIS: i64 = 86_400_000;

/// What a function sets up once, and keeps for all of its invocations.
pub struct Function {
    /// The silt.yaml that was deployed with the function.
    pub config: Config,
    /// The root of the lake.
    pub store: SharedStore,
    /// The system's clock, to pass to whatever needs the time.
    pub clock: Clock,
}

/// The times of one invocation.
#[derive(Clone, Copy, Debug)]
pub struct Invocation {
    /// When the event reached the handler.
    pub started_at: Timestamp,
    /// When Lambda will end the invocation.
    pub deadline: Timestamp,
}

/// The unit of a metric, under CloudWatch's name for it.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Unit {
    /// A number of things, such as rows.
    Count,
    /// A length of time, such as a lag.
    Seconds,
}

impl Function {
    /// Turns on logging for the binary called `name`, and reads `SILT_CONFIG` and `SILT_LAKE`.
    pub fn start(name: &str) -> Result<Self> {
        init_logging(name);
        let path = std::env::var_os("SILT_CONFIG").map_or(Config::DEFAULT_PATH.into(), PathBuf::from);
        let lake = std::env::var("SILT_LAKE").context("SILT_LAKE must name the lake")?;
        Ok(Self { config: Config::load(&path)?, store: silt_s3::open_store(&lake)?, clock: system_clock() })
    }

    /// Answers invocations with `handle` until Lambda ends the process.
    pub async fn serve<E: DeserializeOwned, R: Serialize>(
        &self,
        handle: impl AsyncFn(E, Invocation) -> Result<R>,
    ) -> Result<()> {
        let handle = &handle;
        let service = service_fn(|LambdaEvent { payload, context }: LambdaEvent<E>| async move {
            let started_at = (self.clock)();
            let deadline = deadline_of(context.deadline as i64, started_at);
            let span = tracing::info_span!("invocation", request_id = context.request_id);
            handle(payload, Invocation { started_at, deadline }).instrument(span).await.map_err(|error| {
                Diagnostic { error_type: "Silt.Failed".into(), error_message: format!("{error:#}") }
            })
        });
        lambda_runtime::run(service).await.map_err(|error| anyhow!(error))
    }

    /// [`Function::emit`] for metrics that are all counts.
    pub fn emit_counts<const N: usize>(&self, source: &Name, counts: [(&str, u64); N]) {
        self.emit(source, &counts.map(|(name, count)| (name, Unit::Count, count)));
    }

    /// Prints a source's metrics in CloudWatch's embedded format, which costs no request.
    pub fn emit(&self, source: &Name, metrics: &[(&str, Unit, u64)]) {
        let definitions: Vec<_> =
            metrics.iter().map(|(name, unit, _)| json!({"Name": name, "Unit": unit})).collect();
        let directive =
            json!({"Namespace": "Silt", "Dimensions": [["Lake", "Source"]], "Metrics": definitions});
        let mut line = json!({
            "_aws": {"Timestamp": (self.clock)().as_millisecond(), "CloudWatchMetrics": [directive]},
            "Lake": self.config.name,
            "Source": source,
        });
        for (name, _, value) in metrics {
            line[name] = (*value).into();
        }
        println!("{line}");
    }
}

fn init_logging(binary: &str) {
    use tracing_subscriber::prelude::*;
    let level = std::env::var("AWS_LAMBDA_LOG_LEVEL").ok().and_then(|level| level.parse().ok());
    let level = level.unwrap_or(tracing::Level::INFO);
    // The libraries' debug logs hold whole payloads, so only Silt's own follow the level.
    let filter = tracing_subscriber::filter::Targets::new()
        .with_default(tracing::Level::WARN)
        .with_target("silt", level)
        .with_target(binary, level);
    let json = tracing_subscriber::fmt::layer().json().flatten_event(true).with_span_list(false);
    tracing_subscriber::registry().with(json).with(filter).init();
}

/// Lambda gives the deadline in milliseconds since the epoch, and `cargo lambda watch` in milliseconds from now.
fn deadline_of(millis: i64, started_at: Timestamp) -> Timestamp {
    if millis < LONGEST_TIMEOUT_MILLIS {
        started_at + SignedDuration::from_millis(millis)
    } else {
        Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX)
    }
}
