//! What a run tells its caller.

use jiff::Timestamp;

/// What one run did for one source.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Report {
    /// Another scheduled run was at work, so this one did nothing.
    pub yielded: bool,
    /// Objects of `raw/` that were committed.
    pub objects: u64,
    /// The gzipped size of those objects.
    pub raw_bytes: u64,
    /// Rows that were appended to the table.
    pub rows: u64,
    /// Objects that were moved to quarantine.
    pub quarantined: u64,
    /// Days whose small files were merged.
    pub merged: u64,
    /// Days that were sealed.
    pub sealed: u64,
    /// Rows that rebuilds dropped, as duplicates or because they were withdrawn.
    pub duplicates: u64,
    /// Days that left the table because they were past their retention.
    pub expired: u64,
    /// Expired days that came back, because they were not expired after all.
    pub revived: u64,
    /// Objects that were deleted because nothing reads them any more.
    pub deleted_objects: u64,
    /// When the oldest object that is known to be still pending landed.
    pub oldest_pending: Option<Timestamp>,
    /// What was passed over and needs a person: unreadable objects, abandoned rebuilds.
    pub problems: Vec<String>,
}

impl Report {
    pub(crate) fn note_pending(&mut self, landed_at: Timestamp) {
        self.oldest_pending = Some(self.oldest_pending.map_or(landed_at, |known| known.min(landed_at)));
    }
}
