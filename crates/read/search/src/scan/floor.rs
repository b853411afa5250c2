//! The time before which no row can be among the newest few.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::stats::lock;

/// It rises as one run of a query finds newer rows, which lets that run skip whatever is older.
pub(crate) struct Floor {
    millis: AtomicI64,
    /// The times of the newest rows so far.
    newest: Mutex<BinaryHeap<Reverse<i64>>>,
}

impl Default for Floor {
    fn default() -> Self {
        Self { millis: i64::MIN.into(), newest: Mutex::default() }
    }
}

impl Floor {
    pub(crate) fn millis(&self) -> i64 {
        self.millis.load(Relaxed)
    }

    pub(super) fn raise_to(&self, millis: i64) {
        self.millis.fetch_max(millis, Relaxed);
    }

    /// Takes note of rows that are sure to be in the result, unless `wanted` newer ones are.
    pub(super) fn offer(&self, times: impl Iterator<Item = i64>, wanted: usize) {
        let mut newest = lock(&self.newest);
        for time in times {
            if newest.len() < wanted {
                newest.push(Reverse(time));
            } else if let Some(mut oldest) = newest.peek_mut().filter(|oldest| oldest.0 < time) {
                *oldest = Reverse(time);
            }
        }
        if let Some(Reverse(oldest)) = newest.peek().filter(|_| newest.len() == wanted) {
            self.raise_to(*oldest);
        }
    }
}
