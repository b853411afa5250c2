//! Whether some events' times tell their log from every other.

use std::collections::BTreeSet;

use silt_row::Row;

/// Two logs may well agree on a few times in whole seconds, or on a whole day of cron jobs. They do not
/// agree on this many different seconds of the minute.
const DISTINCTIVE_SECONDS: usize = 16;
/// Nor do they agree on this many different fractions of a second.
const DISTINCTIVE_FRACTIONS: usize = 2;

/// The variety in the times of some rows.
#[derive(Default)]
pub struct TimeVariety {
    seconds: BTreeSet<i64>,
    fractions: BTreeSet<i32>,
}

impl TimeVariety {
    /// Counts the time of `row`, unless that was guessed.
    pub fn add(&mut self, row: &Row) {
        if row.ts_guessed || self.is_distinctive() {
            return;
        }
        self.seconds.insert(row.ts.as_second() % 60);
        if row.ts.subsec_nanosecond() != 0 {
            self.fractions.insert(row.ts.subsec_nanosecond());
        }
    }

    /// Whether no other log could have the same events.
    pub fn is_distinctive(&self) -> bool {
        self.fractions.len() >= DISTINCTIVE_FRACTIONS || self.seconds.len() >= DISTINCTIVE_SECONDS
    }
}
