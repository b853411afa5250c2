//! A short hash of each row of a piece, by which the rows of an edited file can be told from those that are stored.
//!
//! They are hashes of rows and not of lines, so they cannot be used to guess what a program has removed.

use silt_lake::SourceLake;
use silt_transform::{Output, Rejected};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Result;

/// Each entry is a hash of 47 bits, and one bit for [`HashedRow::is_repeat`].
const ENTRY_BYTES: usize = 6;
const HASH_BITS: usize = 8 * ENTRY_BYTES - 1;

/// One row of a piece, or one of its events that went to quarantine.
#[derive(Clone, Copy)]
pub(super) struct HashedRow {
    pub hash: u64,
    /// Another piece has stored it, so this one did not.
    pub is_repeat: bool,
}

impl HashedRow {
    fn new(full_hash: u64) -> Self {
        Self { hash: full_hash >> (64 - HASH_BITS), is_repeat: false }
    }

    /// `json` is a row's line. Where it stood and when it arrived are left out, since an edit changes those.
    fn of_row(json: &[u8]) -> Self {
        Self::new(xxh3_64(silt_row::event_part(json)))
    }

    fn of_rejected(event: &Rejected) -> Self {
        Self::new(xxh3_64_with_seed(&event.data, 1))
    }
}

/// The hashes of the rows of `output`, and then of its rejected events. This blocks.
pub(super) fn of(output: &Output) -> Vec<HashedRow> {
    let mut rows = Vec::new();
    output.for_each_row(|json| rows.push(HashedRow::of_row(json)));
    rows.extend(output.rejected.iter().map(HashedRow::of_rejected));
    rows
}

fn key(lake: &SourceLake, origin: &str, piece_id: &str) -> String {
    format!("{}{origin}-{piece_id}", lake.row_hashes_folder())
}

/// Stores the hashes of a piece of the log `origin`.
pub(super) async fn write(lake: &SourceLake, origin: &str, piece_id: &str, rows: &[HashedRow]) -> Result<()> {
    let mut bytes = Vec::with_capacity(rows.len() * ENTRY_BYTES);
    for row in rows {
        let entry = (row.hash << 1) | u64::from(row.is_repeat);
        bytes.extend_from_slice(&entry.to_le_bytes()[..ENTRY_BYTES]);
    }
    Ok(lake.store.put_once(&key(lake, origin, piece_id), bytes.into()).await?)
}

/// The hashes of a piece of the log `origin`. There are none once retention has deleted them.
pub(super) async fn read(lake: &SourceLake, origin: &str, piece_id: &str) -> Result<Vec<HashedRow>> {
    let Some(object) = lake.store.get_if_present(&key(lake, origin, piece_id)).await? else {
        return Ok(Vec::new());
    };
    let decode = |stored: &[u8; ENTRY_BYTES]| {
        let mut bytes = [0; 8];
        bytes[..ENTRY_BYTES].copy_from_slice(stored);
        let entry = u64::from_le_bytes(bytes);
        HashedRow { hash: entry >> 1, is_repeat: entry & 1 == 1 }
    };
    Ok(object.bytes.as_chunks().0.iter().map(decode).collect())
}
