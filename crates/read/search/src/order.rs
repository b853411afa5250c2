//! Scanned rows in order of time, a day at a time, in bounded memory.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, Int64Array, RecordBatch, UInt64Array};
use arrow::datatypes::{SchemaRef, TimestampMillisecondType, UInt64Type};
use arrow::row::{RowConverter, SortField};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use silt_parquet::{ExternalSort, SortKey, Sorted};
use silt_row::FixedColumn;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Result;
use crate::arrays::{Texts, column, ordered_whole, with_columns};
use crate::plan::Batches;
use crate::reader::Day;
use crate::scan::{Output, Scanned};

/// A hash of all that a row holds, which orders rows of the same time and `seq` alike in every run.
pub(crate) const TIE_BREAK: &str = "tie";
const SORT_BUDGET: usize = 64 << 20;
const BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 1 << 20;

/// The order in which events are given. Those of the same time are ordered by `seq`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// From the latest time to the earliest.
    NewestFirst,
    /// From the earliest time to the latest.
    OldestFirst,
}

/// Gives the place in an [`Order`] of each row of a batch.
pub(crate) struct TimeKeys<'a> {
    order: Order,
    millis: &'a [i64],
    nanos: &'a Int32Array,
    seq: &'a Int64Array,
    ties: &'a [u64],
}

impl<'a> TimeKeys<'a> {
    /// The columns that a batch must have, apart from [`TIE_BREAK`].
    pub(crate) const COLUMNS: [FixedColumn; 3] = [FixedColumn::Ts, FixedColumn::TsNs, FixedColumn::Seq];

    pub(crate) fn of(batch: &'a RecordBatch, order: Order) -> Self {
        Self {
            order,
            millis: column(batch, FixedColumn::Ts.name()).as_primitive::<TimestampMillisecondType>().values(),
            nanos: column(batch, FixedColumn::TsNs.name()).as_primitive(),
            seq: column(batch, FixedColumn::Seq.name()).as_primitive(),
            ties: column(batch, TIE_BREAK).as_primitive::<UInt64Type>().values(),
        }
    }

    pub(crate) fn at(&self, row: usize) -> SortKey {
        let seq = if self.seq.is_valid(row) { self.seq.value(row) } else { 0 };
        let [millis, nanos, seq] = [self.millis[row], self.nanos.value(row).into(), seq].map(ordered_whole);
        let rising = [millis, nanos, seq, self.ties[row]];
        match self.order {
            Order::OldestFirst => rising,
            Order::NewestFirst => rising.map(|part| !part),
        }
    }
}

/// The time in a key of [`Order::NewestFirst`].
pub(crate) fn millis_in(key: &SortKey) -> i64 {
    (!key[0] ^ ordered_whole(0)).cast_signed()
}

/// Adds the column [`TIE_BREAK`], unless `batch` has it.
pub(crate) fn with_tie_break(batch: &RecordBatch) -> Result<RecordBatch> {
    if batch.column_by_name(TIE_BREAK).is_some() {
        return Ok(batch.clone());
    }
    let mut hashes = vec![0_u64; batch.num_rows()];
    for (field, values) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        if *field.name() == Output::Row.id() {
            for (hash, json) in hashes.iter_mut().zip(values.as_string::<i64>().iter().flatten()) {
                *hash ^= hash_of_members(json.as_bytes());
            }
        } else if !TimeKeys::COLUMNS.iter().any(|column| column.name() == field.name()) {
            let texts = Texts::of(values)?;
            for (row, hash) in hashes.iter_mut().enumerate() {
                *hash = texts.value(row).map_or(!*hash, |text| xxh3_64_with_seed(text.as_bytes(), *hash));
            }
        }
    }
    with_columns(batch, [(TIE_BREAK.to_owned(), Arc::new(UInt64Array::from(hashes)) as ArrayRef)])
}

/// A hash that does not depend on the order of an object's members, since compaction reorders a row's fields.
fn hash_of_members(json: &[u8]) -> u64 {
    let mut start = 0;
    let mut sum = 0_u64;
    for end in memchr::memchr3_iter(b',', b'{', b'}', json) {
        sum = sum.wrapping_add(xxh3_64(&json[start..end]));
        start = end + 1;
    }
    sum
}

/// Orders `results`, which are those of `raw/` and then of each day in `order`. Rows before `from` are left out.
pub(crate) fn by_time(
    results: BoxStream<'static, Result<(Day, Scanned)>>,
    schema: &SchemaRef,
    order: Order,
    from: Option<SortKey>,
) -> Result<Batches> {
    let schema = with_tie_break(&RecordBatch::new_empty(schema.clone()))?.schema();
    let fields = schema.fields().iter().map(|field| SortField::new(field.data_type().clone())).collect();
    let sorter = DaySorter {
        results: results.fuse().boxed(),
        ahead: None,
        converter: RowConverter::new(fields)?,
        schema: schema.clone(),
        order,
        from: from.unwrap_or_default(),
        fresh: None,
        day: ExternalSort::new(0).finish()?,
        is_last_day: false,
    };
    let batches = stream::try_unfold(sorter, async |mut sorter| {
        Ok(sorter.next_batch().await?.map(|batch| (batch, sorter)))
    });
    Ok(Batches { schema, stream: batches.boxed() })
}

struct DaySorter {
    results: BoxStream<'static, Result<(Day, Scanned)>>,
    /// The first result of the next day, which showed that the day before it was complete.
    ahead: Option<(Day, Scanned)>,
    converter: RowConverter,
    schema: SchemaRef,
    order: Order,
    from: SortKey,
    /// What is still in `raw/`, which can belong to any day. Absent until it has been read.
    fresh: Option<Sorted>,
    /// The rest of the day that is being given out.
    day: Sorted,
    is_last_day: bool,
}

impl DaySorter {
    async fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if self.fresh.is_none() {
            self.fresh = Some(self.sort(None).await?);
        }
        while self.day.peek().is_none() && !self.is_last_day {
            match self.ahead.as_ref().map(|(day, _)| *day) {
                Some(day) => self.day = self.sort(day).await?,
                None => self.is_last_day = true,
            }
        }
        let Some(fresh) = &mut self.fresh else { return Ok(None) };

        let parser = self.converter.parser();
        let mut rows = self.converter.empty_rows(BATCH_ROWS, 0);
        let mut bytes = 0;
        while rows.num_rows() < BATCH_ROWS && bytes < BATCH_BYTES {
            let next = match (self.day.peek(), fresh.peek()) {
                (Some((in_day, _)), Some((in_raw, _))) if in_raw < in_day => &mut *fresh,
                (Some(_), _) => &mut self.day,
                // A later day may still have rows that go before those of `raw/`.
                (None, _) if !self.is_last_day => break,
                (None, _) => &mut *fresh,
            };
            let Some((_, row)) = next.peek() else { break };
            bytes += row.len();
            rows.push(parser.parse(row));
            next.advance()?;
        }
        if rows.num_rows() == 0 {
            return Ok(None);
        }
        Ok(Some(RecordBatch::try_new(self.schema.clone(), self.converter.convert_rows(&rows)?)?))
    }

    /// Sorts the results of `day`, which are the next ones.
    async fn sort(&mut self, day: Day) -> Result<Sorted> {
        let mut sort = ExternalSort::new(SORT_BUDGET);
        loop {
            if self.ahead.is_none() {
                self.ahead = self.results.try_next().await?;
            }
            let Some((_, scanned)) = self.ahead.take_if(|(of_day, _)| *of_day == day) else { break };
            for whole in &scanned.batches {
                // In slices, so that the copy in row form stays small.
                for start in (0..whole.num_rows()).step_by(BATCH_ROWS) {
                    let batch =
                        with_tie_break(&whole.slice(start, BATCH_ROWS.min(whole.num_rows() - start)))?;
                    let keys = TimeKeys::of(&batch, self.order);
                    for (index, row) in self.converter.convert_columns(batch.columns())?.iter().enumerate() {
                        let key = keys.at(index);
                        if key >= self.from {
                            sort.push(key, row.data())?;
                        }
                    }
                }
            }
        }
        Ok(sort.finish()?)
    }
}
