//! The rows and the rejected events that a transformer gives.

use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use silt_gzip::{gunzip, gzip};
use silt_row::Row;

/// A compressing output holds at most about this much plain JSON.
const MAX_PLAIN_BYTES: usize = 32 << 20;

/// What came of some records or text. Calls add to it.
#[derive(Debug, Default)]
pub struct Output {
    /// The rows, as JSON lines. In a [compressing](Output::compressing) output, only the latest.
    pub json: Vec<u8>,
    /// Totals over all its rows, compressed or not.
    pub counts: Counts,
    /// What must go to quarantine.
    pub rejected: Vec<Rejected>,
    is_compressing: bool,
    /// The rows before those in `json`, as gzip members, and the length of their JSON.
    compressed: Vec<Bytes>,
    compressed_json_bytes: usize,
}

/// What happened to some events, for metrics and reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Rows that were written.
    pub rows: u64,
    /// Rows that have `parse_error` set.
    pub parse_errors: u64,
    /// Rows whose time is their arrival.
    pub guessed_times: u64,
    /// Events that the source's program dropped.
    pub dropped: u64,
    /// Events on which the source's program had to be stopped, which takes seconds each.
    pub stopped: u64,
}

impl Counts {
    #[inline]
    pub(crate) fn add_row(&mut self, row: &Row) {
        self.rows += 1;
        self.parse_errors += u64::from(row.parse_error.is_some());
        self.guessed_times += u64::from(row.ts_guessed);
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.parse_errors += other.parse_errors;
        self.guessed_times += other.guessed_times;
        self.dropped += other.dropped;
        self.stopped += other.stopped;
    }
}

/// How much an [`Output`] held at some point.
#[derive(Clone, Copy)]
pub struct Mark {
    json_bytes: usize,
    rejected: usize,
    counts: Counts,
}

impl Output {
    /// An output that compresses its rows whenever they grow large. Rows can be a hundred
    /// times the size of their text, and a program can make them larger still.
    pub fn compressing() -> Self {
        Self { is_compressing: true, ..Self::default() }
    }

    /// The length of all its rows as JSON, compressed or not.
    #[inline]
    pub fn json_bytes(&self) -> usize {
        self.compressed_json_bytes + self.json.len()
    }

    /// Takes the gzip members that hold the rows before those in `json`.
    pub fn take_compressed(&mut self) -> Vec<Bytes> {
        self.compressed_json_bytes = 0;
        std::mem::take(&mut self.compressed)
    }

    #[inline]
    pub(crate) fn compress_if_large(&mut self) {
        if self.json.len() >= MAX_PLAIN_BYTES && self.is_compressing {
            self.compressed.push(gzip(&self.json));
            self.compressed_json_bytes += self.json.len();
            self.json.clear();
        }
    }

    /// Calls `visit` with each row's line of JSON, in order.
    pub fn for_each_row(&self, mut visit: impl FnMut(&[u8])) {
        let mut visit_lines = |json: &[u8]| {
            let mut start = 0;
            for newline in memchr::memchr_iter(b'\n', json) {
                visit(&json[start..=newline]);
                start = newline + 1;
            }
        };
        for member in &self.compressed {
            visit_lines(&gunzip(member, usize::MAX).expect("this output compressed it"));
        }
        visit_lines(&self.json);
    }

    /// Asks `keep` once for each row, in order, and removes the row if it says no.
    pub fn retain_rows(&mut self, mut keep: impl FnMut() -> bool) {
        let mut kept = Self { is_compressing: self.is_compressing, ..Self::default() };
        kept.counts.dropped = self.counts.dropped;
        kept.counts.stopped = self.counts.stopped;
        let mut row = Row::default();
        self.for_each_row(|json| {
            if keep() {
                // A row that cannot be read back is still a row, and the compactor will report it.
                if row.read_json(json).is_err() {
                    row = Row::default();
                }
                kept.counts.add_row(&row);
                kept.json.extend_from_slice(json);
                kept.compress_if_large();
            }
        });
        kept.rejected = std::mem::take(&mut self.rejected);
        *self = kept;
    }

    /// Notes how much the output holds, for [`Output::rewind`].
    pub fn mark(&self) -> Mark {
        Mark { json_bytes: self.json_bytes(), rejected: self.rejected.len(), counts: self.counts }
    }

    /// Takes back what was added since `mark`.
    pub fn rewind(&mut self, mark: Mark) {
        while mark.json_bytes < self.compressed_json_bytes
            && let Some(member) = self.compressed.pop()
        {
            self.json = gunzip(&member, usize::MAX).expect("this output compressed it");
            self.compressed_json_bytes -= self.json.len();
        }
        self.json.truncate(mark.json_bytes - self.compressed_json_bytes);
        self.rejected.truncate(mark.rejected);
        self.counts = mark.counts;
    }
}

/// A record or an event for `quarantine/`.
#[derive(Clone, Debug)]
pub struct Rejected {
    /// Why it was rejected. This never quotes the data, so it is safe to log.
    pub reason: String,
    /// A record that gives the event again, at `origin` and `Seq::Fixed(seq)`.
    pub data: Vec<u8>,
    /// When the original record arrived.
    pub arrival: Timestamp,
    /// The `origin` that its row has, or would have had.
    pub origin: String,
    /// The `seq` that its row has, or would have had.
    pub seq: i64,
    /// The event was cut to fit and its row is stored, so it must not be tried again.
    pub has_row: bool,
}
