//! The scan itself, which is the same in the command and in the searcher function.

mod evaluate;
mod group;
mod layout;
mod prune;
mod raw;

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, Stream, StreamExt, TryStreamExt, stream};
use silt_lake::{Columns, PARALLEL_REQUESTS};
use silt_parquet::{TableError, TableFile};
use silt_query::{Query, Target};
use silt_store::SharedStore;

use self::layout::Layout;
use crate::job::{Found, Item, Job, Mode};
use crate::{Result, SearchError, Stats};

/// Holds the footer of most files.
const READ_AHEAD: u64 = 64 << 10;

/// A job that is ready to run.
pub(crate) struct Scanner {
    pub store: SharedStore,
    pub job: Job,
    query: Query,
    columns: Columns,
    /// What [`Mode::CountBy`] counts: in each row, the first of these that it has.
    counted: Vec<Target>,
    /// Rows before this millisecond are no longer wanted. It rises as a search with a limit finds newer ones.
    floor: Arc<AtomicI64>,
}

impl Scanner {
    pub(crate) fn new(
        store: &SharedStore,
        job: Job,
        columns: Columns,
        floor: Arc<AtomicI64>,
    ) -> Result<Arc<Self>> {
        let query = Query::parse(&job.query)?.resolved(&job.aliases);
        let counted = match &job.mode {
            Mode::CountBy(name) => match job.aliases.get(name) {
                Some(fields) => fields.iter().cloned().map(Target::Field).collect(),
                None => vec![Target::named(name)],
            },
            _ => Vec::new(),
        };
        Ok(Arc::new(Self { store: store.clone(), job, query, columns, counted, floor }))
    }

    pub(crate) fn times(&self) -> RangeInclusive<i64> {
        self.job.times.0.max(self.floor.load(Relaxed))..=self.job.times.1
    }

    fn in_file(&self, key: &str, cause: TableError) -> SearchError {
        match cause {
            TableError::Store(error) => error.into(),
            cause => SearchError::File { url: self.store.url(key), cause },
        }
    }

    /// Opens an item and prunes it. The rest of the work comes back as one step for each row group
    /// from `first_step` on, newest first, and always at least one.
    async fn steps(self: Arc<Self>, item: Item, first_step: usize) -> Result<Vec<Step>> {
        let nothing =
            |stats| async move { Ok(Found { step: usize::MAX, stats, ..Found::default() }) }.boxed();
        let (key, size) = match item {
            Item::Raw { key, .. } => return Ok(vec![raw::fetch(self, key).await?.boxed()]),
            Item::File { last_millis, .. } if last_millis < *self.times().start() => {
                return Ok(vec![nothing(Stats::default())]);
            }
            Item::File { key, size, .. } => (key, size),
        };
        let open = async {
            let file = TableFile::open(&self.store, &key, size, READ_AHEAD).await?;
            let layout = Arc::new(Layout::of(&file, &self.columns)?);
            Ok((prune::row_groups(&self, &file, &layout).await?, layout, file.footer().num_row_groups()))
        };
        let (groups, layout, count) = open.await.map_err(|error| self.in_file(&key, error))?;
        let stats =
            Stats { files_read: u64::from(!groups.is_empty()), row_groups: count as u64, ..Stats::default() };
        let steps = groups.into_iter().rev().map(|group| (count - 1 - group.index(), group));
        let steps = steps.filter(|(step, _)| *step >= first_step).map(|(step, group)| {
            let (scanner, layout, key) = (self.clone(), layout.clone(), key.clone());
            async move {
                let found = group::scan(&scanner, &layout, group)
                    .await
                    .map_err(|error| scanner.in_file(&key, error))?;
                Ok(Found { step, ..found })
            }
            .boxed()
        });
        Ok(steps.chain([nothing(stats)]).collect())
    }
}

type Step = BoxFuture<'static, Result<Found>>;

/// An item, what to scan it for, and the step to begin at.
pub(crate) struct Unit<T> {
    pub label: T,
    pub scanner: Arc<Scanner>,
    pub item: Item,
    pub first_step: usize,
}

/// Scans `units` with many requests in flight, and yields the results in order, each with its unit's label.
pub(crate) fn scan<'a, T: Copy + Send + 'static>(
    units: impl Stream<Item = Result<Unit<T>>> + Send + 'a,
) -> BoxStream<'a, Result<(T, Found)>> {
    // A row group in hand can take 100 MB, so this is what bounds memory.
    let at_once = 2 * std::thread::available_parallelism().map_or(1, usize::from) + 2;
    let opened = units.map_ok(|Unit { label, scanner, item, first_step }| async move {
        let labelled = move |step: Step| Result::Ok(step.map(move |found| Ok((label, found?))));
        Ok(stream::iter(scanner.steps(item, first_step).await?).map(labelled))
    });
    opened.try_buffered(PARALLEL_REQUESTS).try_flatten().try_buffered(at_once).boxed()
}
