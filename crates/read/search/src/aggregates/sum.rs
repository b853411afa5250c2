//! `sum(a)` and `avg(a)`.
//!
//! Numbers are added as whole billionths, so that `0.1 + 0.2` is `0.3` in any order and ids keep their digits.
//! Only a number with more decimals than that, or with more than 20 digits, is added as a float.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, Decimal256Array, Float64Array, Int64Array, RecordBatch, StringArray,
};
use arrow::datatypes::{Decimal256Type, Float64Type, Int64Type, i256};
use datafusion::functions_aggregate::sum::sum_udaf;
use datafusion::logical_expr::AggregateUDF;
use silt_query::{self as query, Number};

use super::{Aggregate, numbers_of};
use crate::Result;
use crate::arrays::{Groups, column, for_each_number};
use crate::plan::{Column, Kind, Planner};

const DECIMALS: usize = 9;
const BILLION: i64 = 10_i64.pow(DECIMALS as u32);
/// Below this, a batch's billionths fit 128 bits with room to spare.
const MAX_EXACT: i128 = 10_i128.pow(20);
/// Below this, a float has the digits for all nine decimals.
const MAX_QUICK: f64 = 1e6;

struct Sum {
    of: Column,
    result: Outcome,
}

enum Outcome {
    Total,
    Average,
}

pub(super) fn plan_sum(planner: &mut Planner, call: &query::Aggregate) -> Result<Box<dyn Aggregate>> {
    Ok(Box::new(Sum { of: numbers_of(planner, call)?, result: Outcome::Total }))
}

pub(super) fn plan_average(planner: &mut Planner, call: &query::Aggregate) -> Result<Box<dyn Aggregate>> {
    Ok(Box::new(Sum { of: numbers_of(planner, call)?, result: Outcome::Average }))
}

#[derive(Clone, Copy, Default)]
struct Amount {
    billionths: i128,
    inexact: f64,
}

impl Amount {
    #[inline]
    fn of(number: Number) -> Self {
        let billionths = match number {
            Number::Whole(whole) => {
                (whole.unsigned_abs() < MAX_EXACT as u128).then(|| whole * i128::from(BILLION))
            }
            Number::Fraction(fraction) if fraction.abs() < MAX_QUICK => {
                let nearest = (fraction * BILLION as f64 + 0.5_f64.copysign(fraction)) as i64;
                (nearest as f64 / BILLION as f64 == fraction).then_some(nearest.into())
            }
            Number::Fraction(fraction) => billionths_as_printed(fraction),
        };
        match billionths {
            Some(billionths) => Self { billionths, inexact: 0.0 },
            None => Self { billionths: 0, inexact: number.as_float() },
        }
    }
}

/// A float prints as the shortest decimal that it is nearest to, which is what the log had.
fn billionths_as_printed(number: f64) -> Option<i128> {
    let text = (number.abs() < MAX_EXACT as f64).then(|| number.to_string())?;
    let (whole, decimals) = text.split_once('.').unwrap_or((&text, ""));
    (decimals.len() <= DECIMALS).then(|| format!("{whole}{decimals:0<DECIMALS$}").parse().ok())?
}

/// `billionths` as a decimal with no needless zeros.
fn decimal(billionths: i256) -> String {
    let sign = if billionths.is_negative() { "-" } else { "" };
    let digits = format!("{:0>width$}", billionths.wrapping_abs().to_string(), width = DECIMALS + 1);
    let (whole, decimals) = digits.split_at(digits.len() - DECIMALS);
    format!("{sign}{whole}.{decimals}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

impl Aggregate for Sum {
    fn partial(&self, batch: &RecordBatch, groups: &Groups) -> Result<Vec<ArrayRef>> {
        let mut totals = vec![(Amount::default(), 0); groups.len()];
        for_each_number(column(batch, &self.of.id), Amount::of, |row, amount| {
            let (total, count) = &mut totals[groups.of_row[row] as usize];
            total.billionths += amount.billionths;
            total.inexact += amount.inexact;
            *count += 1;
        })?;
        let exact = Decimal256Array::from_iter_values(
            totals.iter().map(|(total, _)| i256::from_i128(total.billionths)),
        );
        let inexact = Float64Array::from_iter_values(totals.iter().map(|(total, _)| total.inexact));
        let counts = Int64Array::from_iter_values(totals.iter().map(|(_, count)| *count));
        Ok(vec![Arc::new(exact), Arc::new(inexact), Arc::new(counts)])
    }

    fn mergers(&self) -> Vec<Arc<AggregateUDF>> {
        vec![sum_udaf(); 3]
    }

    fn finish(&self, merged: &[ArrayRef]) -> Result<ArrayRef> {
        let exact = merged[0].as_primitive::<Decimal256Type>();
        let inexact = merged[1].as_primitive::<Float64Type>();
        let counts = merged[2].as_primitive::<Int64Type>();
        let as_float = |row| {
            Some(decimal(exact.value(row)).parse::<f64>().ok()? + inexact.value(row))
                .filter(|total| total.is_finite())
        };
        let rows =
            (0..counts.len()).map(|row| (counts.is_valid(row) && counts.value(row) > 0).then_some(row));
        Ok(match self.result {
            Outcome::Total => {
                let total = |row| {
                    if inexact.value(row) == 0.0 {
                        Some(decimal(exact.value(row)))
                    } else {
                        Some(as_float(row)?.to_string())
                    }
                };
                Arc::new(rows.map(|row| total(row?)).collect::<StringArray>())
            }
            Outcome::Average => Arc::new(
                rows.map(|row| Some(as_float(row?)? / counts.value(row?) as f64)).collect::<Float64Array>(),
            ),
        })
    }

    fn kind(&self) -> Kind {
        match self.result {
            Outcome::Total => Kind::Decimal,
            Outcome::Average => Kind::Float,
        }
    }

    fn state_name(&self) -> String {
        format!("sum of {}", self.of.id)
    }
}
