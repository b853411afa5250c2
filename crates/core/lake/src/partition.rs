//! One day of a table, and how long it is kept.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use silt_config::Retention;

use crate::days;

/// The first instant after a UTC day.
pub fn end_of_day(date: Date) -> Timestamp {
    date.tomorrow().and_then(|next| Offset::UTC.to_timestamp(next.into())).unwrap_or(Timestamp::MAX)
}

/// What the manifest knows of one UTC day of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Partition {
    /// The live generation: the number of the plan that began it.
    pub generation: u64,
    /// How many rows the day has.
    pub rows: u64,
    /// How many of them have a `parse_error`.
    pub parse_errors: u64,
    /// Rows whose time is their arrival. Those that format 1 wrote are counted once they are rebuilt.
    #[serde(default)]
    pub guessed_times: u64,
    /// The total size of its files.
    pub bytes: u64,
    /// How many files it has. A listing that finds fewer shows that some were lost.
    pub files: u64,
    /// How many of its files a merge would rewrite.
    pub small_files: u64,
    /// When its first rows were appended.
    pub first_write: Timestamp,
    /// When its latest rows were appended.
    pub last_append: Timestamp,
    /// When a backfill last started the day's retention again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backfilled_at: Option<Timestamp>,
    /// How many rows it had 24 hours after its retention started. Twice as many count as a backfill. Format 1 did
    /// not record it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_at_start: Option<u64>,
    /// When the live generation began. Lifecycle rules count from here.
    pub generation_since: Timestamp,
    /// When it was last sealed, if it ever was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sealed_at: Option<Timestamp>,
    /// Since when it has held rows that no seal has seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsealed_since: Option<Timestamp>,
    /// When the last rebuild was abandoned, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abandoned_at: Option<Timestamp>,
}

impl Partition {
    /// Whether the live generation is old enough for lifecycle rules to have moved it to cold storage.
    pub fn is_cold(&self, retention: &Retention, now: Timestamp) -> bool {
        retention.cold_after_days.is_some_and(|count| now >= self.generation_since + days(count.get()))
    }

    /// Whether `delete_after_days` have passed. They count from the day's end, or from when its rows came
    /// if that is later, so that a backfill is not deleted on arrival.
    pub fn is_expired(&self, date: Date, retention: &Retention, now: Timestamp) -> bool {
        let Some(kept) = retention.delete_after_days.map(|count| days(count.get())) else { return false };
        let mut start = self.retention_start(date);
        let is_all_backfill = self.first_write.duration_since(end_of_day(date)) >= kept;
        if is_all_backfill {
            // Every append counts, but only up to a limit: a host with a stuck clock appends for ever.
            start = start.max(self.last_append.min(self.first_write + kept));
        }
        now.duration_since(start) >= kept
    }

    /// Counts `rows` that were appended at `now`. A backfill that doubles the day starts its retention again.
    pub fn add_rows(&mut self, date: Date, rows: u64, now: Timestamp) {
        let rows_at_start = *self.rows_at_start.get_or_insert(self.rows);
        self.rows += rows;
        self.last_append = now;
        self.unsealed_since.get_or_insert(now);
        if now.duration_since(self.retention_start(date)) <= days(1) {
            self.rows_at_start = Some(self.rows);
        } else if self.rows >= 2 * rows_at_start {
            self.rows_at_start = Some(self.rows);
            self.backfilled_at = Some(now);
        }
    }

    fn retention_start(&self, date: Date) -> Timestamp {
        end_of_day(date).max(self.backfilled_at.unwrap_or(self.first_write))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Date = Date::constant(2026, 1, 1);

    /// How many days after its end a day expires, given the appends to it: each a number of days and of rows.
    fn expires_after(appends: impl IntoIterator<Item = (u16, u64)>) -> u16 {
        let retention = Retention { delete_after_days: 10.try_into().ok(), ..Retention::default() };
        let at = |count| end_of_day(DAY) + days(count);
        let mut appends = appends.into_iter().peekable();
        let first = appends.peek().unwrap().0;
        let mut partition = Partition { first_write: at(first), ..Partition::default() };
        let is_expired_on = |count: &u16| {
            if let Some((_, rows)) = appends.next_if(|(day, _)| day == count) {
                partition.add_rows(DAY, rows, at(*count));
            }
            partition.is_expired(DAY, &retention, at(*count))
        };
        (first..).find(is_expired_on).unwrap()
    }

    #[test]
    fn retention_counts_from_the_later_of_the_day_and_its_first_write() {
        assert_eq!(expires_after([(0, 1000)]), 10);
        assert_eq!(expires_after([(150, 1000)]), 160);
    }

    #[test]
    fn a_stray_row_does_not_start_the_clock_of_a_later_backfill() {
        assert_eq!(expires_after([(0, 1), (9, 1000)]), 19);
        assert_eq!(expires_after([(150, 1), (159, 1000)]), 169);
        assert_eq!(expires_after([(150, 1000), (159, 1)]), 169);
    }

    #[test]
    fn late_rows_and_a_stuck_clock_do_not_keep_a_day_for_ever() {
        assert_eq!(expires_after([(0, 1000), (1, 999), (9, 1)]), 10);
        assert!(expires_after((150..1000).map(|day| (day, 5))) <= 150 + 30);
    }
}
