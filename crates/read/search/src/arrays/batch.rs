//! Batches whose columns are found by name.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow::buffer::BooleanBuffer;
use arrow::compute::filter_record_batch;
use arrow::datatypes::{Field, Schema};

use crate::Result;

/// A batch of `rows` rows, which may have no columns.
pub(crate) fn batch_of(
    rows: usize,
    columns: impl IntoIterator<Item = (String, ArrayRef)>,
) -> Result<RecordBatch> {
    let described = columns
        .into_iter()
        .map(|(name, values)| (Field::new(name, values.data_type().clone(), true), values));
    let (fields, arrays): (Vec<Field>, Vec<ArrayRef>) = described.unzip();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)?)
}

pub(crate) fn column<'a>(batch: &'a RecordBatch, name: &str) -> &'a ArrayRef {
    batch.column_by_name(name).expect("the plan makes each column before it is used")
}

/// `batch` with `more` columns after its own.
pub(crate) fn with_columns(
    batch: &RecordBatch,
    more: impl IntoIterator<Item = (String, ArrayRef)>,
) -> Result<RecordBatch> {
    let names = batch.schema_ref().fields().iter().map(|field| field.name().clone());
    batch_of(batch.num_rows(), names.zip(batch.columns().iter().cloned()).chain(more))
}

pub(crate) fn keep_rows(batch: &RecordBatch, kept: BooleanBuffer) -> Result<RecordBatch> {
    Ok(filter_record_batch(batch, &BooleanArray::new(kept, None))?)
}
