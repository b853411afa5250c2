//! Works out from the lake which tables and partitions should exist.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use silt_config::{Config, Name};
use silt_lake::{GlueRecord, Manifest, RawObject, RetiredItem, SourceLake, known_sources};
use silt_store::SharedStore;

use crate::catalog::{Catalog, Partition, StoredTable};
use crate::error::{RegisterError, Result};
use crate::events::Hint;
use crate::folders::FolderTable;
use crate::sync::{Changes, ensure_table, prepare, replace_partitions};
use crate::tables;

/// A scheduled walk of an adopted table is spread out by an hour for each this many partitions.
const PARTITIONS_PER_HOURLY_WALK: usize = 2000;

/// How hard to look for partitions that no event announced.
#[derive(Clone, Copy, Debug)]
pub enum Depth {
    /// Every folder of every table is walked.
    Full,
    /// A large adopted table costs many requests to walk, so it is walked only in some hours, and at least daily.
    Scheduled(Timestamp),
}

/// What a batch of events comes down to, each part done once however many events ask for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Everything,
    Manifest(Name),
    RawObjects(Name),
    /// New objects of the table at this index in `Registrar::adopted`.
    AdoptedObjects(usize),
}

/// Keeps one catalog in step with one lake. Only one may run at a time.
pub struct Registrar {
    store: SharedStore,
    catalog: Arc<dyn Catalog>,
    config: Config,
    adopted: Vec<FolderTable>,
}

impl Registrar {
    /// `open` gives the store at an `s3://` URL, for adopted tables outside the lake.
    pub fn new(
        store: SharedStore,
        catalog: Arc<dyn Catalog>,
        config: Config,
        open: impl Fn(&str) -> silt_store::Result<SharedStore>,
    ) -> Result<Self> {
        let mut adopted = Vec::new();
        for (name, table) in &config.tables {
            let root = table.path.root();
            if root.starts_with("s3://") {
                adopted.push(tables::adopted(name, table, &open(root)?, String::new()));
            } else {
                adopted.push(tables::adopted(name, table, &store, root.to_owned()));
            }
        }
        Ok(Self { store, catalog, config, adopted })
    }

    /// Acts on `hints`, and returns the error of each that failed, by its index. Hints can share an error.
    pub async fn follow(&self, hints: &[Hint], now: Timestamp) -> BTreeMap<usize, Arc<RegisterError>> {
        // For each job, the index of each hint that asks for it, and the URL that the hint names.
        let mut jobs: BTreeMap<Job, Vec<(usize, &str)>> = BTreeMap::new();
        for (index, hint) in hints.iter().enumerate() {
            match hint {
                Hint::Everything => jobs.entry(Job::Everything).or_default().push((index, "")),
                Hint::Objects(urls) => {
                    for url in urls {
                        for job in self.jobs_for(url) {
                            jobs.entry(job).or_default().push((index, url));
                        }
                    }
                }
            }
        }
        let mut failures = BTreeMap::new();
        for (job, askers) in jobs {
            let urls: Vec<&str> = askers.iter().map(|(_, url)| *url).collect();
            let result = match &job {
                Job::Everything => self.reconcile(Depth::Scheduled(now)).await.map(drop),
                Job::Manifest(source) => self.apply_manifest(&self.lake(source)).await.map(drop),
                Job::RawObjects(source) => self.add_raw_objects(&self.lake(source), urls).await,
                Job::AdoptedObjects(index) => self.add_objects(&self.adopted[*index], &urls).await,
            };
            if let Err(error) = result {
                let error = Arc::new(error);
                for (index, _) in askers {
                    failures.insert(index, error.clone());
                }
            }
        }
        failures
    }

    /// Brings every table in step. One that fails does not keep the others from it.
    pub async fn reconcile(&self, depth: Depth) -> Result<Vec<Changes>> {
        let mut results = Vec::new();
        for source in known_sources(&self.store, &self.config).await? {
            let lake = self.lake(&source);
            match self.apply_manifest(&lake).await {
                Ok((changes, manifest)) => {
                    results.push(Ok(changes));
                    results.push(self.reconcile_raw(&lake, &manifest).await);
                }
                Err(error) => results.push(Err(error)),
            }
        }
        for table in &self.adopted {
            results.push(self.reconcile_adopted(table, depth).await);
        }
        let mut changes = Vec::new();
        let mut errors = Vec::new();
        for result in results {
            match result {
                Ok(of_table) => changes.push(of_table),
                Err(error) => errors.push(error),
            }
        }
        if errors.is_empty() { Ok(changes) } else { Err(RegisterError::Several(errors)) }
    }

    /// Whether the source's table equals its manifest. Returns `None` if they differ while the
    /// compactor is at work, since the difference may be only passing.
    pub async fn is_in_step(&self, source: &Name) -> Result<Option<bool>> {
        let lake = self.lake(source);
        let manifest = lake.snapshot().await?.manifest;
        let table = tables::compacted(&lake, &lake.columns().await?);
        let mut in_step = self.catalog.table(&table.name).await? == StoredTable::Ours(table.clone());
        if in_step {
            let mut present = self.catalog.partitions(&table).await?;
            present.sort_by(|a, b| a.partition.values.cmp(&b.partition.values));
            let wanted = tables::live_partitions(&lake, &manifest);
            in_step = present.iter().all(|stored| stored.has_current_columns)
                && present.iter().map(|stored| &stored.partition).eq(&wanted);
        }
        // An open append can have claimed columns that no event has announced yet.
        let is_settled = manifest.append.is_none() && lake.snapshot().await?.manifest == manifest;
        Ok((in_step || is_settled).then_some(in_step))
    }

    fn lake(&self, source: &Name) -> SourceLake {
        SourceLake::new(&self.store, source)
    }

    /// The jobs that a new object at `url` calls for.
    fn jobs_for(&self, url: &str) -> impl Iterator<Item = Job> {
        let adopted =
            (0..self.adopted.len()).filter(|index| url.starts_with(&self.adopted[*index].table.location));
        self.source_job_for(url).into_iter().chain(adopted.map(Job::AdoptedObjects))
    }

    fn source_job_for(&self, url: &str) -> Option<Job> {
        let key = url.strip_prefix(&self.store.url(""))?;
        // Both `raw/` and `state/` have a folder for each source.
        let source = key.split('/').nth(1)?.parse().ok()?;
        let lake = self.lake(&source);
        if key.starts_with(&lake.raw_folder()) {
            Some(Job::RawObjects(source))
        } else if key == lake.manifest_key() {
            Some(Job::Manifest(source))
        } else {
            None
        }
    }

    /// The version last applied, and the current manifest.
    async fn follow_manifest(lake: &SourceLake) -> Result<(u64, Manifest)> {
        let recorded = lake.glue_record().await?;
        if recorded.is_none() {
            // From here on the compactor deletes nothing until it hears that Glue has let go of it.
            lake.write_glue_record(&GlueRecord::default()).await?;
        }
        Ok((recorded.unwrap_or_default().applied_version, lake.snapshot().await?.manifest))
    }

    /// Makes the source's table equal its current manifest, and records which manifest that was.
    async fn apply_manifest(&self, lake: &SourceLake) -> Result<(Changes, Manifest)> {
        let (applied_before, mut manifest) = Self::follow_manifest(lake).await?;
        let changes = loop {
            let table = tables::compacted(lake, &lake.columns().await?);
            let wanted = tables::live_partitions(lake, &manifest);
            let present = prepare(&*self.catalog, &table).await?;
            let changes = replace_partitions(&*self.catalog, &table, present, &wanted).await?;
            if changes.added + changes.updated + changes.removed == 0 {
                break changes;
            }
            // `silt register` may run beside the function, and must not leave Glue on an older manifest.
            manifest = lake.snapshot().await?.manifest;
            if tables::live_partitions(lake, &manifest) == wanted {
                break changes;
            }
        };

        self.unlist_retired_hours(lake, &manifest, applied_before).await?;
        if manifest.version != applied_before {
            lake.write_glue_record(&GlueRecord { applied_version: manifest.version }).await?;
        }
        Ok((changes, manifest))
    }

    /// Takes out of the raw table the hours that were retired after the manifest of version `applied_before`.
    async fn unlist_retired_hours(
        &self,
        lake: &SourceLake,
        manifest: &Manifest,
        applied_before: u64,
    ) -> Result<()> {
        let raw = tables::raw(lake);
        let mut retired_hours = Vec::new();
        for retired in &manifest.retired {
            if retired.version > applied_before
                && let RetiredItem::RawHour { hour, .. } = &retired.item
                && let Some(partition) = raw.partition(&format!("{hour}/"))
            {
                retired_hours.push(partition);
            }
        }
        ensure_table(&*self.catalog, &raw.table).await?;
        self.catalog.delete_partitions(&raw.table, &retired_hours).await
    }

    async fn reconcile_raw(&self, lake: &SourceLake, manifest: &Manifest) -> Result<Changes> {
        let raw = tables::raw(lake);
        let present = self.catalog.partitions(&raw.table).await?;
        let mut wanted = raw.stored_partitions().await?;
        wanted.retain(|partition| !manifest.has_cleared(&partition.values.join("/")));
        replace_partitions(&*self.catalog, &raw.table, present, &wanted).await
    }

    async fn reconcile_adopted(&self, adopted: &FolderTable, depth: Depth) -> Result<Changes> {
        let present = prepare(&*self.catalog, &adopted.table).await?;
        let hours_apart = present.len().div_ceil(PARTITIONS_PER_HOURLY_WALK).clamp(1, 24) as i64;
        let wanted = match depth {
            Depth::Scheduled(now) if now.as_second() / 3600 % hours_apart != 0 => {
                present.iter().map(|stored| stored.partition.clone()).collect()
            }
            _ => adopted.stored_partitions().await?,
        };
        replace_partitions(&*self.catalog, &adopted.table, present, &wanted).await
    }

    async fn add_raw_objects(&self, lake: &SourceLake, mut urls: Vec<&str>) -> Result<()> {
        let raw = tables::raw(lake);
        let (_, manifest) = Self::follow_manifest(lake).await?;
        urls.retain(|url| !manifest.has_cleared(RawObject::hour_in(&url[raw.table.location.len()..])));
        self.add_objects(&raw, &urls).await
    }

    async fn add_objects(&self, table: &FolderTable, urls: &[&str]) -> Result<()> {
        let mut partitions: Vec<Partition> = urls.iter().filter_map(|url| table.partition_at(url)).collect();
        partitions.sort_by(|a, b| a.values.cmp(&b.values));
        partitions.dedup();
        if partitions.is_empty() {
            return Ok(());
        }
        ensure_table(&*self.catalog, &table.table).await?;
        self.catalog.create_partitions(&table.table, &partitions).await
    }
}
