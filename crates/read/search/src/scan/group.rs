//! One row group: narrows its rows a few columns at a time, and only then reads what is wanted of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, MapArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::TimestampMillisecondType;
use parquet::arrow::arrow_reader::RowSelection;
use silt_config::ColumnType;
use silt_parquet::{BatchRows, Batches, Result, RowGroup, Strings, write_value};
use silt_query::{Expr, Target};
use silt_row::{FixedColumn, Row};
use silt_store::off_thread;

use super::Scanner;
use super::evaluate::Evaluator;
use super::layout::{ATTRS, Layout};
use crate::job::{Found, Mode};
use crate::{Stats, hits};

/// A condition whose columns are this many times the size of those before it waits for their answer.
const STAGE_RATIO: i64 = 4;

pub(super) async fn scan(scanner: &Arc<Scanner>, layout: &Arc<Layout>, mut group: RowGroup) -> Result<Found> {
    let times = scanner.times();
    let mut rows = group.rows_around(&times).await?;
    let stats = Stats { row_groups_read: u64::from(rows.selects_any()), ..Stats::default() };
    for (conditions, columns) in stages(&scanner.query.expr, layout, &group) {
        // With no column at all there would be no batches to count the rows by.
        let wanted = |name: &str| {
            columns.contains(name) || (columns.is_empty() && name == FixedColumn::TsGuessed.name())
        };
        let (batches, layout) = (group.read(rows.clone(), wanted, Strings::AsStored).await?, layout.clone());
        let passing = off_thread(move || {
            let (mut evaluator, all) = (Evaluator::new(&layout), Expr::All(conditions));
            decoded(batches)
                .map(|batch| Ok(BooleanArray::new(evaluator.matches(&all, &batch?), None)))
                .collect::<Result<Vec<_>>>()
        });
        rows = narrow(rows, &passing.await?);
    }

    let limit = if let Mode::Rows { limit } = scanner.job.mode {
        limit.filter(|limit| rows.row_count() > *limit)
    } else {
        None
    };
    let mut millis = Vec::new();
    if !group.lies_within(&times) || limit.is_some() || matches!(scanner.job.mode, Mode::Times(_)) {
        let batches = group.read(rows.clone(), |name| name == FixedColumn::Ts.name(), Strings::Views).await?;
        millis = off_thread(move || read_millis(batches)).await?;
        let times = limit
            .and_then(|limit| nth_newest(&millis, *times.end(), limit))
            .unwrap_or_default()
            .max(*times.start())..=*times.end();
        let passing = BooleanBuffer::collect_bool(millis.len(), |index| times.contains(&millis[index]));
        rows = narrow(rows, &[BooleanArray::new(passing, None)]);
        millis.retain(|time| times.contains(time));
    }

    let mut found = Found { matches: rows.row_count() as u64, stats, ..Found::default() };
    let (scanner, layout) = (scanner.clone(), layout.clone());
    match (&scanner.job.mode, scanner.counted.clone()) {
        (Mode::Times(step), _) => {
            for run in millis.chunk_by(|a, b| a / step == b / step) {
                *found.times.entry(run[0] / step * step).or_default() += run.len() as u64;
            }
            Ok(found)
        }
        (Mode::Rows { .. }, _) => {
            let batches = group.read(rows, |_| true, Strings::Views).await?;
            off_thread(move || read_hits(&scanner, batches).map(|hits| Found { hits, ..found })).await
        }
        (Mode::CountBy(_), targets) => {
            let columns = targets.iter().flat_map(|target| layout.columns(target, &group));
            let columns: BTreeSet<String> = columns.map(String::from).collect();
            let batches = if columns.is_empty() {
                None
            } else {
                group.read(rows, |name| columns.contains(name), Strings::Views).await?
            };
            off_thread(move || {
                decoded(batches).try_for_each(|batch| {
                    batch.map(|batch| count_values(&batch, &targets, &layout, &mut found))
                })?;
                Ok(found)
            })
            .await
        }
        (Mode::Count, _) => Ok(found),
    }
}

fn decoded(batches: Option<Batches>) -> impl Iterator<Item = Result<RecordBatch>> {
    batches.into_iter().flatten().map(|batch| Ok(batch?))
}

fn narrow(rows: RowSelection, passing: &[BooleanArray]) -> RowSelection {
    if rows.selects_any() { rows.and_then(&RowSelection::from_filters(passing)) } else { rows }
}

/// The conditions that must all hold, in groups from the cheapest to read, each with its columns.
fn stages(expr: &Expr, layout: &Layout, group: &RowGroup) -> Vec<(Vec<Expr>, BTreeSet<String>)> {
    let conditions = if let Expr::All(parts) = expr { &parts[..] } else { std::slice::from_ref(expr) };
    let costed = conditions.iter().map(|condition| {
        let columns = condition.terms().into_iter().flat_map(|term| layout.columns(&term.target, group));
        let columns: BTreeSet<String> = columns.map(String::from).collect();
        (
            columns.iter().filter_map(|name| group.chunk(name)).map(|chunk| chunk.compressed_size()).sum(),
            condition,
            columns,
        )
    });
    let mut costed: Vec<(i64, _, _)> = costed.collect();
    costed.sort_by_key(|(bytes, ..)| *bytes);
    let together = costed.chunk_by(|(before, ..), (bytes, ..)| *bytes <= before * STAGE_RATIO);
    together
        .map(|stage| {
            let conditions = stage.iter().map(|(_, condition, _)| (*condition).clone()).collect();
            (conditions, stage.iter().flat_map(|(.., columns)| columns.iter().cloned()).collect())
        })
        .collect()
}

fn read_millis(batches: Option<Batches>) -> Result<Vec<i64>> {
    let mut millis = Vec::new();
    for batch in decoded(batches) {
        millis.extend_from_slice(batch?.column(0).as_primitive::<TimestampMillisecondType>().values());
    }
    Ok(millis)
}

/// The time of the `count`th newest row that is not after `end`, if there are that many.
fn nth_newest(millis: &[i64], end: i64, count: usize) -> Option<i64> {
    let mut times: Vec<i64> = millis.iter().copied().filter(|time| *time <= end).collect();
    let index = times.len().checked_sub(count.max(1))?;
    Some(*times.select_nth_unstable(index).1)
}

fn read_hits(scanner: &Scanner, batches: Option<Batches>) -> Result<Vec<u8>> {
    let (mut found, mut row) = (Vec::new(), Row::default());
    for batch in decoded(batches) {
        let batch = batch?;
        let rows = BatchRows::new(&batch, &scanner.columns)?;
        for index in 0..batch.num_rows() {
            rows.fill(index, &mut row)?;
            hits::push(&mut found, &row);
        }
    }
    Ok(found)
}

/// Counts each row's value of the first of `targets` that it has.
fn count_values(batch: &RecordBatch, targets: &[Target], layout: &Layout, found: &mut Found) {
    let sources: Vec<_> = targets.iter().map(|target| ValueSource::of(target, layout, batch)).collect();
    let mut text = String::new();
    for row in 0..batch.num_rows() {
        text.clear();
        if sources.iter().any(|source| source.write_value(row, &mut text)) {
            found.count_value(&text);
        }
    }
}

/// Where a batch has the values of one target.
struct ValueSource<'a> {
    /// The map `attrs`, and the field's name in it.
    attribute: Option<(&'a MapArray, &'a str)>,
    columns: Vec<(&'a ArrayRef, ColumnType)>,
}

impl<'a> ValueSource<'a> {
    fn of(target: &'a Target, layout: &Layout, batch: &'a RecordBatch) -> Self {
        let mut source = Self { attribute: None, columns: Vec::new() };
        let mut add_column = |name: &str, kind| {
            source.columns.extend(batch.column_by_name(name).map(|values| (values, kind)));
        };
        match target {
            Target::Fixed(name) if target.is(FixedColumn::Seq) => add_column(name, ColumnType::Bigint),
            Target::Fixed(name) => add_column(name, ColumnType::String),
            Target::Field(field) => {
                for column in layout.of_field(field).0 {
                    add_column(&column.name, column.kind);
                }
                source.attribute = batch.column_by_name(ATTRS).map(|map| (map.as_map(), field.as_str()));
            }
            Target::Anywhere => {}
        }
        source
    }

    /// Appends the value of `row` to `text`. Returns false if it has none.
    fn write_value(&self, row: usize, text: &mut String) -> bool {
        if let Some((map, field)) = self.attribute {
            let mut entries = map.value_offsets()[row] as usize..map.value_offsets()[row + 1] as usize;
            if let Some(entry) = entries.find(|entry| map.keys().as_string_view().value(*entry) == field) {
                text.push_str(map.values().as_string_view().value(entry));
                return true;
            }
        }
        let Some((values, kind)) = self.columns.iter().find(|(values, _)| values.is_valid(row)) else {
            return false;
        };
        write_value(*kind, values, row, text);
        true
    }
}
