//! One row group: narrows its rows a few columns at a time, and only then reads what is wanted of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanBufferBuilder, RecordBatch, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{TimestampMillisecondType, UInt32Type};
use parquet::arrow::arrow_reader::RowSelection;
use silt_parquet::{BatchRows, PageIndex, RowGroup, Strings, TableError};
use silt_query::Expr;
use silt_row::{FixedColumn, Row};

use super::evaluate::Evaluator;
use super::from_rows::JsonRows;
use super::job::POSITION;
use super::layout::Layout;
use super::prune::Matches;
use super::schedule::{Step, compute};
use super::{BUDGET_BYTES, Output, Scanned, Scanner, conform, from_columns};
use crate::arrays::{batch_of, column, with_columns};
use crate::{Result, SearchError, Stats};

const TS: &str = FixedColumn::Ts.name();
/// A condition whose columns are this many times the size of those before it waits for their answer.
const STAGE_RATIO: u64 = 4;
/// Fetching this much takes about as long as waiting for one more request.
const BYTES_PER_WAIT: u64 = 1 << 20;
/// A search for the newest rows mostly ends early, so it has only about this many large row groups under way.
const GROUPS_AHEAD_OF_NEWEST: u64 = 8;
/// About what the late outputs take for one row, and at most for a row group, when they include whole rows.
const BYTES_PER_LATE_ROW: u64 = 1 << 10;
const MAX_LATE_BYTES: u64 = 80 << 20;

/// Conditions that are checked together, and the columns that they read.
struct FilterStage {
    conditions: Vec<Expr>,
    columns: BTreeSet<String>,
}

struct GroupScan {
    scanner: Arc<Scanner>,
    key: Arc<str>,
    layout: Arc<Layout>,
    group: RowGroup,
    /// The rows that are still in the running.
    rows: RowSelection,
}

pub(super) fn step(
    scanner: Arc<Scanner>,
    key: Arc<str>,
    layout: Arc<Layout>,
    group: RowGroup,
    matches: Matches,
) -> Step<Step<Scanned>> {
    let scan = GroupScan { scanner, key, layout, group, rows: RowSelection::default() };
    let filter_columns = scan.layout.columns_of_filter(&scan.scanner.filter(), &scan.group);
    let early_columns = scan.columns_for(&scan.scanner.job.early);
    let mut bytes =
        scan.group.bytes_to_fetch(|name| filter_columns.contains(name) || early_columns.contains(name));
    if scan.scanner.job.newest.is_some() {
        let whole = scan.group.bytes_to_fetch(|_| true);
        bytes = bytes.max((whole * GROUPS_AHEAD_OF_NEWEST).min(BUDGET_BYTES / GROUPS_AHEAD_OF_NEWEST));
    }
    Step::new(bytes, scan.first_half(matches))
}

impl GroupScan {
    fn in_file(&self) -> impl Fn(TableError) -> SearchError + Clone + use<> {
        let scanner = self.scanner.clone();
        let key = self.key.clone();
        move |error| scanner.in_file(&key, error)
    }

    fn columns_for(&self, outputs: &[Output]) -> BTreeSet<String> {
        let names = &self.scanner.meanings.names;
        outputs.iter().flat_map(|output| self.layout.columns_for(output, names, &self.group)).collect()
    }

    async fn first_half(mut self, matches: Matches) -> Result<Step<Scanned>> {
        let times = self.scanner.times();
        if !self.group.overlaps(&times) {
            return Ok(Step::done(Scanned::default()));
        }
        let stages = self.filter_stages();
        self.prefetch(&stages, matches).await?;
        self.rows = self.group.rows_known_around(&times);
        let mut stats = Stats { row_groups_read: u64::from(self.rows.selects_any()), ..Stats::default() };
        for stage in stages {
            self.apply(stage).await?;
        }
        if !self.group.lies_within(&times) {
            self.keep_times_in(times).await?;
        }
        if !self.rows.selects_any() {
            return Ok(Step::done(Scanned { stats, ..Scanned::default() }));
        }

        stats.rows_matched = self.rows.row_count() as u64;

        let job = self.scanner.job.clone();
        let read = self.read_outputs(&job.early).await?;
        let scanner = self.scanner.clone();
        let early = compute(move || {
            let mut batch = read()?;
            if scanner.job.late.is_empty() {
                return conform(&scanner.keep_newest(scanner.job.run_stages(batch)?)?);
            }
            let positions: ArrayRef = Arc::new(UInt32Array::from_iter_values(0..batch.num_rows() as u32));
            batch = with_columns(&batch, [(POSITION.to_owned(), positions)])?;
            scanner.keep_newest(scanner.job.run_stages(batch)?)
        });
        let early = early.await?;
        let mut bytes = early.get_array_memory_size() as u64;
        if job.late.is_empty() {
            return Ok(Step {
                bytes,
                ..Step::done(Scanned { batches: vec![early], stats, ..Scanned::default() })
            });
        }
        let stored = self.group.metadata().compressed_size() as u64;
        bytes += stored + (early.num_rows() as u64 * BYTES_PER_LATE_ROW).min(MAX_LATE_BYTES);
        Ok(Step::new(bytes, async move {
            let batches = self.second_half(early).await?.into_iter().collect();
            Ok(Scanned { batches, stats, ..Scanned::default() })
        }))
    }

    /// Adds the late outputs to the rows that are left in `batch`.
    async fn second_half(mut self, mut batch: RecordBatch) -> Result<Option<RecordBatch>> {
        let job = self.scanner.job.clone();
        if job.newest.is_some() {
            batch = self.scanner.drop_before(*self.scanner.times().start(), &batch)?;
        }
        if batch.num_rows() == 0 {
            return Ok(None);
        }
        let mut kept = BooleanBufferBuilder::new(self.rows.row_count());
        kept.append_n(self.rows.row_count(), false);
        for position in column(&batch, POSITION).as_primitive::<UInt32Type>().values() {
            kept.set_bit(*position as usize, true);
        }
        self.narrow(kept.finish());

        let (whole, parts): (Vec<Output>, Vec<Output>) =
            job.late.iter().cloned().partition(|output| matches!(output, Output::Row));
        // Whole rows go first, since that fetches all that the other outputs need.
        if !whole.is_empty() {
            batch = with_columns(&batch, [(Output::Row.id(), self.read_whole_rows().await?)])?;
        }
        let read = self.read_outputs(&parts).await?;
        let joined = compute(move || {
            let late = read()?;
            conform(&with_columns(&batch, parts.iter().map(Output::id).zip(late.columns().iter().cloned()))?)
        });
        joined.await.map(Some)
    }

    /// Fetches in one round what is sure to be read, and whatever else is cheaper to fetch than to wait for.
    async fn prefetch(&mut self, stages: &[FilterStage], matches: Matches) -> Result<()> {
        let job = &self.scanner.job;
        let is_cut_by_time = !self.group.lies_within(&self.scanner.times());
        let time_column = BTreeSet::from_iter(is_cut_by_time.then(|| TS.to_owned()));
        let outputs = [self.columns_for(&job.early), self.columns_for(&job.late)];
        let in_turn =
            [&time_column].into_iter().chain(stages.iter().map(|stage| &stage.columns)).chain(&outputs);

        let mut wanted: BTreeSet<String> = BTreeSet::new();
        let mut page_index = PageIndex::Skip;
        for columns in in_turn {
            let so_far = self.group.bytes_to_fetch(|name| wanted.contains(name));
            let more = self.group.bytes_to_fetch(|name| columns.contains(name) && !wanted.contains(name));
            if wanted.is_empty() || more <= BYTES_PER_WAIT.max(so_far) || matches == Matches::Located {
                wanted.extend(columns.iter().cloned());
            } else {
                page_index = PageIndex::Fetch;
                break;
            }
        }
        if is_cut_by_time {
            page_index = PageIndex::Fetch;
        }
        self.group.prefetch(|name| wanted.contains(name), page_index).await.map_err(self.in_file())
    }

    /// The conditions that must all hold, in stages from the cheapest to read.
    fn filter_stages(&self) -> Vec<FilterStage> {
        let conditions = match self.scanner.filter() {
            Expr::All(parts) => parts,
            only => vec![only],
        };
        let mut costed = Vec::new();
        for condition in conditions {
            let columns = self.layout.columns_of_filter(&condition, &self.group);
            let chunks = columns.iter().filter_map(|name| self.group.chunk(name));
            let bytes: u64 = chunks.map(|chunk| chunk.compressed_size() as u64).sum();
            costed.push((bytes, FilterStage { conditions: vec![condition], columns }));
        }
        costed.sort_by_key(|(bytes, _)| *bytes);

        let mut stages: Vec<FilterStage> = Vec::new();
        let mut bytes_before = 0;
        for (bytes, stage) in costed {
            match stages.last_mut() {
                Some(last) if bytes <= bytes_before * STAGE_RATIO => {
                    last.conditions.extend(stage.conditions);
                    last.columns.extend(stage.columns);
                }
                _ => stages.push(stage),
            }
            bytes_before = bytes;
        }
        stages
    }

    async fn apply(&mut self, FilterStage { conditions, columns }: FilterStage) -> Result<()> {
        if !self.rows.selects_any() {
            return Ok(());
        }
        let in_file = self.in_file();
        let count = self.rows.row_count();
        let batches: Box<dyn Iterator<Item = Result<RecordBatch>> + Send> = if columns.is_empty() {
            Box::new(std::iter::once(batch_of(count, [])))
        } else {
            let read = self.group.read(self.rows.clone(), |name| columns.contains(name), Strings::AsStored);
            let batches = read.await.map_err(&in_file)?.into_iter().flatten();
            Box::new(batches.map(move |batch| batch.map_err(|error| in_file(error.into()))))
        };
        let layout = self.layout.clone();
        let passing = compute(move || {
            let all = Expr::All(conditions);
            let mut evaluator = Evaluator::new(&layout);
            let mut passing = BooleanBufferBuilder::new(count);
            for batch in batches {
                passing.append_buffer(&evaluator.matches(&all, &batch?)?);
            }
            Result::Ok(passing.finish())
        });
        self.narrow(passing.await?);
        Ok(())
    }

    async fn keep_times_in(&mut self, times: std::ops::RangeInclusive<i64>) -> Result<()> {
        if !self.rows.selects_any() {
            return Ok(());
        }
        let read = self.read_columns(BTreeSet::from([TS.to_owned()])).await?;
        let passing = compute(move || {
            let batch = read()?;
            let millis = column(&batch, TS).as_primitive::<TimestampMillisecondType>().values();
            Result::Ok(BooleanBuffer::collect_bool(millis.len(), |row| times.contains(&millis[row])))
        });
        self.narrow(passing.await?);
        Ok(())
    }

    /// `kept` has a bit for each row that is still in the running.
    fn narrow(&mut self, kept: BooleanBuffer) {
        if kept.count_set_bits() == kept.len() {
            return;
        }
        let kept = RowSelection::from_boolean_buffer(kept);
        self.rows = if self.rows.skipped_row_count() == 0 { kept } else { self.rows.and_then(&kept) };
    }

    /// Fetches `columns` for the rows that are left. Calling the result decodes them.
    async fn read_columns(
        &mut self,
        columns: BTreeSet<String>,
    ) -> Result<impl FnOnce() -> Result<RecordBatch> + use<>> {
        let in_file = self.in_file();
        let count = self.rows.row_count();
        let mut decode = None;
        if !columns.is_empty() {
            let read = self.group.read_as_one(self.rows.clone(), move |name: &str| columns.contains(name));
            decode = Some(read.await.map_err(&in_file)?);
        }
        Ok(move || match decode.map(|decode| decode()).transpose().map_err(in_file)?.flatten() {
            Some(batch) => Ok(batch),
            None => batch_of(count, []),
        })
    }

    /// The same for a batch of `outputs`.
    async fn read_outputs(
        &mut self,
        outputs: &[Output],
    ) -> Result<impl FnOnce() -> Result<RecordBatch> + use<>> {
        let read = self.read_columns(self.columns_for(outputs)).await?;
        let outputs = outputs.to_vec();
        let scanner = self.scanner.clone();
        let layout = self.layout.clone();
        Ok(move || {
            let stored = read()?;
            let mut columns = Vec::new();
            for output in &outputs {
                columns.push((output.id(), from_columns::output(output, &scanner, &layout, &stored)?));
            }
            batch_of(stored.num_rows(), columns)
        })
    }

    async fn read_whole_rows(&mut self) -> Result<ArrayRef> {
        let in_file = self.in_file();
        let batches = self.group.read(self.rows.clone(), |_| true, Strings::Views).await.map_err(&in_file)?;
        let columns = self.scanner.columns.clone();
        let write = move || {
            let mut json = JsonRows::default();
            let mut row = Row::default();
            for batch in batches.into_iter().flatten() {
                let batch = batch?;
                let rows = BatchRows::new(&batch, &columns)?;
                for index in 0..batch.num_rows() {
                    rows.fill(index, &mut row)?;
                    json.push(&row);
                }
            }
            Ok(json)
        };
        compute(move || write().map_err(in_file)?.finish()).await
    }
}
