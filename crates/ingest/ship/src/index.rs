//! Finds the few logs that a file could hold, among any number.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use silt_logfile::{Candidate, Fingerprint};

use crate::progress::Progress;

/// Where many logs have the very same beginning, only this many on each side of a file's name are compared with it.
const NEAREST: usize = 16;
/// The key of the empty beginning.
const ROOT: u64 = 0;

/// Each entry is a key, the path of a log's file and the log's number.
#[derive(Default)]
pub(crate) struct Index {
    /// Each log under all its keys, for a file that has less text than the log.
    by_any_key: BTreeSet<(u64, PathBuf, usize)>,
    /// Each log under its last key, for a file that has more.
    by_last_key: BTreeSet<(u64, PathBuf, usize)>,
}

impl Index {
    pub(crate) fn add(&mut self, number: usize, log: &Progress) {
        let keys = log.fingerprint().keys();
        let entry = |key: u64| (key, log.known.holder.path.clone(), number);
        self.by_last_key.insert(entry(keys.last().copied().unwrap_or(ROOT)));
        self.by_any_key.extend(keys.into_iter().chain([ROOT]).map(entry));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_last_key.is_empty()
    }

    /// The numbers of the logs whose text may agree with that of `file`.
    pub(crate) fn logs_like(&self, file: &Candidate) -> BTreeSet<usize> {
        let keys = Fingerprint::of(&file.head).keys();
        let path = &file.found.path;
        let longer = nearest(&self.by_any_key, keys.last().copied().unwrap_or(ROOT), path).into_iter();
        let shorter = keys.iter().chain([&ROOT]).flat_map(|key| nearest(&self.by_last_key, *key, path));
        longer.chain(shorter).collect()
    }
}

fn nearest(entries: &BTreeSet<(u64, PathBuf, usize)>, key: u64, path: &Path) -> Vec<usize> {
    let middle = (key, path.to_owned(), 0);
    let has_key = |entry: &&(u64, PathBuf, usize)| entry.0 == key;
    let before = entries.range(..&middle).rev().take_while(has_key).take(NEAREST);
    let after = entries.range(&middle..).take_while(has_key).take(NEAREST);
    before.chain(after).map(|(.., number)| *number).collect()
}
