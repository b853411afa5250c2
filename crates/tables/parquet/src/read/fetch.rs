//! Ranges of one object, fetched in few requests, none of them twice, and checked before they are used.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::future::try_join_all;
use silt_store::SharedStore;

use crate::checksums::Checksums;
use crate::{Result, TableError};

/// Ranges this close are fetched as one, since a request takes longer than the bytes between.
const MAX_GAP: u64 = 64 << 10;
/// Past this size, a second connection is quicker than a longer request.
const MAX_JOINED: u64 = 2 << 20;

/// A clone starts with what this holds, and keeps what it fetches to itself.
#[derive(Clone)]
pub(crate) struct Fetcher {
    store: SharedStore,
    key: Arc<str>,
    pub size: u64,
    /// Absent until the footer has been read, and for a file of format 1.
    checksums: Option<Checksums>,
    /// The bytes fetched so far, each run with its offset.
    held: Vec<(u64, Bytes)>,
}

impl Fetcher {
    pub(crate) fn new(store: &SharedStore, key: &str, size: u64) -> Self {
        Self { store: store.clone(), key: key.into(), size, checksums: None, held: Vec::new() }
    }

    /// A clone that sends its requests to `store`.
    pub(crate) fn using(&self, store: &SharedStore) -> Self {
        Self { store: store.clone(), ..self.clone() }
    }

    pub(crate) fn held_bytes(&self) -> usize {
        self.held.iter().map(|(_, bytes)| bytes.len()).sum()
    }

    /// Checks every later read against `checksums`.
    pub(crate) fn verify_with(&mut self, checksums: Checksums) {
        self.checksums = Some(checksums);
    }

    /// The bytes of `range`, unchecked, if they have been fetched.
    fn held(&self, range: &Range<u64>) -> Option<Bytes> {
        self.held.iter().find_map(|(start, bytes)| {
            let inside = range.start.checked_sub(*start)? as usize..range.end.checked_sub(*start)? as usize;
            bytes.get(inside).map(|inside| bytes.slice_ref(inside))
        })
    }

    pub(crate) fn holds(&self, range: &Range<u64>) -> bool {
        self.held(range).is_some()
    }

    /// Gets `ranges` from the store, so that a later [`Self::fetch`] of them need not wait.
    pub(crate) async fn prefetch(&mut self, ranges: &[Range<u64>]) -> Result<()> {
        let end = self.checksums.as_ref().map_or(self.size, |checksums| checksums.covered_bytes);
        if ranges.iter().any(|range| range.end > end || range.is_empty()) {
            return Err(cut_short());
        }
        let requests = self.requests_for(ranges);
        let replies = requests.iter().map(|range| self.store.get_range(&self.key, range.clone()));
        let replies = try_join_all(replies).await?;
        self.held.extend(requests.iter().map(|range| range.start).zip(replies));
        Ok(())
    }

    pub(crate) async fn fetch(&mut self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.prefetch(ranges).await?;
        ranges.iter().map(|range| self.verified(range)).collect()
    }

    pub(crate) async fn fetch_one(&mut self, range: Range<u64>) -> Result<Bytes> {
        Ok(self.fetch(&[range]).await?.remove(0))
    }

    /// What has to be at hand to check `range`.
    fn widened(&self, range: &Range<u64>) -> Range<u64> {
        self.checksums.as_ref().map_or(range.clone(), |checksums| checksums.widen(range))
    }

    fn requests_for(&self, ranges: &[Range<u64>]) -> Vec<Range<u64>> {
        let needed = ranges.iter().map(|range| self.widened(range));
        let mut missing: Vec<Range<u64>> = needed.filter(|range| !self.holds(range)).collect();
        missing.sort_by_key(|range| range.start);
        let mut requests: Vec<Range<u64>> = Vec::new();
        for range in missing {
            match requests.last_mut() {
                Some(last) if range.start <= last.end + MAX_GAP && last.end - last.start < MAX_JOINED => {
                    last.end = last.end.max(range.end);
                }
                _ => requests.push(range),
            }
        }
        requests
    }

    fn verified(&self, range: &Range<u64>) -> Result<Bytes> {
        let blocks = self.widened(range);
        let bytes = self.held(&blocks).ok_or_else(cut_short)?;
        if let Some(checksums) = &self.checksums {
            checksums.verify(blocks.start, &bytes)?;
        }
        Ok(bytes.slice((range.start - blocks.start) as usize..(range.end - blocks.start) as usize))
    }
}

fn cut_short() -> TableError {
    TableError::Foreign("it is cut short".into())
}
