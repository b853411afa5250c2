//! `distinct(a)`: how many different values there are, exactly.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, LargeBinaryArray, RecordBatch};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::AggregateUDF;
use foldhash::HashSet;
use silt_query as query;
use xxhash_rust::xxh3::xxh3_128;

use super::merger::{State, merger};
use super::{Aggregate, input_of};
use crate::Result;
use crate::arrays::{Groups, Texts, column};
use crate::plan::{Column, Kind, Planner};

/// A value is known by a hash of this size. Among a billion values, the chance that any two share one is 10^-21.
const HASH_BYTES: usize = size_of::<u128>();

struct Distinct(Column);

pub(super) fn plan(planner: &mut Planner, call: &query::Aggregate) -> Result<Box<dyn Aggregate>> {
    Ok(Box::new(Distinct(input_of(planner, call)?)))
}

impl Aggregate for Distinct {
    fn partial(&self, batch: &RecordBatch, groups: &Groups) -> Result<Vec<ArrayRef>> {
        let texts = Texts::of(column(batch, &self.0.id))?;
        let mut states = vec![Vec::new(); groups.len()];
        for row in groups.split(&texts.keys, texts.entries.len()).first_rows {
            if let Some(value) = texts.value(row as usize) {
                states[groups.of_row[row as usize] as usize].extend(xxh3_128(value.as_bytes()).to_le_bytes());
            }
        }
        Ok(vec![Arc::new(LargeBinaryArray::from_iter_values(states))])
    }

    fn mergers(&self) -> Vec<Arc<AggregateUDF>> {
        vec![merger::<Values>("distinct")]
    }

    fn finish(&self, merged: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(merged[0].clone())
    }

    fn kind(&self) -> Kind {
        Kind::Integer
    }

    fn state_name(&self) -> String {
        format!("values of {}", self.0.id)
    }

    fn accepts_weights(&self) -> bool {
        true
    }
}

#[derive(Debug, Default)]
struct Values(HashSet<u128>);

impl State for Values {
    fn merge(&mut self, other: &[u8]) {
        for hash in other.as_chunks::<HASH_BYTES>().0 {
            self.0.insert(u128::from_le_bytes(*hash));
        }
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|hash| hash.to_le_bytes()).collect()
    }

    fn result(&self) -> ScalarValue {
        ScalarValue::Int64(Some(self.0.len() as i64))
    }

    fn size(&self) -> usize {
        self.0.capacity() * (HASH_BYTES + 1)
    }
}
