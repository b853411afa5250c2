//! Matches among the objects that land after a search was planned.

use std::collections::HashSet;
use std::ops::ControlFlow;

use futures::TryStreamExt;
use jiff::{SignedDuration, Timestamp};
use silt_lake::{RawObject, SourceLake};
use silt_store::Listing;

use crate::plan::SourcePlan;
use crate::{Hit, Order, Result, Search};

const RECENT: SignedDuration = SignedDuration::from_hours(1);
/// Old hours rarely get objects and are many, so they are listed only on one poll in this many.
const POLLS_PER_FULL_LISTING: u64 = 15;

/// Reports new matches as they land. It watches only `raw/`, since every row passes through there and stays for
/// days.
pub struct Follower<'a> {
    search: &'a Search,
    /// Per source, the paths that have been searched. Absent before the first poll.
    seen: Vec<Option<HashSet<String>>>,
    polls: u64,
}

impl<'a> Follower<'a> {
    /// Follows on from `search`, leaving out the rows that its plan covers.
    pub fn new(search: &'a Search) -> Self {
        Self { search, seen: vec![None; search.sources.len()], polls: 0 }
    }

    /// Hands `emit` the matches that neither the search nor an earlier poll has seen.
    pub async fn poll(&mut self, now: Timestamp, mut emit: impl FnMut(Hit) -> ControlFlow<()>) -> Result<()> {
        let is_full = self.polls.is_multiple_of(POLLS_PER_FULL_LISTING);
        self.polls += 1;
        for (source, seen) in self.search.sources.iter().zip(&mut self.seen) {
            let listed =
                list(&source.lake, if is_full { String::new() } else { SourceLake::hour_of(now - RECENT) })
                    .await?;
            let seen = match seen {
                Some(seen) => seen,
                None => seen.insert(covered_by_plan(source, &listed).await?),
            };
            let pending: Vec<RawObject> =
                listed.iter().filter(|object| !seen.contains(&object.path)).cloned().collect();
            if is_full {
                seen.clear();
            }
            seen.extend(listed.into_iter().map(|object| object.path));
            if !pending.is_empty() {
                let only_new = source.with_only(pending);
                let search = self.search.within(only_new, self.search.query.clone(), self.search.times);
                search.rows(Order::OldestFirst, None, &mut emit).await?;
            }
        }
        Ok(())
    }
}

async fn list(lake: &SourceLake, from_hour: String) -> Result<Vec<RawObject>> {
    let folder = lake.raw_folder();
    let pages = lake.store.pages(Listing { after: format!("{folder}{from_hour}"), ..Listing::of(&folder) });
    let entries: Vec<_> = pages.map_ok(|page| page.entries).try_concat().await?;
    Ok(entries.into_iter().map(|entry| RawObject::listed(entry, &folder)).collect())
}

/// The paths among `listed` whose rows the search itself read, in the table or in `raw/`.
async fn covered_by_plan(source: &SourcePlan, listed: &[RawObject]) -> Result<HashSet<String>> {
    let mut uncommitted = silt_lake::Backlog::default();
    source.lake.sift(&source.manifest, listed, &mut uncommitted).await?;
    let uncommitted: HashSet<&String> = uncommitted.pending.iter().map(|object| &object.path).collect();
    let committed = listed.iter().filter(|object| !uncommitted.contains(&object.path));
    Ok(committed.chain(&source.pending).map(|object| object.path.clone()).collect())
}
