//! The counts that a delivery ends with.

use std::ops::AddAssign;

/// What became of the rows that passed the filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The target has them, perhaps from an earlier attempt.
    pub sent: u64,
    /// Older than the target keeps.
    pub too_old: u64,
    /// Refused by the target, and now in quarantine.
    pub refused: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.too_old += other.too_old;
        self.refused += other.refused;
    }
}
