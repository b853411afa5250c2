//! What is asked of one part of a lake, and what comes back. Both can cross to another process.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use silt_config::Name;
use silt_query::Aliases;

/// What is wanted of the matching rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mode {
    /// Of each row group, only the newest `limit` can matter.
    Rows {
        limit: Option<usize>,
    },
    Count,
    CountBy(String),
    /// Counts by time, in steps of this many milliseconds.
    Times(i64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub source: Name,
    pub query: String,
    pub aliases: Aliases,
    /// The first and last millisecond.
    pub times: (i64, i64),
    pub mode: Mode,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Item {
    File { key: String, size: u64, last_millis: i64 },
    Raw { key: String, size: u64 },
}

impl Item {
    pub(crate) fn size(&self) -> u64 {
        let (Self::File { size, .. } | Self::Raw { size, .. }) = self;
        *size
    }
}

/// What a search did and did not have to read.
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
    /// The objects of `raw/` that were scanned.
    pub raw_objects: u64,
    /// The size of the tables searched.
    pub bytes_stored: u64,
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
        self.raw_objects += more.raw_objects;
        self.bytes_stored += more.bytes_stored;
        self.bytes_read += more.bytes_read;
        self.gets += more.gets;
        self.lists += more.lists;
        self.invocations += more.invocations;
        self.lambda_gigabyte_seconds += more.lambda_gigabyte_seconds;
    }
}

/// The result for one row group or raw object.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Found {
    /// Its place among the results of its item.
    pub step: usize,
    pub matches: u64,
    /// For [`Mode::Rows`], in the form that [`crate::hits`] gives them.
    #[serde(skip)]
    pub hits: Vec<u8>,
    /// For [`Mode::CountBy`]. Matches that lack the field are in `matches` only.
    pub values: BTreeMap<String, u64>,
    pub times: BTreeMap<i64, u64>,
    /// Objects of `raw/` that are damaged or gone, and so were not searched.
    pub unreadable: Vec<String>,
    pub stats: Stats,
}

impl Found {
    pub(crate) fn count_value(&mut self, value: &str) {
        match self.values.get_mut(value) {
            Some(count) => *count += 1,
            None => _ = self.values.insert(value.to_owned(), 1),
        }
    }
}
