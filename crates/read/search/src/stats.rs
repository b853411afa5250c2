//! What a query read and skipped.

use std::collections::BTreeSet;
use std::ops::AddAssign;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use silt_store::{Call, Observed, Observer, SharedStore};

/// What a query did and did not have to read.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Stats {
    /// The days in the tables searched.
    pub partitions: u64,
    /// The days whose files were listed.
    pub partitions_read: u64,
    /// The files in those days.
    pub files: u64,
    /// The files that had a row group which could not be ruled out.
    pub files_read: u64,
    /// The row groups in the files that were opened.
    pub row_groups: u64,
    /// The row groups whose rows were looked at.
    pub row_groups_read: u64,
    /// The row groups that were counted from their tallies, and not read.
    pub row_groups_tallied: u64,
    /// The objects of `raw/` that were scanned.
    pub raw_objects: u64,
    /// The rows that matched the filter. A search with a limit may stop before it has found them all.
    pub rows_matched: u64,
    /// The size of the tables searched.
    pub bytes_stored: u64,
    /// The size of the days in the time range, and of what is pending in `raw/`.
    pub bytes_to_cover: u64,
    /// How much of that has been read or ruled out so far. This is the query's progress.
    pub bytes_covered: u64,
    /// The bytes fetched from the store.
    pub bytes_read: u64,
    /// The requests that read an object, or part of one.
    pub gets: u64,
    /// The requests for a page of a listing.
    pub lists: u64,
    /// The calls to remote workers.
    pub invocations: u64,
    /// Those workers' memory times their running time, which is what Lambda bills.
    pub lambda_gigabyte_seconds: f64,
}

impl AddAssign for Stats {
    fn add_assign(&mut self, more: Self) {
        self.partitions += more.partitions;
        self.partitions_read += more.partitions_read;
        self.files += more.files;
        self.files_read += more.files_read;
        self.row_groups += more.row_groups;
        self.row_groups_read += more.row_groups_read;
        self.row_groups_tallied += more.row_groups_tallied;
        self.raw_objects += more.raw_objects;
        self.rows_matched += more.rows_matched;
        self.bytes_stored += more.bytes_stored;
        self.bytes_to_cover += more.bytes_to_cover;
        self.bytes_covered += more.bytes_covered;
        self.bytes_read += more.bytes_read;
        self.gets += more.gets;
        self.lists += more.lists;
        self.invocations += more.invocations;
        self.lambda_gigabyte_seconds += more.lambda_gigabyte_seconds;
    }
}

/// Adds up a query's requests, and whatever else it is told.
#[derive(Default)]
pub(crate) struct Meter {
    stats: Mutex<Stats>,
    unreadable: Mutex<BTreeSet<String>>,
}

impl Meter {
    pub(crate) fn around(store: &SharedStore) -> (SharedStore, Arc<Self>) {
        let meter = Arc::new(Self::default());
        (Observed::wrap(store.clone(), meter.clone()), meter)
    }

    pub(crate) fn add(&self, more: Stats) {
        *lock(&self.stats) += more;
    }

    pub(crate) fn total(&self) -> Stats {
        *lock(&self.stats)
    }

    pub(crate) fn note_unreadable(&self, object: String) {
        lock(&self.unreadable).insert(object);
    }

    pub(crate) fn unreadable(&self) -> Vec<String> {
        lock(&self.unreadable).iter().cloned().collect()
    }
}

#[async_trait]
impl Observer for Meter {
    async fn after(&self, call: Call<'_>, size: usize) -> silt_store::Result<()> {
        self.add(match call {
            Call::Get(_) => Stats { gets: 1, bytes_read: size as u64, ..Stats::default() },
            _ => Stats { lists: 1, ..Stats::default() },
        });
        Ok(())
    }
}

/// No code in this crate leaves a value half changed if it panics, so a poisoned lock is still good.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
