//! Searches that want numbers rather than rows.

use std::collections::{BTreeMap, HashMap};

use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use silt_query::Target;

use crate::job::Mode;
use crate::{Order, Result, Search, SearchError};

/// Past this the field is an id, and its counts would not fit in memory or on a screen.
const MAX_VALUES: usize = 1_000_000;
/// Over more days, counting by the second would take much memory for bars that are far wider.
const MAX_DAYS_BY_THE_SECOND: usize = 10;
/// The widths that a bar can have, in seconds.
const STEPS: [i64; 18] = [
    1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400, 604_800, 2_592_000,
    31_536_000,
];

/// Counts of matches over time.
pub struct Histogram {
    /// The width of each bar.
    pub step: SignedDuration,
    /// Each bar's start and count, from the first match to the last with no gaps.
    pub bars: Vec<(Timestamp, u64)>,
}

impl Search {
    /// How many rows match.
    pub async fn count(&self) -> Result<u64> {
        self.results(Mode::Count, Order::NewestFirst)?
            .try_fold(0, |sum, (_, found)| async move { Ok(sum + found.matches) })
            .await
    }

    /// How many matches have each value of `field`, or lack it. The commonest come first.
    pub async fn count_by(&mut self, field: &str) -> Result<Vec<(Option<String>, u64)>> {
        if let Target::Field(name) = Target::named(field)
            && let Some(problem) = self.resolve(&name).await?
        {
            return Err(SearchError::Other(problem));
        }
        let mut results = self.results(Mode::CountBy(field.to_owned()), Order::NewestFirst)?;
        let mut counts: HashMap<Option<String>, u64> = HashMap::new();
        while let Some((_, found)) = results.try_next().await? {
            *counts.entry(None).or_default() += found.matches - found.values.values().sum::<u64>();
            found
                .values
                .into_iter()
                .for_each(|(value, count)| *counts.entry(Some(value)).or_default() += count);
            if counts.len() > MAX_VALUES {
                return Err(SearchError::Other(format!(
                    "`{field}` has over {MAX_VALUES} values: narrow the search, or use SQL"
                )));
            }
        }
        let mut counts: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 0).collect();
        counts.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        Ok(counts)
    }

    /// Counts by time, in the narrowest round steps that make at most `max_bars`.
    pub async fn histogram(&self, max_bars: usize) -> Result<Histogram> {
        let dates = self.sources.iter().flat_map(|source| source.manifest.partitions.keys());
        let finest =
            if dates.filter(|date| self.in_range(**date)).count() <= MAX_DAYS_BY_THE_SECOND { 1 } else { 60 };
        let mut results = self.results(Mode::Times(finest * 1000), Order::NewestFirst)?;
        let mut by_second: BTreeMap<i64, u64> = BTreeMap::new();
        while let Some((_, found)) = results.try_next().await? {
            found
                .times
                .into_iter()
                .for_each(|(millis, count)| *by_second.entry(millis / 1000).or_default() += count);
        }
        let ends = by_second.keys().next().zip(by_second.keys().next_back());
        let fits = |step: &i64| {
            *step >= finest && ends.is_none_or(|(first, last)| last / step - first / step < max_bars as i64)
        };
        let step = STEPS.into_iter().find(fits).unwrap_or(STEPS[STEPS.len() - 1]);
        let bar = |index: i64| {
            let count = by_second.range(index * step..(index + 1) * step).map(|(_, count)| count).sum();
            (Timestamp::from_second(index * step).unwrap_or_default(), count)
        };
        let bars = ends.into_iter().flat_map(|(first, last)| first / step..=last / step).map(bar).collect();
        Ok(Histogram { step: SignedDuration::from_secs(step), bars })
    }
}
