//! Counts of what became of some input.

use std::ops::AddAssign;

use silt_transform::{Counts, Output};

/// What became of some input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Rows written.
    pub rows: u64,
    /// Rows that hold their event as it came, because it could not be parsed.
    pub parse_errors: u64,
    /// Rows whose time is their arrival.
    pub guessed_times: u64,
    /// Events that a rule of the user's dropped.
    pub dropped: u64,
    /// Events and objects that were put in quarantine.
    pub quarantined: u64,
}

impl Tally {
    /// The counts of what a transformer has written to `output`.
    pub fn of(output: &Output) -> Self {
        let Counts { rows, parse_errors, guessed_times, dropped, .. } = output.counts;
        Self { rows, parse_errors, guessed_times, dropped, quarantined: output.rejected.len() as u64 }
    }

    /// The counts that the stack's alarms watch, each with its metric's name.
    pub fn metrics(&self) -> [(&'static str, u64); 3] {
        [("Rows", self.rows), ("ParseErrors", self.parse_errors), ("Quarantined", self.quarantined)]
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.parse_errors += other.parse_errors;
        self.guessed_times += other.guessed_times;
        self.dropped += other.dropped;
        self.quarantined += other.quarantined;
    }
}
