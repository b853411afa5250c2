//! Remembers which pieces of a file have been ingested, so that a second run adds only what is new.
//!
//! A piece is entered before its rows are written. Whoever comes next then cuts the file at the same
//! place and writes the same key, even if the file has grown since.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use silt_lake::SourceLake;
use silt_store::PutMode;
use xxhash_rust::xxh3::Xxh3;

use crate::Result;

/// Holds the ledgers whose origin follows from where the input is.
pub(super) const BY_LOCATION_FOLDER: &str = "ingested/";

/// Which ledger a log has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LedgerName {
    /// The origin of the log's rows.
    pub origin: String,
    /// True for objects and pipes, and for files that format 1 began to ingest.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_by_location: bool,
}

/// A stretch of a file whose rows are stored under one key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Piece {
    /// The id of the piece before it, or nothing for the first.
    pub after: String,
    /// A hash of `after` and the piece's text, and so of the whole file up to its end.
    pub id: String,
    pub length: usize,
    /// The `seq` that the piece after it starts at.
    pub next_seq: i64,
    /// The arrival time of its events. It is part of the key, so a second attempt must use the same.
    pub arrival: Timestamp,
    /// Its rows are known to be in the lake. If false, they may or may not be.
    pub stored: bool,
    /// From here on the text differs from what was ingested under this name, so its rows have their own origin.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diverges: bool,
    /// The piece before ended inside an event, which this one's rows begin with again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub completes_event: bool,
}

impl Piece {
    pub(super) fn id_of(after: &str, text: &[u8]) -> String {
        let mut hash = Xxh3::new();
        hash.update(after.as_bytes());
        hash.update(text);
        format!("{:032x}", hash.digest128())
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Entries {
    pieces: Vec<Piece>,
}

/// How a write of the ledger ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Saved {
    Written,
    /// Someone else wrote it first. The [`Ledger`] now holds what they wrote.
    Conflict,
}

/// The pieces of one log, as last read from the lake.
pub(super) struct Ledger<'a> {
    lake: &'a SourceLake,
    key: String,
    entries: Entries,
    mode: PutMode,
    /// Pieces that this run has stored since it last wrote the ledger.
    newly_stored: Vec<String>,
}

impl<'a> Ledger<'a> {
    pub(super) async fn load(lake: &'a SourceLake, name: &LedgerName) -> Result<Self> {
        let folder = if name.is_by_location { BY_LOCATION_FOLDER } else { "files/" };
        let key = lake.state_key(&format!("{folder}{}.json", name.origin));
        let (entries, mode) = lake.read_for_update(&key).await?;
        Ok(Self { lake, key, entries, mode, newly_stored: Vec::new() })
    }

    /// The pieces that follow the piece `id`. There are several where the file was edited between runs.
    pub(super) fn pieces_after(&self, id: &str) -> Vec<Piece> {
        self.entries.pieces.iter().filter(|piece| piece.after == id).cloned().collect()
    }

    pub(super) fn mark_stored(&mut self, id: String) {
        self.newly_stored.push(id);
    }

    /// Writes the ledger with `piece` added, unless someone else has written it since it was read.
    pub(super) async fn enter(&mut self, piece: &Piece) -> Result<Saved> {
        self.save(Some(piece)).await
    }

    /// Writes down which pieces this run has stored, whoever else writes the ledger meanwhile.
    pub(super) async fn flush(&mut self) -> Result<()> {
        // A conflict leaves `newly_stored` as it is, and a write clears it.
        while !self.newly_stored.is_empty() {
            self.save(None).await?;
        }
        Ok(())
    }

    async fn save(&mut self, new: Option<&Piece>) -> Result<Saved> {
        let mut entries = self.entries.clone();
        for piece in &mut entries.pieces {
            piece.stored |= self.newly_stored.contains(&piece.id);
        }
        if let Some(piece) = new {
            entries.pieces.push(piece.clone());
        }
        match self.lake.write(&self.key, &entries, self.mode.clone()).await {
            Ok(version) => {
                self.entries = entries;
                self.mode = PutMode::IfVersion(version);
                self.newly_stored.clear();
                Ok(Saved::Written)
            }
            Err(error) if error.is_conflict() => {
                let (theirs, mode) = self.lake.read_for_update(&self.key).await?;
                self.entries = theirs;
                self.mode = mode;
                Ok(Saved::Conflict)
            }
            Err(error) => Err(error.into()),
        }
    }
}
