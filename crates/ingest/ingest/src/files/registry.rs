//! The logs that have been ingested from files, found by how their text begins.
//!
//! A log is entered in the bucket of its first line. Where that is full, as it is for a CSV header, the log
//! goes to the bucket of its first two lines, and so on. So a lookup reads little however many logs there are.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use silt_lake::SourceLake;
use silt_logfile::{Candidate, Fingerprint, Found};
use silt_store::off_thread;
use silt_transform::Transformer;
use tokio::sync::OnceCell;
use xxhash_rust::xxh3::xxh3_64;

use super::judge::{Bucket, Identified, Judge, Logs, Lookup};
use super::legacy;
use crate::{IngestError, Result};

const LOGS_PER_BUCKET: usize = 16;

/// Reads and writes one source's buckets. The [`Judge`] says what goes in them.
pub(super) struct Registry {
    lake: SourceLake,
    judge: Arc<Judge>,
    legacy_origins: OnceCell<Arc<HashSet<String>>>,
    /// Files of this process that keep meeting in one bucket take turns.
    turn: tokio::sync::Mutex<()>,
}

impl Registry {
    pub(super) fn new(lake: SourceLake, transformer: Arc<Transformer>) -> Self {
        let judge = Arc::new(Judge::new(transformer));
        Self { lake, judge, legacy_origins: OnceCell::new(), turn: tokio::sync::Mutex::default() }
    }

    /// Finds the log that `file` holds, or enters a new one.
    pub(super) async fn identify(&self, file: Found, first_line: Vec<u8>) -> Result<Identified> {
        let mut _turn = None;
        loop {
            match self.try_to_identify(&file, &first_line).await {
                Err(IngestError::Lake(error)) if error.is_conflict() => {}
                settled => return settled,
            }
            if _turn.is_none() {
                _turn = Some(self.turn.lock().await);
            }
        }
    }

    async fn try_to_identify(&self, found: &Found, first_line: &[u8]) -> Result<Identified> {
        let unreadable = |error: io::Error| IngestError::Unreadable {
            input: found.path.display().to_string(),
            cause: error,
        };
        let to_open = found.clone();
        let file = off_thread(move || Candidate::open(to_open)).await.map_err(unreadable)?;
        let mut lookup = Lookup { head: Fingerprint::of(&file.head), file, first_line: first_line.to_vec() };
        let buckets = self.buckets_for(&lookup).await?;

        let judge = self.judge.clone();
        let search = move || (judge.best_hit(&mut lookup, &buckets), lookup, buckets);
        let (hit, mut lookup, buckets) = off_thread(search).await;
        let decision = match hit.map_err(unreadable)? {
            Some(hit) => self.judge.update(&lookup, &hit, buckets),
            None => {
                let legacy_origins = self.legacy_origins().await?;
                let judge = self.judge.clone();
                off_thread(move || judge.enter(&mut lookup, &legacy_origins, buckets)).await
            }
        };
        if let Some(bucket) = decision.changed {
            self.lake.write(&bucket.key, &bucket.content, bucket.mode).await?;
        }
        Ok(decision.identified)
    }

    /// The origins that have a ledger of format 1. They are listed once.
    async fn legacy_origins(&self) -> Result<Arc<HashSet<String>>> {
        let list = async || legacy::origins(&self.lake).await.map(Arc::new);
        self.legacy_origins.get_or_try_init(list).await.cloned()
    }

    /// The buckets that the file's log could be in. A new one belongs in the last.
    async fn buckets_for(&self, lookup: &Lookup) -> Result<Vec<Bucket>> {
        let mut keys = lookup.head.keys();
        if keys.is_empty() {
            keys.push(xxh3_64(&lookup.file.head));
        }
        let mut buckets = Vec::new();
        for key in keys {
            let key = self.lake.state_key(&format!("logs/{key:016x}.json"));
            let (content, mode) = self.lake.read_for_update::<Logs>(&key).await?;
            let has_room = content.logs.len() < LOGS_PER_BUCKET;
            buckets.push(Bucket { key, content, mode });
            if has_room {
                break;
            }
        }
        Ok(buckets)
    }
}
