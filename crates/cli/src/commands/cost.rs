use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use indexmap::IndexMap;
use serde_json::json;
use silt_config::{Name, Retention};
use silt_cost::{Bill, GB, PRICE_TABLE, Prices, Workload};
use silt_lake::{SourceLake, system_clock};
use silt_status::DailyVolume;

use crate::context::Context;
use crate::terminal::{dollars, say};

const USUAL_LINE_BYTES: u32 = 200;
/// Logs that are never deleted cost more each month, so their bill is for the month after this many days.
const USUAL_KEPT_DAYS: u16 = 365;

/// Reckon the monthly bill, beside CloudWatch Logs and OpenSearch
#[derive(clap::Args)]
pub(crate) struct Cost {
    /// How much log text comes in [default: what the lake holds for its last seven days]
    #[arg(long, value_name = "GB", value_parser = amount)]
    gb_a_day: Option<f64>,
    /// The length of a line [default: 200, or the size of the lake's rows]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1..))]
    line_bytes: Option<u32>,
    /// How long logs are kept [default: the source's setting, or 365]
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u16).range(1..))]
    delete_after_days: Option<u16>,
    /// When they move to Glacier Instant Retrieval [default: the source's setting, or never]
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u16).range(1..))]
    cold_after_days: Option<u16>,
    /// How many times queries read each log
    #[arg(long, value_name = "TIMES", default_value_t = 1.0, value_parser = amount)]
    scans: f64,
    /// Only this source of the lake; may be repeated
    #[arg(long = "source", value_name = "SOURCE", conflicts_with = "gb_a_day")]
    sources: Vec<Name>,
    /// Lines that replace those of the price table
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    /// Print the price table, to be changed and given to --prices
    #[arg(long)]
    print_prices: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1e9).contains(number))
        .ok_or("expected a number such as 2.5 or 1000")
}

impl Cost {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        if self.print_prices {
            say(PRICE_TABLE.trim_end());
            return Ok(ExitCode::SUCCESS);
        }
        let prices = match &self.prices {
            Some(path) => read_prices(path).with_context(|| path.display().to_string())?,
            None => Prices::list(),
        };
        let logs = match self.gb_a_day {
            Some(gb_a_day) => [("logs".to_owned(), self.workload(gb_a_day, Retention::default())?)].into(),
            None => self.of_lake(context).await?,
        };
        let sources: Vec<Workload> = logs.values().cloned().collect();
        let silt = prices.silt(&sources);
        let unpacked = prices.unpacked_surcharge(&sources);
        let cloudwatch = prices.cloudwatch(&sources);
        let opensearch = prices.opensearch(&sources);
        if self.json {
            say(
                json!({"sources": logs, "silt": silt, "unpacked_surcharge": unpacked, "cloudwatch": cloudwatch, "opensearch": opensearch}),
            );
            return Ok(ExitCode::SUCCESS);
        }
        for (name, workload) in &logs {
            say(describe(name, workload));
        }
        print_bill("Silt, a month", &silt);
        print_amount("  more, if each line is sent as a Firehose record", unpacked);
        for (name, bill) in [("CloudWatch Logs", &cloudwatch), ("An OpenSearch domain", &opensearch)] {
            print_bill(&format!("{name}, {:.1} times as much", bill.total / silt.total), bill);
        }
        Ok(ExitCode::SUCCESS)
    }

    fn workload(&self, gb_a_day: f64, retention: Retention) -> Result<Workload> {
        let delete_after_days = self.delete_after_days.or(retention.delete_after_days.map(Into::into));
        let kept_days = delete_after_days.unwrap_or(USUAL_KEPT_DAYS);
        if let Some(cold) = self.cold_after_days.filter(|cold| *cold >= kept_days) {
            bail!("--cold-after-days ({cold}) must be less than --delete-after-days ({kept_days})");
        }
        let cold_after_days = self.cold_after_days.or(retention.cold_after_days.map(Into::into));
        let line_bytes = self.line_bytes.unwrap_or(USUAL_LINE_BYTES).into();
        Ok(Workload {
            gb_a_day,
            line_bytes,
            sealed_share: None,
            kept_days,
            is_deleted: delete_after_days.is_some(),
            cold_after_days,
            scans: self.scans,
        })
    }

    async fn of_lake(&self, context: &Context) -> Result<IndexMap<String, Workload>> {
        let store = context.store()?;
        let config = context.config()?;
        let mut workloads = IndexMap::new();
        for name in context.sources(&store, &config, &self.sources).await? {
            let Some(day) = DailyVolume::measure(&SourceLake::new(&store, &name), system_clock()()).await?
            else {
                continue;
            };
            let line_bytes = self.line_bytes.map_or(day.row_bytes, f64::from);
            let retention = config.sources.get(&name).map(|source| source.retention).unwrap_or_default();
            let stated = self.workload(day.rows * line_bytes / GB, retention)?;
            let sealed_share = Some(day.stored_bytes / (day.rows * line_bytes));
            workloads.insert(name.to_string(), Workload { line_bytes, sealed_share, ..stated });
        }
        ensure!(
            !workloads.is_empty(),
            "the lake at {} has no compacted logs to go by: give --gb-a-day",
            context.lake
        );
        Ok(workloads)
    }
}

fn read_prices(path: &Path) -> Result<Prices> {
    Ok(Prices::changed_by(&std::fs::read(path)?)?)
}

fn describe(name: &str, logs: &Workload) -> String {
    let gigabytes = if logs.gb_a_day < 0.001 {
        "under 0.001".into()
    } else {
        ((logs.gb_a_day * 1e3).round() / 1e3).to_string()
    };
    let cold =
        logs.cold_after_days.filter(|cold| *cold < logs.kept_days).map(|days| format!(", cold after {days}"));
    format!(
        "{name}: {gigabytes} GB a day in lines of {:.0} bytes, kept {} days{}",
        logs.line_bytes,
        logs.kept_days,
        cold.unwrap_or_default()
    )
}

fn print_amount(label: &str, amount: f64) {
    say(format_args!("{label:<50}{:>14}", dollars(amount)));
}

fn print_bill(title: &str, bill: &Bill) {
    say("");
    print_amount(title, bill.total);
    for line in &bill.lines {
        print_amount(&format!("  {}", line.item), line.dollars);
    }
}
