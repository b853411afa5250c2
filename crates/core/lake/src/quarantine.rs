//! What could not become rows: `<id>.data` holds it, and `<id>.json` says why.

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{PARALLEL_REQUESTS, Result, SourceLake};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// An object of `raw/` that the compactor could not read.
    Rows,
    /// Input that the transformer could not turn into rows, as gzipped JSON lines in Firehose's error form.
    Records,
    /// Whole copies, in that same form, of events whose rows were cut short.
    Oversize,
    /// Rows that are in the lake but that a forward target refused, in the form of `raw/`.
    /// `from` starts with the target's name and a slash.
    Refused,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub kind: Kind,
    pub reason: String,
    /// The key that it had, or would have had.
    pub from: String,
    /// How many events or objects it holds.
    pub count: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub id: String,
    pub at: Timestamp,
    #[serde(flatten)]
    pub note: Note,
}

impl Note {
    /// For [`Kind::Refused`], the forward target that refused the rows.
    pub fn target(&self) -> &str {
        self.from.split('/').next().unwrap_or_default()
    }

    /// Follows from what is quarantined, so that a retry adds nothing.
    fn id(&self) -> String {
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64_with_seed(self.from.as_bytes(), self.kind as u64))
    }
}

fn note_key(lake: &SourceLake, id: &str) -> String {
    format!("{}{id}.json", lake.quarantine_folder())
}

pub fn data_key(lake: &SourceLake, id: &str) -> String {
    format!("{}{id}.data", lake.quarantine_folder())
}

pub async fn add(lake: &SourceLake, note: &Note, data: Bytes) -> Result<()> {
    lake.store.put_once(&data_key(lake, &note.id()), data).await?;
    lake.write_once(&note_key(lake, &note.id()), note).await.map(drop)
}

/// Quarantines a copy of the object at `note.from`.
pub async fn add_copy(lake: &SourceLake, note: &Note) -> Result<()> {
    lake.store.copy(&note.from, &data_key(lake, &note.id())).await?;
    lake.write_once(&note_key(lake, &note.id()), note).await.map(drop)
}

/// Everything in quarantine, oldest first.
pub async fn list(lake: &SourceLake) -> Result<Vec<Item>> {
    let folder = lake.quarantine_folder();
    let notes = lake.store.list(&folder).await?.into_iter().filter_map(|entry| {
        let id = entry.key[folder.len()..].strip_suffix(".json")?.to_owned();
        Some(async move {
            let reason = "its note is damaged".to_owned();
            let stand_in = Note { kind: Kind::Records, reason, from: entry.key.clone(), count: 1 };
            let note = lake.read_or(&entry.key, stand_in).await?;
            Result::Ok(note.map(|(note, _)| Item { id, at: entry.modified, note }))
        })
    });
    let reads = stream::iter(notes.collect::<Vec<_>>()).buffered(PARALLEL_REQUESTS);
    let mut items: Vec<Item> = reads.try_collect::<Vec<_>>().await?.into_iter().flatten().collect();
    items.sort_by_key(|item| item.at);
    Ok(items)
}

pub async fn remove(lake: &SourceLake, id: &str) -> Result<()> {
    Ok(lake.store.delete(&[note_key(lake, id), data_key(lake, id)]).await?)
}
