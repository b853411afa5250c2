//! `min(a)` and `max(a)`, of numbers or of times.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryArray, RecordBatch, StringArray, TimestampMillisecondArray};
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::logical_expr::AggregateUDF;
use silt_query::{self as query, Direction};

use super::{Aggregate, input_of};
use crate::Result;
use crate::arrays::{Groups, NumberKey, column, for_each_number};
use crate::plan::{Column, Kind, Planner};

struct Extreme {
    of: Column,
    /// The order in which the wanted value comes first.
    direction: Direction,
}

pub(super) fn plan_min(planner: &mut Planner, call: &query::Aggregate) -> Result<Box<dyn Aggregate>> {
    Ok(Box::new(Extreme { of: input_of(planner, call)?, direction: Direction::Ascending }))
}

pub(super) fn plan_max(planner: &mut Planner, call: &query::Aggregate) -> Result<Box<dyn Aggregate>> {
    Ok(Box::new(Extreme { of: input_of(planner, call)?, direction: Direction::Descending }))
}

/// The function that keeps the state which comes first in `direction`.
pub(super) fn first_in(direction: Direction) -> Arc<AggregateUDF> {
    match direction {
        Direction::Ascending => min_udaf(),
        Direction::Descending => max_udaf(),
    }
}

/// Replaces `best` if `candidate` comes before it in `direction`.
#[inline]
pub(super) fn keep_first<T: Ord>(best: &mut Option<T>, candidate: T, direction: Direction) {
    let is_better =
        |best: &T| if direction == Direction::Ascending { candidate < *best } else { candidate > *best };
    if best.as_ref().is_none_or(is_better) {
        *best = Some(candidate);
    }
}

impl Aggregate for Extreme {
    fn partial(&self, batch: &RecordBatch, groups: &Groups) -> Result<Vec<ArrayRef>> {
        let mut best: Vec<Option<NumberKey>> = vec![None; groups.len()];
        for_each_number(column(batch, &self.of.id), NumberKey::of, |row, key| {
            keep_first(&mut best[groups.of_row[row] as usize], key, self.direction);
        })?;
        Ok(vec![Arc::new(best.iter().map(|key| key.map(NumberKey::to_bytes)).collect::<BinaryArray>())])
    }

    fn mergers(&self) -> Vec<Arc<AggregateUDF>> {
        vec![first_in(self.direction)]
    }

    fn finish(&self, merged: &[ArrayRef]) -> Result<ArrayRef> {
        let numbers =
            merged[0].as_binary::<i32>().iter().map(|bytes| Some(NumberKey::from_bytes(bytes?)?.number()));
        Ok(if self.of.kind == Kind::Time {
            Arc::new(
                numbers.map(|millis| Some(millis?.as_float() as i64)).collect::<TimestampMillisecondArray>(),
            )
        } else {
            Arc::new(numbers.map(|number| Some(number?.to_string())).collect::<StringArray>())
        })
    }

    fn kind(&self) -> Kind {
        if self.of.kind == Kind::Time { Kind::Time } else { Kind::Decimal }
    }

    fn state_name(&self) -> String {
        format!("{:?} extreme of {}", self.direction, self.of.id)
    }

    fn accepts_weights(&self) -> bool {
        true
    }
}
