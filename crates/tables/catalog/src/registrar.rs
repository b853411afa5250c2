use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use silt_config::{Config, Name};
use silt_lake::{GlueRecord, Manifest, RawObject, RetiredItem, SourceLake, known_sources};
use silt_store::SharedStore;

use crate::folders::FolderTable;
use crate::{Catalog, Hint, Partition, RegisterError, Result, StoredTable, Table, tables};

/// A scheduled walk of an adopted table is spread out by an hour for each this many partitions.
const PARTITIONS_PER_HOURLY_WALK: usize = 2000;

/// How hard to look for partitions that no event announced.
#[derive(Clone, Copy, Debug)]
pub enum Depth {
    Full,
    /// A large adopted table costs many requests to walk, so it is walked only in some hours, and at least daily.
    Scheduled(Timestamp),
}

/// What was done to one table's partitions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub table: String,
    pub added: usize,
    pub updated: usize,
    pub removed: usize,
    pub total: usize,
}

/// What a batch of events comes down to, each part done once however many events ask for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Everything,
    Manifest(Name),
    RawObjects(Name),
    AdoptedObjects(usize),
}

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
        let adopted = config.tables.iter().map(|(name, table)| match table.path.root() {
            url if url.starts_with("s3://") => Ok(tables::adopted(name, table, &open(url)?, String::new())),
            prefix => Ok(tables::adopted(name, table, &store, prefix.to_owned())),
        });
        let adopted = adopted.collect::<Result<_>>()?;
        Ok(Self { store, catalog, config, adopted })
    }

    /// Acts on `hints`, and returns why for each that could not be acted on, by its place.
    pub async fn follow(&self, hints: &[Hint], now: Timestamp) -> BTreeMap<usize, String> {
        let mut jobs: BTreeMap<Job, Vec<(usize, &str)>> = BTreeMap::new();
        for (index, hint) in hints.iter().enumerate() {
            let asked: Vec<(Job, &str)> = match hint {
                Hint::Everything => vec![(Job::Everything, "")],
                Hint::Objects(urls) => {
                    urls.iter().flat_map(|url| self.jobs_for(url).map(|job| (job, url.as_str()))).collect()
                }
            };
            asked.into_iter().for_each(|(job, url)| jobs.entry(job).or_default().push((index, url)));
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
                failures.extend(askers.iter().map(|(index, _)| (*index, error.to_string())));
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
                    results.extend([Ok(changes), self.reconcile_raw(&lake, &manifest).await])
                }
                Err(error) => results.push(Err(error)),
            }
        }
        for table in &self.adopted {
            results.push(self.reconcile_adopted(table, depth).await);
        }
        let errors: Vec<String> =
            results.iter().filter_map(|result| result.as_ref().err()).map(ToString::to_string).collect();
        if errors.is_empty() { results.into_iter().collect() } else { Err(RegisterError::Several(errors)) }
    }

    /// Whether the source's table equals its manifest. Nothing, if the manifest moved meanwhile.
    pub async fn is_in_step(&self, source: &Name) -> Result<Option<bool>> {
        let lake = self.lake(source);
        let manifest = lake.snapshot().await?.manifest;
        let table = tables::compacted(&lake, &lake.columns().await?);
        let mut in_step = self.catalog.table(&table.name).await? == StoredTable::Ours(table.clone());
        if in_step {
            let mut present = self.catalog.partitions(&table).await?;
            present.sort_by(|a, b| a.0.values.cmp(&b.0.values));
            in_step = present
                .into_iter()
                .eq(tables::live_partitions(&lake, &manifest).into_iter().map(|wanted| (wanted, true)));
        }
        // An open append can have claimed columns that no event has announced yet.
        let is_settled = manifest.append.is_none() && lake.snapshot().await?.manifest == manifest;
        Ok((in_step || is_settled).then_some(in_step))
    }

    fn lake(&self, source: &Name) -> SourceLake {
        SourceLake::new(&self.store, source)
    }

    fn jobs_for(&self, url: &str) -> impl Iterator<Item = Job> {
        let of_source = url.strip_prefix(&self.store.url("")).and_then(|key| {
            let lake = self.lake(&key.split('/').nth(1)?.parse().ok()?);
            if key.starts_with(&lake.raw_folder()) {
                return Some(Job::RawObjects(lake.source));
            }
            (key == lake.manifest_key()).then_some(Job::Manifest(lake.source))
        });
        let adopted =
            (0..self.adopted.len()).filter(|index| url.starts_with(&self.adopted[*index].table.location));
        of_source.into_iter().chain(adopted.map(Job::AdoptedObjects))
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
            let present = self.prepare(&table).await?;
            let changes = self.replace_partitions(&table, present, &wanted).await?;
            if changes.added + changes.updated + changes.removed == 0 {
                break changes;
            }
            // `silt register` may run beside the function, and must not leave Glue on an older manifest.
            manifest = lake.snapshot().await?.manifest;
            if tables::live_partitions(lake, &manifest) == wanted {
                break changes;
            }
        };

        let raw = tables::raw(lake);
        let newly_retired = manifest.retired.iter().filter(|retired| retired.version > applied_before);
        let retired_hours = newly_retired.filter_map(|retired| match &retired.item {
            RetiredItem::RawHour { hour, .. } => raw.partition(&format!("{hour}/")),
            RetiredItem::Generation { .. } => None,
        });
        let retired_hours: Vec<Partition> = retired_hours.collect();
        self.ensure_table(&raw.table).await?;
        self.catalog.delete_partitions(&raw.table, &retired_hours).await?;
        if manifest.version != applied_before {
            lake.write_glue_record(&GlueRecord { applied_version: manifest.version }).await?;
        }
        Ok((changes, manifest))
    }

    async fn reconcile_raw(&self, lake: &SourceLake, manifest: &Manifest) -> Result<Changes> {
        let raw = tables::raw(lake);
        let present = self.catalog.partitions(&raw.table).await?;
        let mut wanted = raw.stored_partitions().await?;
        wanted.retain(|partition| !manifest.has_cleared(&partition.values.join("/")));
        self.replace_partitions(&raw.table, present, &wanted).await
    }

    async fn reconcile_adopted(&self, adopted: &FolderTable, depth: Depth) -> Result<Changes> {
        let present = self.prepare(&adopted.table).await?;
        let hours_apart = present.len().div_ceil(PARTITIONS_PER_HOURLY_WALK).clamp(1, 24) as i64;
        let wanted = match depth {
            Depth::Scheduled(now) if now.as_second() / 3600 % hours_apart != 0 => {
                present.iter().map(|(partition, _)| partition.clone()).collect()
            }
            _ => adopted.stored_partitions().await?,
        };
        self.replace_partitions(&adopted.table, present, &wanted).await
    }

    async fn add_raw_objects(&self, lake: &SourceLake, mut urls: Vec<&str>) -> Result<()> {
        let raw = tables::raw(lake);
        let manifest = Self::follow_manifest(lake).await?.1;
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
        self.ensure_table(&table.table).await?;
        self.catalog.create_partitions(&table.table, &partitions).await
    }

    async fn ensure_table(&self, table: &Table) -> Result<()> {
        let taken = |why: String| Err(RegisterError::Taken { table: table.name.clone(), why });
        match self.catalog.table(&table.name).await? {
            StoredTable::Absent => self.catalog.create_table(table).await,
            StoredTable::Foreign => taken("Silt did not make it".into()),
            StoredTable::Ours(stored) if stored == *table => Ok(()),
            StoredTable::Ours(stored) if stored.location != table.location => {
                taken(format!("it is over {}, not {}", stored.location, table.location))
            }
            StoredTable::Ours(stored) if stored.partition_keys != table.partition_keys => {
                taken("it has other partition keys".into())
            }
            StoredTable::Ours(_) => self.catalog.update_table(table).await,
        }
    }

    async fn prepare(&self, table: &Table) -> Result<Vec<(Partition, bool)>> {
        self.ensure_table(table).await?;
        self.catalog.partitions(table).await
    }

    async fn replace_partitions(
        &self,
        table: &Table,
        present: Vec<(Partition, bool)>,
        wanted: &[Partition],
    ) -> Result<Changes> {
        let mut present: BTreeMap<_, _> =
            present.into_iter().map(|found| (found.0.values.clone(), found)).collect();
        let (mut new, mut stale) = (Vec::new(), Vec::new());
        for partition in wanted {
            match present.remove(&partition.values) {
                None => new.push(partition.clone()),
                Some((found, has_columns)) if found != *partition || !has_columns => {
                    stale.push(partition.clone())
                }
                Some(_) => {}
            }
        }
        let gone: Vec<Partition> = present.into_values().map(|(partition, _)| partition).collect();
        self.catalog.create_partitions(table, &new).await?;
        self.catalog.update_partitions(table, &stale).await?;
        self.catalog.delete_partitions(table, &gone).await?;
        let (added, updated, removed) = (new.len(), stale.len(), gone.len());
        Ok(Changes { table: table.name.clone(), added, updated, removed, total: wanted.len() })
    }
}
