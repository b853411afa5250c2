use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;
use silt_config::{Name, Source};
use silt_lake::{LakeError, Manifest, PARALLEL_REQUESTS, Partition, Result, SourceLake, quarantine};

use crate::Health;

/// Objects that have yet to be dealt with.
#[derive(Debug, Default, Serialize)]
pub struct Waiting {
    pub objects: u64,
    pub bytes: u64,
    pub oldest: Option<Timestamp>,
}

impl Waiting {
    pub(crate) fn of(objects: impl Iterator<Item = (u64, Timestamp)>) -> Self {
        objects.fold(Self::default(), |sum, (size, at)| Self {
            objects: sum.objects + 1,
            bytes: sum.bytes + size,
            oldest: Some(sum.oldest.map_or(at, |oldest| oldest.min(at))),
        })
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Amount {
    pub days: u64,
    pub files: u64,
    pub rows: u64,
    pub bytes: u64,
}

impl Amount {
    pub(crate) fn add(&mut self, partition: &Partition) {
        self.days += 1;
        self.files += partition.files;
        self.rows += partition.rows;
        self.bytes += partition.bytes;
    }
}

#[derive(Debug, Serialize)]
pub struct ColumnUse {
    pub used: usize,
    pub cap: usize,
    pub is_running_short: bool,
    /// Objects with so many keys that their further fields get no columns.
    pub full_objects: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct GlueStatus {
    /// How many changes of the manifest the registrar has yet to apply, and when it last applied one.
    pub versions_behind: u64,
    pub applied_at: Option<Timestamp>,
    /// Whether Glue itself equals the manifest. The caller fills this in, if it can ask Glue.
    pub in_step: Option<bool>,
}

#[derive(Debug, Serialize)]
pub struct SourceStatus {
    pub source: Name,
    pub health: Health,
    pub problems: Vec<String>,
    /// What someone should know, though nothing is broken.
    pub warnings: Vec<String>,
    pub last_arrival: Option<Timestamp>,
    pub backlog: Waiting,
    pub firehose_errors: Waiting,
    pub last_run: Option<Timestamp>,
    pub last_run_error: Option<String>,
    pub running: bool,
    pub scheduled: bool,
    pub unsealed: Amount,
    pub sealed: Amount,
    pub cold: Amount,
    pub small_files: u64,
    pub abandoned_days: Vec<String>,
    /// Days that have left the table, and would still come back with a longer retention.
    pub expired: Amount,
    /// For each day that lacks some of its files, what is missing.
    pub missing_files: Vec<String>,
    pub parse_error_share: f64,
    /// The share of rows whose time is their arrival, since none could be read.
    pub guessed_time_share: f64,
    pub columns: ColumnUse,
    pub quarantined: u64,
    /// Absent where no registrar has ever run.
    pub glue: Option<GlueStatus>,
    pub manifest_changed_at: Option<Timestamp>,
}

impl SourceStatus {
    /// Collects the facts. [`SourceStatus::judge`] then draws the conclusions.
    pub async fn gather(lake: &SourceLake, source: &Source, now: Timestamp) -> Result<Self> {
        let manifest = lake.snapshot().await?.manifest;
        let list = async |prefix: String| Result::Ok(lake.store.list(&prefix).await?);
        let (backlog, errors, (run, _), quarantined, glue, glue_object, manifest_object) = futures::try_join!(
            lake.pending(&manifest),
            list(lake.errors_folder()),
            lake.run_record(),
            quarantine::list(lake),
            lake.glue_record(),
            list(lake.glue_record_key()),
            list(lake.manifest_key()),
        )?;
        let (columns, missing_files) = futures::try_join!(lake.columns(), missing_files(lake, &manifest))?;
        let partitions = || manifest.partitions.values();
        let arrivals =
            backlog.iter().map(|object| object.landed_at).chain(errors.iter().map(|entry| entry.modified));
        let abandoned = manifest.partitions.iter().filter(|(_, partition)| partition.abandoned_at.is_some());
        let total = |count: fn(&Partition) -> u64| partitions().map(count).sum::<u64>() as f64;
        let rows = total(|day| day.rows).max(1.0);
        let mut status = Self {
            source: lake.source.clone(),
            health: Health::Healthy,
            problems: Vec::new(),
            warnings: Vec::new(),
            last_arrival: arrivals.chain(partitions().map(|partition| partition.last_append)).max(),
            backlog: Waiting::of(backlog.iter().map(|object| (object.size, object.landed_at))),
            firehose_errors: Waiting::of(errors.iter().map(|entry| (entry.size, entry.modified))),
            last_run: run.finished_at,
            last_run_error: run.error,
            running: run.lease_until.is_some_and(|until| now < until),
            scheduled: run.scheduled,
            unsealed: Amount::default(),
            sealed: Amount::default(),
            cold: Amount::default(),
            small_files: partitions().map(|partition| partition.small_files).sum(),
            abandoned_days: abandoned.map(|(date, _)| date.to_string()).collect(),
            expired: Amount::default(),
            missing_files,
            parse_error_share: total(|day| day.parse_errors) / rows,
            guessed_time_share: total(|day| day.guessed_times) / rows,
            columns: ColumnUse {
                used: columns.columns.len(),
                cap: columns.cap,
                is_running_short: columns.is_running_short(),
                full_objects: columns.full_objects.into_iter().collect(),
            },
            quarantined: quarantined.iter().map(|item| item.note.count).sum(),
            glue: glue.map(|record| GlueStatus {
                versions_behind: manifest.version.saturating_sub(record.applied_version),
                applied_at: glue_object.first().map(|entry| entry.modified),
                in_step: None,
            }),
            manifest_changed_at: manifest_object.first().map(|entry| entry.modified),
        };
        for partition in partitions() {
            let tier = match partition.unsealed_since {
                _ if partition.is_cold(&source.retention, now) => &mut status.cold,
                Some(_) => &mut status.unsealed,
                None => &mut status.sealed,
            };
            tier.add(partition);
        }
        for day in manifest.revivable() {
            status.expired.add(&day.partition);
        }
        Ok(status)
    }
}

async fn missing_files(lake: &SourceLake, manifest: &Manifest) -> Result<Vec<String>> {
    let listings: Vec<_> =
        manifest.partitions.keys().map(|date| lake.partition_files(manifest, *date)).collect();
    let mut listings = stream::iter(listings).buffered(PARALLEL_REQUESTS);
    let mut missing = Vec::new();
    while let Some(listing) = listings.next().await {
        match listing {
            Ok(_) => {}
            Err(error @ LakeError::MissingFiles { .. }) => missing.push(error.to_string()),
            Err(error) => return Err(error),
        }
    }
    Ok(missing)
}
