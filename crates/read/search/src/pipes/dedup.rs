//! `dedup`: the first row for each combination of some fields' values.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::row::{RowConverter, SortField};
use foldhash::HashSet;
use futures::StreamExt;
use silt_query::FieldName;

use crate::Result;
use crate::arrays::{Groups, column, keep_rows};
use crate::plan::{Batches, Planner, Resources, SortBy, leading_ranks};

/// What the set takes for each value, beyond the value's own bytes.
const BYTES_PER_ENTRY: usize = 48;

pub(super) fn plan(planner: &mut Planner, fields: &[FieldName]) -> Result<()> {
    let keys: Vec<String> = fields.iter().map(|name| Ok(planner.column(name)?.id)).collect::<Result<_>>()?;
    if let Some(leading) = planner.leading_key() {
        let keys = keys.clone();
        planner.each_batch(move |batch| drop_sure_repeats(&batch, &keys, &leading));
    }
    planner.apply_order(None);
    planner.all_rows(move |batches, resources| keep_first(batches, keys.clone(), resources));
    Ok(())
}

/// Drops the rows that another in their batch is sure to come before, so that far fewer are read and sorted.
fn drop_sure_repeats(batch: &RecordBatch, keys: &[String], leading: &SortBy) -> Result<RecordBatch> {
    let groups = Groups::by(batch.num_rows(), keys.iter().map(|id| column(batch, id)))?;
    let ranks = leading_ranks(batch, leading)?;
    let mut first = vec![u64::MAX; groups.len()];
    for (group, rank) in groups.of_row.iter().zip(&ranks) {
        first[*group as usize] = first[*group as usize].min(*rank);
    }
    keep_rows(
        batch,
        BooleanBuffer::collect_bool(ranks.len(), |row| ranks[row] == first[groups.of_row[row] as usize]),
    )
}

fn keep_first(batches: Batches, keys: Vec<String>, resources: &Resources) -> Result<Batches> {
    let mut types = Vec::new();
    for id in &keys {
        types.push(SortField::new(batches.schema.field_with_name(id)?.data_type().clone()));
    }
    let converter = RowConverter::new(types)?;
    let memory = resources.reservation("dedup");
    let mut seen: HashSet<Box<[u8]>> = HashSet::default();
    let stream = batches.stream.map(move |batch| {
        let batch = batch?;
        let columns: Vec<ArrayRef> = keys.iter().map(|id| column(&batch, id).clone()).collect();
        let rows = converter.convert_columns(&columns)?;
        let mut new_bytes = 0;
        let is_first = BooleanBuffer::collect_bool(rows.num_rows(), |row| {
            let key = rows.row(row).data();
            let is_new = !seen.contains(key);
            if is_new {
                seen.insert(key.into());
                new_bytes += BYTES_PER_ENTRY + key.len();
            }
            is_new
        });
        memory.try_grow(new_bytes)?;
        keep_rows(&batch, is_first)
    });
    Ok(Batches { schema: batches.schema, stream: stream.boxed() })
}
