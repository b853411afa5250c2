//! A job's outputs from rows, one at a time. They must agree with those of [`super::from_columns`].

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanBuilder, Int32Builder, Int64Builder, LargeStringArray, MapBuilder, MapFieldNames,
    RecordBatch, StringBuilder,
};
use arrow::buffer::OffsetBuffer;
use foldhash::HashMap;
use silt_config::ColumnType;
use silt_lake::Columns;
use silt_parquet::{convert, round_trips};
use silt_query::{Expr, Names, Target};
use silt_row::{FixedColumn, Row};

use super::from_columns::{bins, repeated};
use super::{Job, Output};
use crate::Result;
use crate::arrays::batch_of;

/// Makes batches of all of a job's outputs, both early and late.
pub(super) struct BatchBuilder<'a> {
    columns: Vec<(String, ColumnBuilder<'a>)>,
    shift_millis: i64,
    rows: usize,
}

enum ColumnBuilder<'a> {
    Time {
        step: i64,
        millis: Vec<i64>,
    },
    Nanos(Int32Builder),
    Guessed(BooleanBuilder),
    Seq(Int64Builder),
    /// The types of each field's columns, and the map.
    Attributes(HashMap<&'a str, Vec<ColumnType>>, Box<MapBuilder<StringBuilder, StringBuilder>>),
    Value(Vec<Target>, ColumnType, StringBuilder),
    Matches(Expr, BooleanBuilder),
    Source(String),
    Row(JsonRows),
}

impl<'a> BatchBuilder<'a> {
    pub(super) fn new(job: &Job, names: &Names, columns: &'a Columns, shift_millis: i64) -> Self {
        let builder = |output: &Output| (output.id(), ColumnBuilder::new(output, names, columns));
        Self { columns: job.outputs().map(builder).collect(), shift_millis, rows: 0 }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    /// `own_fields` is how many of the row's fields are the event's. Any after them only serve the query's names.
    pub(super) fn push(&mut self, row: &mut Row, own_fields: usize) -> Result<()> {
        self.rows += 1;
        self.columns.iter_mut().try_for_each(|(_, column)| column.push(row, own_fields))
    }

    /// Gives the rows so far, and starts afresh.
    pub(super) fn finish(&mut self) -> Result<RecordBatch> {
        let rows = std::mem::take(&mut self.rows);
        let mut columns = Vec::new();
        for (id, column) in &mut self.columns {
            columns.push((id.clone(), column.finish(rows, self.shift_millis)?));
        }
        batch_of(rows, columns)
    }
}

impl<'a> ColumnBuilder<'a> {
    fn new(output: &Output, names: &Names, columns: &'a Columns) -> Self {
        let value = |targets, kind| Self::Value(targets, kind, StringBuilder::new());
        match output {
            Output::Fixed(FixedColumn::Ts) => Self::Time { step: 1, millis: Vec::new() },
            Output::Bin(step) => Self::Time { step: *step, millis: Vec::new() },
            Output::Fixed(FixedColumn::TsNs) => Self::Nanos(Int32Builder::new()),
            Output::Fixed(FixedColumn::TsGuessed) => Self::Guessed(BooleanBuilder::new()),
            Output::Fixed(FixedColumn::Seq) => Self::Seq(Int64Builder::new()),
            Output::Fixed(FixedColumn::Attrs) => {
                let mut kinds: HashMap<&str, Vec<ColumnType>> = HashMap::default();
                for column in &columns.columns {
                    kinds.entry(&column.field).or_default().push(column.kind);
                }
                let parts =
                    MapFieldNames { entry: "key_value".into(), key: "key".into(), value: "value".into() };
                Self::Attributes(
                    kinds,
                    MapBuilder::new(Some(parts), StringBuilder::new(), StringBuilder::new()).into(),
                )
            }
            Output::Fixed(text) => value(vec![Target::Fixed(*text)], ColumnType::String),
            Output::Value(name) => value(names.targets(name), ColumnType::String),
            Output::Stored(column) => value(vec![Target::Field(column.field.clone())], column.kind),
            Output::Matches(_, expr) => Self::Matches(names.resolve(expr), BooleanBuilder::new()),
            Output::Source => Self::Source(names.source.clone()),
            Output::Row => Self::Row(JsonRows::default()),
        }
    }

    fn push(&mut self, row: &mut Row, own_fields: usize) -> Result<()> {
        match self {
            Self::Time { millis, .. } => millis.push(row.split_time().0),
            Self::Nanos(nanos) => nanos.append_value(row.split_time().1),
            Self::Guessed(flags) => flags.append_value(row.ts_guessed),
            Self::Seq(numbers) => numbers.append_option(row.seq),
            Self::Attributes(kinds, map) => {
                let mut has_any = false;
                for (name, value) in
                    row.fields.iter().map(|(name, value)| (row.text(*name), row.text(*value)))
                {
                    if !kinds
                        .get(name)
                        .is_some_and(|kinds| kinds.iter().any(|kind| round_trips(*kind, value)))
                    {
                        map.keys().append_value(name);
                        map.values().append_value(value);
                        has_any = true;
                    }
                }
                map.append(has_any)?;
            }
            Self::Value(targets, _, texts) => {
                texts.append_option(targets.iter().find_map(|target| target.value(row)))
            }
            Self::Matches(expr, flags) => flags.append_value(expr.matches(row)),
            Self::Source(_) => {}
            Self::Row(json) => {
                let others = row.fields.split_off(own_fields);
                json.push(row);
                row.fields.extend(others);
            }
        }
        Ok(())
    }

    fn finish(&mut self, rows: usize, shift_millis: i64) -> Result<ArrayRef> {
        Ok(match self {
            Self::Time { step, millis } => bins(&std::mem::take(millis), shift_millis, *step),
            Self::Nanos(nanos) => Arc::new(nanos.finish()),
            Self::Guessed(flags) | Self::Matches(_, flags) => Arc::new(flags.finish()),
            Self::Seq(numbers) => Arc::new(numbers.finish()),
            Self::Attributes(_, map) => Arc::new(map.finish()),
            Self::Value(_, kind, texts) => convert(*kind, texts.finish()),
            Self::Source(name) => repeated(name, rows),
            Self::Row(json) => std::mem::take(json).finish()?,
        })
    }
}

/// Whole rows, each as a JSON object.
#[derive(Default)]
pub(crate) struct JsonRows {
    text: Vec<u8>,
    lengths: Vec<usize>,
}

impl JsonRows {
    pub(crate) fn push(&mut self, row: &Row) {
        let start = self.text.len();
        row.write_json(&mut self.text);
        self.text.pop_if(|last| *last == b'\n');
        self.lengths.push(self.text.len() - start);
    }

    pub(crate) fn finish(self) -> Result<ArrayRef> {
        Ok(Arc::new(LargeStringArray::try_new(
            OffsetBuffer::from_lengths(self.lengths),
            self.text.into(),
            None,
        )?))
    }
}
