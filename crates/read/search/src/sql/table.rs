//! A source as a table of DataFusion's.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr as SqlExpr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use silt_config::ColumnType;
use silt_parquet::{DAY_MILLIS, data_type};
use silt_query::Expr;
use silt_row::FixedColumn;

use super::{BATCH_ROWS, pushdown};
use crate::arrays::{Texts, as_text, column};
use crate::reader::Reader;
use crate::scan::{Job, Meanings, Output, Period};
use crate::snapshot::SourceSnapshot;
use crate::{Order, Result};

pub(super) const DAY_COLUMN: &str = "dt";

/// Which of a source's two tables this is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// `<source>`, with a column for each field.
    Columns,
    /// `<source>_raw`, with the objects of `raw/` as they are, by their hour of arrival.
    Raw,
}

/// Where one column's values come from.
#[derive(Clone)]
enum Content {
    Scanned(Output),
    /// The date of `ts`, as text.
    Day,
    /// `ts` as text.
    TimeAsText,
    /// A part of the arrival hour, which is spelled `2026-01-02/03`.
    Arrival(usize),
}

impl Content {
    fn output(&self) -> Option<Output> {
        match self {
            Self::Scanned(output) => Some(output.clone()),
            Self::Day => Some(Output::Bin(DAY_MILLIS)),
            Self::TimeAsText => Some(Output::Fixed(FixedColumn::Ts)),
            Self::Arrival(_) => None,
        }
    }

    fn values(&self, batch: &RecordBatch, hour: &str) -> Result<ArrayRef> {
        let scanned = self.output().map(|output| column(batch, &output.id()));
        Ok(match (self, scanned) {
            (Self::Day, Some(days)) => Texts::of(days)?.map(|time| time.split('T').next().map(Into::into))?,
            (Self::TimeAsText, Some(times)) => Arc::new(as_text(times)?),
            (Self::Arrival(part), _) => {
                Arc::new(StringArray::from(vec![hour.split('/').nth(*part); batch.num_rows()]))
            }
            (_, values) => values.expect("only the arrival has no output").clone(),
        })
    }
}

pub(super) fn attributes_type() -> DataType {
    let parts = vec![Field::new("key", DataType::Utf8, false), Field::new("value", DataType::Utf8, true)];
    DataType::Map(Arc::new(Field::new_struct("key_value", parts, false)), false)
}

#[derive(Clone)]
pub(super) struct SourceTable {
    reader: Reader,
    source: Arc<SourceSnapshot>,
    layout: Layout,
    schema: SchemaRef,
    contents: Vec<Content>,
    /// What the statement's conditions have let the scan leave out.
    filter: Expr,
    period: Period,
}

impl SourceTable {
    pub(super) fn new(reader: Reader, source: Arc<SourceSnapshot>, layout: Layout) -> Self {
        let mut columns: Vec<(&str, DataType, Content)> = Vec::new();
        for fixed in FixedColumn::ALL {
            let stored = Content::Scanned(Output::Fixed(fixed));
            columns.push(match (fixed, layout) {
                (FixedColumn::Ts, Layout::Raw) => (fixed.name(), DataType::Utf8, Content::TimeAsText),
                (FixedColumn::Ts, _) => (fixed.name(), data_type(ColumnType::Timestamp), stored),
                (FixedColumn::TsNs, _) => (fixed.name(), DataType::Int32, stored),
                (FixedColumn::TsGuessed, _) => (fixed.name(), DataType::Boolean, stored),
                (FixedColumn::Seq, _) => (fixed.name(), DataType::Int64, stored),
                (FixedColumn::Attrs, Layout::Raw) => ("fields", attributes_type(), stored),
                (FixedColumn::Attrs, _) => (fixed.name(), attributes_type(), stored),
                _ => (fixed.name(), DataType::Utf8, stored),
            });
        }
        for column in &source.columns.columns {
            columns.push((
                &column.name,
                data_type(column.kind),
                Content::Scanned(Output::Stored(column.clone())),
            ));
        }
        match layout {
            Layout::Columns => columns.push((DAY_COLUMN, DataType::Utf8, Content::Day)),
            Layout::Raw => {
                columns.push(("arrival_date", DataType::Utf8, Content::Arrival(0)));
                columns.push(("arrival_hour", DataType::Utf8, Content::Arrival(1)));
            }
        }
        let described = columns
            .into_iter()
            .map(|(name, data_type, content)| (Field::new(name, data_type, true), content));
        let (fields, contents): (Vec<Field>, Vec<Content>) = described.unzip();
        let period = Period { times: 0..=i64::MAX, shift_millis: 0 };
        let schema = Arc::new(Schema::new(fields));
        Self { reader, source, layout, schema, contents, filter: Expr::All(Vec::new()), period }
    }

    /// The rows of `source`, which arrived in `hour` if this is the raw table.
    fn batches(&self, source: Arc<SourceSnapshot>, hour: String) -> BoxStream<'static, Result<RecordBatch>> {
        let mut early: Vec<Output> = self.contents.iter().filter_map(Content::output).collect();
        early.sort_by_key(Output::id);
        early.dedup_by_key(|output| output.id());
        let job = Job {
            filter: self.filter.clone(),
            early,
            stages: Vec::new(),
            late: Vec::new(),
            newest: None,
            accepts_weights: false,
        };
        let reader = Reader { sources: vec![(source, Meanings::default())], ..self.reader.clone() };
        let results = reader.scan(&Arc::new(job), &self.period, Order::NewestFirst, None);
        let slices = |batch: RecordBatch| {
            let rows = batch.num_rows();
            (0..rows)
                .step_by(BATCH_ROWS)
                .map(move |start| Result::Ok(batch.slice(start, BATCH_ROWS.min(rows - start))))
        };
        let table = self.clone();
        let batches =
            results.map_ok(move |(_, scanned)| stream::iter(scanned.batches.into_iter().flat_map(slices)));
        batches.try_flatten().map(move |batch| table.laid_out(&batch?, &hour)).boxed()
    }

    fn laid_out(&self, batch: &RecordBatch, hour: &str) -> Result<RecordBatch> {
        let mut columns = Vec::new();
        for (content, field) in self.contents.iter().zip(self.schema.fields()) {
            columns.push(cast(&content.values(batch, hour)?, field.data_type())?);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)?)
    }
}

impl fmt::Debug for SourceTable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.source.name.fmt(f)
    }
}

#[async_trait]
impl TableProvider for SourceTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        conditions: &[&SqlExpr],
    ) -> datafusion::common::Result<Vec<TableProviderFilterPushDown>> {
        Ok(vec![TableProviderFilterPushDown::Inexact; conditions.len()])
    }

    async fn scan(
        &self,
        _: &dyn Session,
        projection: Option<&[usize]>,
        conditions: &[SqlExpr],
        limit: Option<usize>,
    ) -> datafusion::common::Result<Arc<dyn ExecutionPlan>> {
        let mut part = self.clone();
        if let Some(places) = projection {
            part.schema = Arc::new(self.schema.project(places)?);
            part.contents = places.iter().map(|place| self.contents[*place].clone()).collect();
        }
        let filters =
            conditions.iter().filter_map(|condition| pushdown::filter_of(condition, &self.source.columns));
        part.filter = Expr::All(filters.collect());
        if let Some(all) = conditions.iter().cloned().reduce(SqlExpr::and) {
            part.period.times = pushdown::times_of(&all);
        }
        Ok(Arc::new(StreamingTableExec::try_new(
            part.schema.clone(),
            vec![Arc::new(part)],
            None,
            [],
            false,
            limit,
        )?))
    }
}

impl PartitionStream for SourceTable {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let batches = match self.layout {
            Layout::Columns => self.batches(self.source.clone(), String::new()),
            Layout::Raw => {
                let hours = self.source.pending.chunk_by(|a, b| a.hour() == b.hour());
                let each = hours.map(|objects| {
                    self.batches(
                        Arc::new(self.source.with_only(objects.to_vec())),
                        objects[0].hour().to_owned(),
                    )
                });
                stream::iter(each.collect::<Vec<_>>()).flatten().boxed()
            }
        };
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), batches.err_into()))
    }
}
