//! How much a source takes in, from what it has stored.

use jiff::Timestamp;
use jiff::tz::Offset;
use silt_lake::{Result, SourceLake};
use silt_parquet::{TableError, TableFile};

const DAYS: i64 = 7;

/// The mean of a source's last week.
pub struct DailyVolume {
    /// Rows a day.
    pub rows: f64,
    /// Bytes of Parquet a day.
    pub stored_bytes: f64,
    /// The size of a row's values, which stands in for that of the line, as lines are not kept.
    pub row_bytes: f64,
}

impl DailyVolume {
    /// Measures the week that ends with the last complete day that has rows. If no such day is over yet, it
    /// measures the first day that has rows. Returns `None` for an empty table.
    pub async fn measure(lake: &SourceLake, now: Timestamp) -> Result<Option<Self>> {
        let manifest = lake.snapshot().await?.manifest;
        let today = Offset::UTC.to_datetime(now).date();
        let latest = manifest.partitions.values().rev().take(DAYS as usize);
        // A few rows with a wrong or late time do not make a day.
        let fewest_rows = latest.map(|day| day.rows).max().unwrap_or_default() / 100;
        let mut all = manifest.partitions.clone();
        all.retain(|_, day| day.rows >= fewest_rows);
        let Some((&last, _)) = all.range(..today).next_back().or(all.first_key_value()) else {
            return Ok(None);
        };
        let days_since = |date| last.duration_since(date).as_hours() / 24 + 1;
        let week: Vec<_> = all.range(..=last).filter(|(date, _)| days_since(**date) <= DAYS).collect();
        let days = all.keys().next().map_or(DAYS, |first| days_since(*first).min(DAYS)) as f64;

        let files = lake.partition_files(&manifest, last).await?;
        let Some(file) = files.iter().max_by_key(|file| file.size) else { return Ok(None) };
        let summary = TableFile::summary_of(&lake.store, &file.key, file.size).await;
        let summary = summary.map_err(|error| match error {
            TableError::Store(error) => error.into(),
            other => lake.damaged(&file.key, other),
        })?;
        Ok(Some(Self {
            rows: week.iter().map(|(_, day)| day.rows as f64).sum::<f64>() / days,
            stored_bytes: week.iter().map(|(_, day)| day.bytes as f64).sum::<f64>() / days,
            row_bytes: summary.text_bytes as f64 / summary.rows as f64,
        }))
    }
}
