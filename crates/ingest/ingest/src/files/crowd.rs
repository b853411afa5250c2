//! Logs whose text is so alike that no bucket of the registry has room for them, as a nightly job's are.
//!
//! Each gets a bucket of its own in a folder. Text cannot tell them apart, so a file is compared only with
//! the few whose files are nearest to it in name or time.

use std::collections::{BTreeSet, HashMap};

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use silt_lake::{PARALLEL_REQUESTS, SourceLake};
use silt_logfile::{FileId, Found};

use super::judge::Logs;
use crate::Result;

/// How many logs on each side of a file are compared with it, in each order.
const NEAREST: usize = 2;

/// The keys of the buckets in one folder, by the files that hold their logs. It only says where to look, so
/// it does no harm that it keeps a file's earlier names.
#[derive(Default)]
pub(super) struct Crowd {
    by_id: HashMap<FileId, String>,
    /// Rotation adds to the end of a path, or moves a file, or adds to the beginning of its name.
    /// Each leaves the file near its original in one of these orders.
    by_spelling: [BTreeSet<(Vec<u8>, String)>; 3],
    by_time: BTreeSet<(Timestamp, String)>,
}

impl Crowd {
    /// Reads all the buckets in `folder`.
    pub(super) async fn load(lake: &SourceLake, folder: &str) -> Result<Self> {
        let reads = stream::iter(lake.store.list(folder).await?).map(|entry| async move {
            let (logs, _) = lake.read_for_update::<Logs>(&entry.key).await?;
            Result::Ok((entry.key, logs))
        });
        let mut buckets = reads.buffer_unordered(PARALLEL_REQUESTS);
        let mut crowd = Self::default();
        while let Some((key, logs)) = buckets.try_next().await? {
            crowd.add(&key, &logs);
        }
        Ok(crowd)
    }

    /// Notes that the bucket at `key` has `logs`.
    pub(super) fn add(&mut self, key: &str, logs: &Logs) {
        for file in logs.files() {
            self.by_id.insert(file.id, key.to_owned());
            for (order, spelling) in self.by_spelling.iter_mut().zip(spellings(file)) {
                order.insert((spelling, key.to_owned()));
            }
            self.by_time.insert((file.modified, key.to_owned()));
        }
    }

    /// The keys of the buckets whose logs `file` is the likeliest to hold.
    pub(super) fn buckets_near(&self, file: &Found) -> BTreeSet<String> {
        let mut keys: BTreeSet<String> = self.by_id.get(&file.id).into_iter().cloned().collect();
        for (order, spelling) in self.by_spelling.iter().zip(spellings(file)) {
            keys.extend(nearest(order, spelling));
        }
        keys.extend(nearest(&self.by_time, file.modified));
        keys
    }
}

/// The file's path, its name, and its name backwards.
fn spellings(file: &Found) -> [Vec<u8>; 3] {
    let name = file.path.file_name().unwrap_or_default().as_encoded_bytes();
    [file.path.as_os_str().as_encoded_bytes().to_vec(), name.to_vec(), name.iter().rev().copied().collect()]
}

fn nearest<T: Ord>(order: &BTreeSet<(T, String)>, value: T) -> Vec<String> {
    let middle = (value, String::new());
    let before = order.range(..&middle).rev().take(NEAREST);
    let after = order.range(&middle..).take(NEAREST);
    before.chain(after).map(|(_, key)| key.clone()).collect()
}
