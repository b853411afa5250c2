//! `first(a)` and `last(a)`: the value in the earliest or the latest row that has one.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type, TimeUnit};
use datafusion::logical_expr::AggregateUDF;
use silt_query::{self as query, Direction, FieldName};
use silt_row::FixedColumn;

use super::extreme::{first_in, keep_first};
use super::{Aggregate, input_of};
use crate::Result;
use crate::arrays::{Groups, Texts, column, ordered_whole};
use crate::order::TimeKeys;
use crate::plan::{Column, Kind, Planner, Rows};
use crate::scan::Output;

/// A row's time and its `seq`, each as [`ordered_whole`].
type Place = [u64; TimeKeys::COLUMNS.len()];

/// Its state is the row's [`Place`] and then its value, so that states sort as their rows do.
struct ByTime {
    of: Column,
    /// The columns that make up a [`Place`], or the first of them.
    places: Vec<Column>,
    direction: Direction,
}

pub(super) fn plan_first(planner: &mut Planner, call: &query::Aggregate) -> Result<Box<dyn Aggregate>> {
    plan(planner, call, Direction::Ascending)
}

pub(super) fn plan_last(planner: &mut Planner, call: &query::Aggregate) -> Result<Box<dyn Aggregate>> {
    plan(planner, call, Direction::Descending)
}

fn plan(planner: &mut Planner, call: &query::Aggregate, direction: Direction) -> Result<Box<dyn Aggregate>> {
    let of = input_of(planner, call)?;
    let places = if planner.rows == Rows::Groups {
        vec![planner.column(&FieldName { value: FixedColumn::Ts.name().into(), at: call.function.at })?]
    } else {
        TimeKeys::COLUMNS.map(|column| planner.scanned(Output::Fixed(column), Kind::Integer)).into()
    };
    Ok(Box::new(ByTime { of, places, direction }))
}

impl Aggregate for ByTime {
    fn partial(&self, batch: &RecordBatch, groups: &Groups) -> Result<Vec<ArrayRef>> {
        let texts = Texts::of(column(batch, &self.of.id))?;
        let mut parts = Vec::new();
        for part in &self.places {
            parts.push(cast(column(batch, &part.id), &DataType::Int64)?.as_primitive::<Int64Type>().clone());
        }
        let mut best: Vec<Option<(Place, &str)>> = vec![None; groups.len()];
        for (row, group) in groups.of_row.iter().enumerate() {
            if let Some(value) = texts.value(row) {
                let part = |index: usize| {
                    parts.get(index).filter(|part| part.is_valid(row)).map_or(0, |part| part.value(row))
                };
                let place = std::array::from_fn(|index| ordered_whole(part(index)));
                keep_first(&mut best[*group as usize], (place, value), self.direction);
            }
        }
        let state = |(place, value): (Place, &str)| {
            [place.map(u64::to_be_bytes).as_flattened(), value.as_bytes()].concat()
        };
        Ok(vec![Arc::new(best.into_iter().map(|best| best.map(state)).collect::<BinaryArray>())])
    }

    fn mergers(&self) -> Vec<Arc<AggregateUDF>> {
        vec![first_in(self.direction)]
    }

    fn finish(&self, merged: &[ArrayRef]) -> Result<ArrayRef> {
        let states = merged[0].as_binary::<i32>().iter();
        let values: StringArray =
            states.map(|state| std::str::from_utf8(state?.get(size_of::<Place>()..)?).ok()).collect();
        Ok(match self.kind() {
            Kind::Time => cast(&values, &DataType::Timestamp(TimeUnit::Millisecond, None))?,
            Kind::Boolean => cast(&values, &DataType::Boolean)?,
            _ => Arc::new(values),
        })
    }

    fn kind(&self) -> Kind {
        if self.of.kind.is_number() { Kind::Decimal } else { self.of.kind }
    }

    fn state_name(&self) -> String {
        format!("{:?} by time of {}", self.direction, self.of.id)
    }
}
