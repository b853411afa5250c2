//! Which objects of `raw/` are committed, and which are still pending.
//!
//! Each arrival hour has a list of all that was ever committed from it. The list outlives the
//! objects, so a key that is written again after its deletion is still not read twice.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use silt_store::{Entry, Listing};
use xxhash_rust::xxh3::xxh3_64;

use crate::{InputList, Manifest, PARALLEL_REQUESTS, Result, SourceLake};

/// Stands for the hour of keys that are not in an hour's folder.
pub const NO_HOUR: &str = "other";
/// How many listed objects a scan holds before it drops the committed ones.
const OBJECTS_PER_SIFT: usize = 20_000;
/// A little under one page of a listing.
const OBJECTS_PER_PART: u64 = 900;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RawObject {
    /// The key below the source's raw folder.
    pub path: String,
    pub size: u64,
    pub landed_at: Timestamp,
}

impl RawObject {
    pub fn listed(entry: Entry, raw_folder: &str) -> Self {
        Self { path: entry.key[raw_folder.len()..].to_owned(), size: entry.size, landed_at: entry.modified }
    }

    pub fn hour(&self) -> &str {
        Self::hour_in(&self.path)
    }

    pub fn hour_in(path: &str) -> &str {
        let shape = b"0000-00-00/00/";
        let fits =
            |(model, byte): (&u8, u8)| if *model == b'0' { byte.is_ascii_digit() } else { *model == byte };
        if path.len() > shape.len() && shape.iter().zip(path.bytes()).all(fits) {
            &path[..13]
        } else {
            NO_HOUR
        }
    }
}

/// The paths committed from one hour.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Committed {
    pub paths: BTreeSet<String>,
}

fn digest<'a>(paths: impl Iterator<Item = &'a String>) -> String {
    format!("{:x}", paths.fold(0u64, |sum, path| sum.wrapping_add(xxh3_64(path.as_bytes()))))
}

/// How much of `raw/` to look through. Either limit stops a scan at the end of an hour.
#[derive(Clone, Debug)]
pub struct Scan {
    pub from_hour: String,
    pub before_hour: Option<String>,
    pub max_committed: usize,
    pub max_pending: usize,
}

impl Scan {
    pub const EVERYTHING: Self = Self {
        from_hour: String::new(),
        before_hour: None,
        max_committed: usize::MAX,
        max_pending: usize::MAX,
    };
}

#[derive(Debug, Default)]
pub struct Backlog {
    pub pending: Vec<RawObject>,
    /// The hours that were seen to hold committed objects.
    pub committed_hours: BTreeSet<String>,
    committed: usize,
    /// The first hour that was not looked at, if a limit was reached.
    pub stopped_at: Option<String>,
}

impl SourceLake {
    fn inputs_folder(&self, hour: &str) -> String {
        self.state_key(&format!("inputs/{hour}/"))
    }

    fn input_list_key(&self, hour: &str, plan: u64) -> String {
        format!("{}{plan}.json.gz", self.inputs_folder(hour))
    }

    /// The list for `hour` by the last plan that `counts`.
    async fn newest_list(&self, hour: &str, counts: impl Fn(u64) -> bool) -> Result<Committed> {
        let lists = self.store.list(&self.inputs_folder(hour)).await?;
        let plans = lists.iter().filter_map(|list| Some(hour_and_plan(&list.key)?.1));
        match plans.filter(|plan| counts(*plan)).max() {
            Some(plan) => self.read_required(&self.input_list_key(hour, plan)).await,
            None => Ok(Committed::default()),
        }
    }

    pub async fn committed(&self, manifest: &Manifest, hour: &str) -> Result<Committed> {
        match manifest.inputs.get(hour) {
            Some(list) => self.read_required(&self.input_list_key(hour, list.plan)).await,
            None => self.newest_list(hour, |plan| manifest.is_closed(plan)).await,
        }
    }

    /// Writes the list that holds for `hour` once `plan` is closed.
    pub async fn extend_committed(
        &self,
        manifest: &Manifest,
        plan: u64,
        hour: &str,
        paths: Vec<String>,
        now: Timestamp,
    ) -> Result<InputList> {
        let mut committed = self.committed(manifest, hour).await?;
        committed.paths.extend(paths);
        self.write_once(&self.input_list_key(hour, plan), &committed).await?;
        let objects = committed.paths.len() as u64;
        Ok(InputList { plan, objects, digest: digest(committed.paths.iter()), committed_at: now })
    }

    /// Deletes the objects of `hour` that plans up to `last_plan`, which are all closed, committed.
    pub async fn delete_committed(&self, hour: &str, last_plan: u64) -> Result<usize> {
        let committed = self.newest_list(hour, |plan| plan <= last_plan).await?;
        let keys: Vec<String> = committed.paths.iter().map(|path| self.raw_folder() + path).collect();
        self.store.delete(&keys).await?;
        Ok(keys.len())
    }

    /// Leaves only the list in force for each hour that `manifest` has finished with.
    pub async fn delete_superseded_lists(&self, manifest: &Manifest) -> Result<usize> {
        let folder = self.state_key("inputs/");
        let in_use: BTreeSet<&str> =
            manifest.inputs.keys().map(String::as_str).chain(manifest.retired_hours()).collect();
        let entries = self.store.list(&folder).await?;
        let lists = entries.iter().filter_map(|entry| hour_and_plan(&entry.key[folder.len()..]));
        let mut lists: Vec<_> =
            lists.filter(|(hour, plan)| !in_use.contains(hour) && manifest.is_closed(*plan)).collect();
        lists.sort_unstable();
        let superseded = lists.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        let keys: Vec<String> = superseded.map(|pair| self.input_list_key(pair[0].0, pair[0].1)).collect();
        self.store.delete(&keys).await?;
        Ok(keys.len())
    }

    /// Sorts `objects`, which are in key order, into those pending and those committed as of `manifest`.
    pub async fn sift(
        &self,
        manifest: &Manifest,
        objects: &[RawObject],
        backlog: &mut Backlog,
    ) -> Result<()> {
        let hours = objects.chunk_by(|a, b| a.hour() == b.hour());
        let lookups: Vec<_> = hours.map(|objects| self.pending_among(manifest, objects)).collect();
        let mut lookups = stream::iter(lookups).buffered(PARALLEL_REQUESTS);
        while let Some((listed, pending)) = lookups.try_next().await? {
            if pending.len() < listed.len() {
                backlog.committed += listed.len() - pending.len();
                backlog.committed_hours.insert(listed[0].hour().to_owned());
            }
            backlog.pending.extend(pending);
        }
        Ok(())
    }

    async fn pending_among<'a>(
        &self,
        manifest: &Manifest,
        of_one_hour: &'a [RawObject],
    ) -> Result<(&'a [RawObject], Vec<RawObject>)> {
        let hour = of_one_hour[0].hour();
        let listed = digest(of_one_hour.iter().map(|object| &object.path));
        if manifest.inputs.get(hour).is_some_and(|list| list.digest == listed) {
            return Ok((of_one_hour, Vec::new()));
        }
        let committed = self.committed(manifest, hour).await?;
        let pending = of_one_hour.iter().filter(|object| !committed.paths.contains(&object.path));
        Ok((of_one_hour, pending.cloned().collect()))
    }

    /// All that `manifest` has not committed. Its counts say where to cut the listing into parts that run at once.
    pub async fn pending(&self, manifest: &Manifest) -> Result<Vec<RawObject>> {
        let (mut cuts, mut objects) = (vec![None], 0);
        for (hour, list) in &manifest.inputs {
            if objects > 0 && objects + list.objects > OBJECTS_PER_PART {
                cuts.push(Some(hour.clone()));
                objects = 0;
            }
            objects += list.objects;
        }
        cuts.push(None);
        let scans = cuts.windows(2).map(|cuts| async move {
            let from_hour = cuts[0].clone().unwrap_or_default();
            let part = Scan { from_hour, before_hour: cuts[1].clone(), ..Scan::EVERYTHING };
            Result::Ok(self.scan(manifest, &part).await?.pending)
        });
        stream::iter(scans.collect::<Vec<_>>()).buffered(PARALLEL_REQUESTS).try_concat().await
    }

    /// Lists `raw/` and finds what `manifest` has not committed. There is no cursor to fall behind.
    pub async fn scan(&self, manifest: &Manifest, scan: &Scan) -> Result<Backlog> {
        let folder = self.raw_folder();
        let after =
            if scan.from_hour.is_empty() { String::new() } else { format!("{folder}{}", scan.from_hour) };
        let mut pages = self.store.pages(Listing { after, ..Listing::of(&folder) });
        let mut backlog = Backlog::default();
        let mut listed: Vec<RawObject> = Vec::new();
        'listing: while let Some(page) = pages.try_next().await? {
            for entry in page.entries {
                let object = RawObject::listed(entry, &folder);
                if scan.before_hour.as_ref().is_some_and(|end| object.path > *end) {
                    break 'listing;
                }
                let hour_ends = listed.last().is_some_and(|last| last.hour() != object.hour());
                if hour_ends && listed.len() >= OBJECTS_PER_SIFT.min(scan.max_committed) {
                    self.sift(manifest, &std::mem::take(&mut listed), &mut backlog).await?;
                    let full =
                        backlog.committed >= scan.max_committed || backlog.pending.len() >= scan.max_pending;
                    if full && object.hour() != NO_HOUR {
                        backlog.stopped_at = Some(object.hour().to_owned());
                        return Ok(backlog);
                    }
                }
                listed.push(object);
            }
        }
        self.sift(manifest, &listed, &mut backlog).await?;
        Ok(backlog)
    }
}

fn hour_and_plan(path: &str) -> Option<(&str, u64)> {
    let (hour, plan) = path.strip_suffix(".json.gz")?.rsplit_once('/')?;
    Some((hour, plan.parse().ok()?))
}
