//! The Parquet files of a table, and what their names say.

use std::fmt;
use std::str::FromStr;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::civil::Date;

use crate::{LakeError, Manifest, PARALLEL_REQUESTS, Partition, Result, SourceLake};

/// A file below this size costs a query more in requests than in bytes.
const SMALL_FILE_BYTES: u64 = 8 << 20;

/// The kind of task that wrote a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Append,
    Merge,
    Seal,
}

impl Stage {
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
    pub stage: Stage,
    pub plan: u64,
    pub task: usize,
    /// The earliest and latest `ts` in the file, in milliseconds since midnight.
    pub first: u32,
    pub last: u32,
}

impl FileName {
    pub fn is_worth_merging(&self, size: u64) -> bool {
        self.stage != Stage::Seal && size < SMALL_FILE_BYTES
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { stage, plan, task, first, last } = self;
        write!(f, "{}-{plan}-{task}-{first:08}-{last:08}.parquet", stage.name())
    }
}

impl FromStr for FileName {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        let parse = || {
            let parts: Vec<&str> = name.strip_suffix(".parquet")?.split('-').collect();
            let [stage, plan, task, first, last] = parts[..] else { return None };
            Some(Self {
                stage: [Stage::Append, Stage::Merge, Stage::Seal].into_iter().find(|s| s.name() == stage)?,
                plan: plan.parse().ok()?,
                task: task.parse().ok()?,
                first: first.parse().ok()?,
                last: last.parse().ok()?,
            })
        };
        parse().ok_or_else(|| format!("{name:?} is not the name of a data file"))
    }
}

#[derive(Clone, Debug)]
pub struct DataFile {
    pub date: Date,
    pub name: FileName,
    pub key: String,
    pub size: u64,
}

impl SourceLake {
    /// Every data file in one generation, whether or not its plan is closed.
    pub async fn generation_files(&self, date: Date, generation: u64) -> Result<Vec<DataFile>> {
        let folder = self.generation_folder(date, generation);
        let files = self.store.list(&folder).await?.into_iter().filter_map(|entry| {
            let name = entry.key[folder.len()..].parse().ok()?;
            Some(DataFile { date, name, key: entry.key, size: entry.size })
        });
        Ok(files.collect())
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
