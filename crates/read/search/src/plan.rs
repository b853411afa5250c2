//! What a search will read: one snapshot of each source, and the parts that it makes.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::try_join_all;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use jiff::civil::Date;
use silt_config::{Config, Name, did_you_mean};
use silt_lake::{Columns, Manifest, PARALLEL_REQUESTS, RawObject, RawRows, SourceLake};
use silt_parquet::{DAY_MILLIS, midnight};
use silt_query::{Aliases, Query, Target};
use silt_row::Row;
use silt_store::{SharedStore, off_thread};

use crate::job::{Found, Item, Job, Mode};
use crate::meter::Meter;
use crate::scan::{Scanner, Unit, scan};
use crate::{Order, Remote, Result, Stats, remote};

/// How many field names are kept from `raw/` for a suggestion.
const MAX_SUGGESTIONS: usize = 5000;

/// What to search for, where, and over what time.
#[derive(Clone, Debug)]
pub struct Request {
    /// What a row must match.
    pub query: Query,
    /// The sources to search.
    pub sources: Vec<Name>,
    /// The earliest time to include. If neither this nor `until` is given, cold days are left out.
    pub since: Option<Timestamp>,
    /// The first time to leave out.
    pub until: Option<Timestamp>,
}

#[derive(Clone)]
pub(crate) struct SourcePlan {
    pub lake: SourceLake,
    pub manifest: Manifest,
    pub columns: Columns,
    pub pending: Vec<RawObject>,
    pub aliases: Aliases,
    cold: BTreeSet<Date>,
}

impl SourcePlan {
    /// A plan that reads `pending` and no table.
    pub(crate) fn with_only(&self, pending: Vec<RawObject>) -> Self {
        let (lake, columns, aliases) = (self.lake.clone(), self.columns.clone(), self.aliases.clone());
        Self { lake, manifest: Manifest::default(), columns, pending, aliases, cold: BTreeSet::new() }
    }
}

/// A source by its number, and a day of its table or else its pending objects.
pub(crate) type Label = (usize, Option<Date>);

/// A query bound to one snapshot of each source. It can be run several times, and always sees the same rows.
pub struct Search {
    pub(crate) query: Query,
    pub(crate) sources: Vec<SourcePlan>,
    pub(crate) times: (i64, i64),
    pub(crate) floor: Arc<AtomicI64>,
    reads_cold: bool,
    remote: Option<Arc<dyn Remote>>,
    meter: Arc<Meter>,
    unreadable: Arc<Mutex<BTreeSet<String>>>,
}

impl Search {
    /// Reads each source's state, and fails if the query names a field that none has.
    pub async fn plan(
        store: &SharedStore,
        config: &Config,
        request: Request,
        now: Timestamp,
    ) -> Result<Self> {
        let (store, meter) = Meter::around(store);
        let plans = request.sources.iter().map(|name| {
            let (lake, retention) =
                (SourceLake::new(&store, name), config.sources.get(name).map(|source| source.retention));
            async move {
                let manifest = lake.snapshot().await?.manifest;
                let (columns, pending) = futures::try_join!(lake.columns(), lake.pending(&manifest))?;
                let retention = match retention {
                    Some(retention) => retention,
                    None => lake.recorded_settings().await?.unwrap_or_default().retention,
                };
                let cold = manifest.partitions.iter().filter(|(_, day)| day.is_cold(&retention, now));
                let cold = cold.map(|(date, _)| *date).collect();
                Result::Ok(SourcePlan { lake, manifest, columns, pending, aliases: Aliases::new(), cold })
            }
        });
        let first = request.since.map_or(0, |since| since.as_millisecond());
        let last = request.until.map_or(i64::MAX, |until| until.as_millisecond() - 1);
        let mut search = Self {
            sources: try_join_all(plans.collect::<Vec<_>>()).await?,
            query: request.query.clone(),
            times: (first, last),
            floor: Arc::default(),
            reads_cold: request.since.or(request.until).is_some(),
            remote: None,
            meter,
            unreadable: Arc::default(),
        };
        for term in request.query.expr.terms() {
            if let Target::Field(name) = &term.target
                && let Some(problem) = search.resolve(name).await?
            {
                return Err(request
                    .query
                    .error_at(term, format!("{problem} (to find the text itself, put it in quotes)"))
                    .into());
            }
        }
        for source in &search.sources {
            let (partitions, days) =
                (source.manifest.partitions.len() as u64, source.manifest.partitions.values());
            search.meter.add(Stats {
                partitions,
                bytes_stored: days.map(|day| day.bytes).sum(),
                ..Stats::default()
            });
        }
        Ok(search)
    }

    /// Has `remote` do the scanning.
    pub fn with_remote(self, remote: Arc<dyn Remote>) -> Self {
        Self { remote: Some(remote), ..self }
    }

    /// Another search of one of this one's snapshots.
    pub(crate) fn within(&self, source: SourcePlan, query: Query, times: (i64, i64)) -> Self {
        let (remote, meter, unreadable) = (self.remote.clone(), self.meter.clone(), self.unreadable.clone());
        Self {
            query,
            sources: vec![source],
            times,
            floor: Arc::default(),
            reads_cold: self.reads_cold,
            remote,
            meter,
            unreadable,
        }
    }

    /// Finds the field that `name` means in each source. Returns the problem if it can mean none.
    pub(crate) async fn resolve(&mut self, name: &str) -> Result<Option<String>> {
        let mut names: BTreeSet<String> = Target::FIXED.map(String::from).into();
        let mut is_known = false;
        for source in &mut self.sources {
            // The field may be so new that only `raw/` has it, so see what columns the compactor will give.
            let mut columns = source.columns.clone();
            let reads = source.pending.iter().map(|object| field_names(&source.lake, object));
            let mut pending = stream::iter(reads.collect::<Vec<_>>()).buffered(PARALLEL_REQUESTS);
            while !columns.has_field(name)
                && columns.would_admit(name)
                && let Some(fields) = pending.try_next().await?
            {
                columns.admit(&fields);
            }
            let alias = columns.fields_behind(name);
            is_known |= alias.is_some() || columns.has_field(name) || columns.may_be_in_attrs(name);
            source.aliases.extend(alias.map(|fields| (name.to_owned(), fields)));
            names.extend(columns.columns.into_iter().map(|column| column.field));
        }
        let hint = Some(did_you_mean(name, &Vec::from_iter(names))).filter(|hint| hint.len() < 300);
        Ok((!is_known)
            .then(|| format!("there is no field `{name}`{}", hint.unwrap_or("; see `silt schema`".into()))))
    }

    pub(crate) fn in_range(&self, date: Date) -> bool {
        midnight(date) <= self.times.1
            && midnight(date) + DAY_MILLIS > self.times.0.max(self.floor.load(Relaxed))
    }

    /// The cold days in the time range and their bytes, and whether they will be read.
    pub fn cold(&self) -> (u64, u64, bool) {
        let sizes = self.sources.iter().flat_map(|source| {
            source
                .cold
                .iter()
                .filter(|date| self.in_range(**date))
                .map(|date| source.manifest.partitions[date].bytes)
        });
        let (days, bytes) = sizes.fold((0, 0), |(days, sum), bytes| (days + 1, sum + bytes));
        (days, bytes, self.reads_cold)
    }

    /// The query as it applies to `source`, with each name resolved to that source's fields.
    pub fn query_for(&self, source: &Name) -> Query {
        match self.sources.iter().find(|plan| plan.lake.source == *source) {
            Some(plan) => self.query.resolved(&plan.aliases),
            None => self.query.clone(),
        }
    }

    /// What the search has read and skipped so far, over all its runs.
    pub fn stats(&self) -> Stats {
        self.meter.total()
    }

    /// The objects of `raw/` that could not be searched so far, each with its reason.
    pub fn unreadable(&self) -> Vec<String> {
        self.unreadable.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// The results for `raw/`, and then for each day in `order`.
    pub(crate) fn results(&self, mode: Mode, order: Order) -> Result<BoxStream<'_, Result<(Label, Found)>>> {
        let scanner = |source: &SourcePlan| {
            let (name, query, aliases) =
                (source.lake.source.clone(), self.query.text().to_owned(), source.aliases.clone());
            let job = Job { source: name, query, aliases, times: self.times, mode: mode.clone() };
            Scanner::new(&source.lake.store, job, source.columns.clone(), self.floor.clone())
        };
        let scanners: Vec<Arc<Scanner>> = self.sources.iter().map(scanner).collect::<Result<_>>()?;
        let mut labels: Vec<Label> = Vec::new();
        for (number, source) in self.sources.iter().enumerate() {
            let dates = source
                .manifest
                .partitions
                .keys()
                .filter(|date| self.reads_cold || !source.cold.contains(date));
            labels.extend(dates.map(|date| (number, Some(*date))).chain([(number, None)]));
        }
        let sign = if order == Order::NewestFirst { -1 } else { 1 };
        labels.sort_by_key(|(_, date)| date.map(|date| sign * midnight(date)));
        let wanted = stream::iter(labels)
            .filter(|(_, date)| std::future::ready(date.is_none_or(|date| self.in_range(date))));
        let parts = wanted.map(|label| self.items(label)).buffered(PARALLEL_REQUESTS);
        let parts = parts.map_ok(move |(label, items)| (label, scanners[label.0].clone(), items)).boxed();
        let results = match &self.remote {
            Some(remote) => remote::scatter(remote.clone(), parts),
            None => scan(
                parts
                    .map_ok(|(label, scanner, items)| {
                        stream::iter(items).map(move |item| {
                            Ok(Unit { label, scanner: scanner.clone(), item, first_step: 0 })
                        })
                    })
                    .try_flatten(),
            ),
        };
        let noted = results.inspect_ok(|(_, found)| {
            self.meter.add(found.stats);
            self.unreadable
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend(found.unreadable.iter().cloned());
        });
        Ok(noted.boxed())
    }

    /// Newest first, so that a search with a limit can skip the rest.
    async fn items(&self, label: Label) -> Result<(Label, Vec<Item>)> {
        let SourcePlan { lake, manifest, pending, .. } = &self.sources[label.0];
        let Some(date) = label.1 else {
            let raw =
                |object: &RawObject| Item::Raw { key: lake.raw_folder() + &object.path, size: object.size };
            return Ok((label, pending.iter().rev().map(raw).collect()));
        };
        let mut files = lake.partition_files(manifest, date).await?;
        self.meter.add(Stats { partitions_read: 1, files: files.len() as u64, ..Stats::default() });
        files.retain(|file| midnight(date) + i64::from(file.name.first) <= self.times.1);
        files.sort_by_key(|file| std::cmp::Reverse(file.name.last));
        let item = |file: silt_lake::DataFile| Item::File {
            last_millis: midnight(date) + i64::from(file.name.last),
            key: file.key,
            size: file.size,
        };
        Ok((label, files.into_iter().map(item).collect()))
    }
}

async fn field_names(lake: &SourceLake, object: &RawObject) -> Result<Vec<String>> {
    let Some(object) = lake.store.get_if_present(&(lake.raw_folder() + &object.path)).await? else {
        return Ok(Vec::new());
    };
    let collect = move || {
        let (mut rows, mut row, mut seen, mut names) =
            (RawRows::new(object.bytes), Row::default(), BTreeSet::new(), Vec::new());
        let any = Columns::default();
        while names.len() < MAX_SUGGESTIONS && matches!(rows.read(&mut row), Ok(true)) {
            for name in row.fields.iter().map(|(name, _)| row.text(*name)) {
                if !seen.contains(name) && any.would_admit(name) {
                    seen.insert(name.to_owned());
                    names.push(name.to_owned());
                }
            }
        }
        names
    };
    Ok(off_thread(collect).await)
}
