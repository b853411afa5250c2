//! The `example` of `patterns`: the value that sorts first, so that it is the same in every run.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, StringArray};
use datafusion::functions_aggregate::min_max::min_udaf;
use datafusion::logical_expr::AggregateUDF;

use super::Aggregate;
use crate::Result;
use crate::arrays::{Groups, Texts, column};
use crate::plan::{Column, Kind};

pub(crate) struct Example(Column);

impl Example {
    pub(crate) fn of(column: Column) -> Self {
        Self(column)
    }
}

impl Aggregate for Example {
    fn partial(&self, batch: &RecordBatch, groups: &Groups) -> Result<Vec<ArrayRef>> {
        let texts = Texts::of(column(batch, &self.0.id))?;
        let mut least: Vec<Option<&str>> = vec![None; groups.len()];
        for row in groups.split(&texts.keys, texts.entries.len()).first_rows {
            let so_far = &mut least[groups.of_row[row as usize] as usize];
            *so_far = so_far.iter().copied().chain(texts.value(row as usize)).min();
        }
        Ok(vec![Arc::new(StringArray::from(least))])
    }

    fn mergers(&self) -> Vec<Arc<AggregateUDF>> {
        vec![min_udaf()]
    }

    fn finish(&self, merged: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(merged[0].clone())
    }

    fn kind(&self) -> Kind {
        Kind::Text
    }

    fn state_name(&self) -> String {
        format!("example of {}", self.0.id)
    }

    fn accepts_weights(&self) -> bool {
        true
    }

    fn spans_periods(&self) -> bool {
        true
    }
}
