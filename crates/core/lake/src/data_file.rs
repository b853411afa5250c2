//! The Parquet files of a table, and what their names say.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::civil::Date;
use silt_store::Entry;

use crate::{LakeError, Manifest, PARALLEL_REQUESTS, Partition, Result, SourceLake};

/// A file below this size costs a query more in requests than in bytes.
const SMALL_FILE_BYTES: u64 = 8 << 20;

/// The kind of task that wrote a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Turns objects of `raw/` into new files of a day.
    Append,
    /// Rewrites a day's small files as larger ones.
    Merge,
    /// Rewrites a whole day in its final form.
    Seal,
}

impl Stage {
    /// The word that begins the names of its files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Append => "append",
            Self::Merge => "merge",
            Self::Seal => "seal",
        }
    }
}

/// `<stage>-<plan>-<task>-<first>-<last>.parquet`. It follows from the task's inputs alone,
/// so a task that runs twice writes the same key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileName {
    /// The kind of task that wrote the file.
    pub stage: Stage,
    /// The number of that task's plan. The file counts only once the plan is closed.
    pub plan: u64,
    /// The task's index in its plan.
    pub task: usize,
    /// The earliest `ts` in the file, in milliseconds since midnight.
    pub first: u32,
    /// The latest `ts` in the file, in the same unit.
    pub last: u32,
}

impl FileName {
    /// Whether a merge would rewrite this file, given its `size` in bytes.
    pub fn is_worth_merging(&self, size: u64) -> bool {
        self.stage != Stage::Seal && size < SMALL_FILE_BYTES
    }

    fn parse(name: &str) -> Option<Self> {
        let parts: Vec<&str> = name.strip_suffix(".parquet")?.split('-').collect();
        let [stage, plan, task, first, last] = parts[..] else { return None };
        Some(Self {
            stage: [Stage::Append, Stage::Merge, Stage::Seal]
                .into_iter()
                .find(|known| known.name() == stage)?,
            plan: plan.parse().ok()?,
            task: task.parse().ok()?,
            first: first.parse().ok()?,
            last: last.parse().ok()?,
        })
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { stage, plan, task, first, last } = self;
        write!(f, "{}-{plan}-{task}-{first:08}-{last:08}.parquet", stage.name())
    }
}

/// A name that no [`FileName`] is spelled as.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not the name of a data file")]
pub struct NotADataFile(String);

impl FromStr for FileName {
    type Err = NotADataFile;

    fn from_str(name: &str) -> std::result::Result<Self, NotADataFile> {
        Self::parse(name).ok_or_else(|| NotADataFile(name.to_owned()))
    }
}

/// A Parquet file of a table, as a listing found it.
#[derive(Clone, Debug)]
pub struct DataFile {
    /// The UTC day of its rows.
    pub date: Date,
    /// What its name says.
    pub name: FileName,
    /// Its whole key in the store.
    pub key: String,
    /// Its length in bytes.
    pub size: u64,
}

impl SourceLake {
    /// Every data file in one generation, whether or not its plan is closed.
    pub async fn generation_files(&self, date: Date, generation: u64) -> Result<Vec<DataFile>> {
        let folder = self.generation_folder(date, generation);
        let mut files = Vec::new();
        for entry in self.store.list(&folder).await? {
            if let Some(name) = FileName::parse(&entry.key[folder.len()..]) {
                files.push(DataFile { date, name, key: entry.key, size: entry.size });
            }
        }
        Ok(files)
    }

    /// Those of `listed` that are files of the table as of `manifest`, each once, by day. A day may lack some.
    pub fn live_among(&self, manifest: &Manifest, listed: Vec<Entry>) -> BTreeMap<Date, Vec<DataFile>> {
        let folder = self.table_folder();
        let by_key: BTreeMap<String, u64> = listed.into_iter().map(|entry| (entry.key, entry.size)).collect();
        let mut days: BTreeMap<Date, Vec<DataFile>> = BTreeMap::new();
        for (key, size) in by_key {
            if let Some((date, generation)) = key.strip_prefix(&folder).and_then(Self::generation_of)
                && manifest.partitions.get(&date).is_some_and(|day| day.generation == generation)
                && let Some(name) =
                    key.strip_prefix(&self.generation_folder(date, generation)).and_then(FileName::parse)
                && manifest.is_closed(name.plan)
            {
                days.entry(date).or_default().push(DataFile { date, name, key, size });
            }
        }
        days
    }

    /// The files of one partition as of `manifest`.
    pub async fn partition_files(&self, manifest: &Manifest, date: Date) -> Result<Vec<DataFile>> {
        match manifest.partitions.get(&date) {
            Some(partition) => self.files_of(manifest, date, partition).await,
            None => Ok(Vec::new()),
        }
    }

    /// The files of `partition`, which `manifest` has as live or as expired.
    pub async fn files_of(
        &self,
        manifest: &Manifest,
        date: Date,
        partition: &Partition,
    ) -> Result<Vec<DataFile>> {
        let mut files = self.generation_files(date, partition.generation).await?;
        files.retain(|file| manifest.is_closed(file.name.plan));
        if (files.len() as u64) < partition.files {
            let url = self.store.url(&self.generation_folder(date, partition.generation));
            return Err(LakeError::MissingFiles { url, found: files.len(), expected: partition.files });
        }
        Ok(files)
    }

    /// The whole table as of `manifest`, by date.
    pub async fn live_files(&self, manifest: &Manifest) -> Result<Vec<DataFile>> {
        let listings: Vec<_> =
            manifest.partitions.keys().map(|date| self.partition_files(manifest, *date)).collect();
        stream::iter(listings).buffered(PARALLEL_REQUESTS).try_concat().await
    }
}
