//! Counts, histograms and statistics. Each tells whether anything matched.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use indicatif::HumanCount;
use jiff::SignedDuration;
use serde_json::json;
use silt_cost::Prices;
use silt_search::{Histogram, Search, Stats};

use super::Outcome;
use crate::terminal::{counted, dollars, on_one_line, printable, size};

const MAX_BARS: usize = 30;
const BAR_WIDTH: u64 = 48;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

pub(super) async fn count(search: &Search, as_json: bool) -> Result<Outcome> {
    let count = search.count().await?;
    writeln!(io::stdout(), "{}", if as_json { json!({"count": count}) } else { json!(count) })?;
    Ok(Outcome::matched_if(count > 0))
}

pub(super) async fn count_by(
    search: &mut Search,
    field: &str,
    limit: Option<usize>,
    as_json: bool,
) -> Result<Outcome> {
    let counts = search.count_by(field).await?;
    let width = counts.first().map_or(0, |(_, most)| most.to_string().len());
    let mut out = BufWriter::new(io::stdout());
    for (value, count) in counts.iter().take(limit.unwrap_or(usize::MAX)) {
        if as_json {
            writeln!(out, "{}", printable(json!({"value": value, "count": count})))?;
        } else {
            writeln!(out, "{count:>width$}  {}", on_one_line(value.as_deref().unwrap_or("(none)")))?;
        }
    }
    out.flush()?;
    Ok(Outcome::matched_if(!counts.is_empty()))
}

pub(super) async fn histogram(search: &Search, as_json: bool) -> Result<Outcome> {
    let Histogram { step, bars } = search.histogram(MAX_BARS).await?;
    let most = bars.iter().map(|(_, count)| *count).max().unwrap_or_default();
    let layout = match step {
        _ if step >= SignedDuration::from_hours(24) => "%F",
        _ if step >= SignedDuration::from_mins(1) => "%F %R",
        _ => "%F %T",
    };
    let mut out = io::stdout().lock();
    for (start, count) in &bars {
        if as_json {
            writeln!(out, "{}", json!({"start": start, "seconds": step.as_secs(), "count": count}))?;
            continue;
        }
        // Rounded up, so that one event among millions still shows.
        let eighths = (count * BAR_WIDTH * 8).div_ceil(most) as usize;
        let bar = "█".repeat(eighths / 8) + EIGHTHS[eighths % 8];
        writeln!(out, "{} │{bar} {}", start.strftime(layout), HumanCount(*count))?;
    }
    Ok(Outcome::matched_if(most > 0))
}

pub(super) fn stats(search: &Search, as_json: bool) {
    let stats = search.stats();
    let prices = Prices::list();
    let Stats { bytes_read, bytes_stored, gets, lists, invocations, .. } = stats;
    let (_, cold_bytes, reads_cold) = search.cold();
    let cost = prices.s3_requests(gets as f64, lists as f64)
        + prices.lambda(invocations as f64, stats.lambda_gigabyte_seconds)
        + prices.cold_retrieval(if reads_cold { cold_bytes.min(bytes_read) } else { 0 });
    if as_json {
        let mut object = json!(stats);
        object["dollars"] = json!(cost);
        _ = writeln!(io::stderr(), "{object}");
        return;
    }
    let skipped = |all: u64, read: u64| {
        format!("{} of {} skipped", HumanCount(all.saturating_sub(read)), HumanCount(all))
    };
    let share = (bytes_stored > 0).then(|| {
        format!(
            " ({:.1}% of the {} in tables)",
            100.0 * bytes_read as f64 / bytes_stored as f64,
            size(bytes_stored)
        )
    });
    let lines = [
        ("partitions", skipped(stats.partitions, stats.partitions_read)),
        ("files", skipped(stats.files, stats.files_read)),
        ("row groups", skipped(stats.row_groups, stats.row_groups_read)),
        ("raw objects", format!("{} read", HumanCount(stats.raw_objects))),
        ("bytes read", size(bytes_read) + &share.unwrap_or_default()),
        ("requests", format!("{gets} GET, {lists} LIST, {}", counted(invocations, "invocation"))),
        ("cost in AWS", dollars(cost)),
    ];
    for (label, value) in lines {
        _ = writeln!(io::stderr(), "{label:<13}{value}");
    }
}
