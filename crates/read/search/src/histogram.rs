//! Counts over time, in a step that suits the matches.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::{Int64Type, TimestampMillisecondType};
use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use silt_query::Query;

use crate::{Order, Result, Search};

/// The widths that a bar can have, in seconds.
const STEPS: [i64; 18] = [
    1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400, 604_800, 2_592_000,
    31_536_000,
];
const MINUTE: i64 = 60;

/// Counts of matches over time.
pub struct Histogram {
    /// The width of each bar.
    pub step: SignedDuration,
    /// Each bar's start and count, from the first match to the last with no gaps.
    pub bars: Vec<(Timestamp, u64)>,
}

impl Search {
    /// Counts the result's rows by time, in the narrowest round steps that make at most `max_bars`.
    pub async fn histogram(&self, max_bars: usize) -> Result<Histogram> {
        // Tallies answer for minutes. Seconds are counted only if the matches span so few that bars can be narrower.
        let mut finest = MINUTE;
        let mut counts = self.count_by_steps(MINUTE, self.times.clone()).await?;
        if let Some((first, last)) =
            ends(&counts).filter(|(first, last)| last - first <= max_bars as i64 * MINUTE / 2 + MINUTE)
        {
            finest = 1;
            let times =
                (first * 1000).max(*self.times.start())..=((last + MINUTE) * 1000 - 1).min(*self.times.end());
            counts = self.count_by_steps(finest, times).await?;
        }
        let ends = ends(&counts);
        let fits = |step: &i64| {
            *step >= finest && ends.is_none_or(|(first, last)| last / step - first / step < max_bars as i64)
        };
        let step = STEPS.into_iter().find(fits).unwrap_or(STEPS[STEPS.len() - 1]);
        let bar = |index: i64| {
            let count = counts.range(index * step..(index + 1) * step).map(|(_, count)| count).sum();
            (Timestamp::from_second(index * step).unwrap_or_default(), count)
        };
        let bars = ends.into_iter().flat_map(|(first, last)| first / step..=last / step).map(bar).collect();
        Ok(Histogram { step: SignedDuration::from_secs(step), bars })
    }

    /// How many rows there are in each step that has any, by its first second.
    async fn count_by_steps(
        &self,
        seconds: i64,
        times: std::ops::RangeInclusive<i64>,
    ) -> Result<BTreeMap<i64, u64>> {
        let query = Query::parse(&format!("{} | stats count() by bin({seconds}s)", self.query.text()))?;
        let mut batches =
            Self { query: Arc::new(query), times, ..self.clone() }.batches(Order::NewestFirst, None)?;
        let mut counts = BTreeMap::new();
        while let Some(batch) = batches.try_next().await? {
            let starts = batch.column(0).as_primitive::<TimestampMillisecondType>().iter();
            for (start, count) in starts.zip(batch.column(1).as_primitive::<Int64Type>().values()) {
                counts.extend(start.map(|millis| (millis / 1000, *count as u64)));
            }
        }
        Ok(counts)
    }
}

fn ends(counts: &BTreeMap<i64, u64>) -> Option<(i64, i64)> {
    Some((*counts.keys().next()?, *counts.keys().next_back()?))
}
