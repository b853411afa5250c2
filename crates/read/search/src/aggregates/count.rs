//! `count()` and `count(a)`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, RecordBatch};
use arrow::datatypes::Int64Type;
use datafusion::functions_aggregate::sum::sum_udaf;
use datafusion::logical_expr::AggregateUDF;
use silt_query as query;

use super::Aggregate;
use crate::Result;
use crate::arrays::{Groups, column};
use crate::plan::{Column, Kind, Planner};
use crate::scan::WEIGHT;

pub(crate) struct Count {
    /// Only the rows that have a value here count.
    of: Option<Column>,
}

impl Count {
    pub(crate) fn of_rows() -> Self {
        Self { of: None }
    }
}

pub(super) fn plan(planner: &mut Planner, call: &query::Aggregate) -> Result<Box<dyn Aggregate>> {
    Ok(Box::new(Count { of: call.field.as_ref().map(|field| planner.column(field)).transpose()? }))
}

impl Aggregate for Count {
    fn partial(&self, batch: &RecordBatch, groups: &Groups) -> Result<Vec<ArrayRef>> {
        let nulls = self.of.as_ref().and_then(|of| column(batch, &of.id).nulls());
        let weights =
            batch.column_by_name(WEIGHT).map(|weights| weights.as_primitive::<Int64Type>().values());
        let mut counts = vec![0; groups.len()];
        match (nulls, weights) {
            (None, None) if groups.len() == 1 => counts[0] = batch.num_rows() as i64,
            (None, None) => {
                for group in &groups.of_row {
                    counts[*group as usize] += 1;
                }
            }
            _ => {
                for (row, group) in groups.of_row.iter().enumerate() {
                    if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
                        counts[*group as usize] += weights.map_or(1, |weights| weights[row]);
                    }
                }
            }
        }
        Ok(vec![Arc::new(Int64Array::from(counts))])
    }

    fn mergers(&self) -> Vec<Arc<AggregateUDF>> {
        vec![sum_udaf()]
    }

    fn finish(&self, merged: &[ArrayRef]) -> Result<ArrayRef> {
        let counts = merged[0].as_primitive::<Int64Type>().iter().map(Option::unwrap_or_default);
        Ok(Arc::new(Int64Array::from_iter_values(counts)))
    }

    fn kind(&self) -> Kind {
        Kind::Integer
    }

    fn state_name(&self) -> String {
        format!("count of {:?}", self.of.as_ref().map(|of| &of.id))
    }

    fn accepts_weights(&self) -> bool {
        true
    }
}
