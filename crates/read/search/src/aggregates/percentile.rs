//! `p50(a)`, `p99.9(a)` and so on, within 1%.
//!
//! Numbers are counted in buckets, each of which spans under 0.8% of its values. A bucket also keeps its largest
//! number, so a result is always one that was logged, and is exact where its bucket holds no other.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array, LargeBinaryArray, RecordBatch};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::AggregateUDF;
use foldhash::HashMap;
use silt_query::{self as query, Number};

use super::merger::{State, merger};
use super::{Aggregate, numbers_of};
use crate::Result;
use crate::arrays::{Groups, column, for_each_number, ordered_bits};
use crate::plan::{Column, Kind, Planner};

/// Numbers share a bucket if their floats agree in sign, in exponent, and in this many leading bits of the rest.
const FRACTION_BITS: u32 = 7;
/// Up to this many slots for each row, a slot for every bucket of every group is quicker than a hash table.
const MAX_SLOTS_PER_ROW: usize = 4;

struct Percentile {
    of: Column,
    percent: f64,
}

/// The percentage in a name such as `p99.9`.
pub(super) fn percent_in(name: &str) -> Option<f64> {
    let digits = name.strip_prefix('p').filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit()))?;
    digits.parse().ok().filter(|percent| (0.0..=100.0).contains(percent))
}

pub(super) fn plan(
    planner: &mut Planner,
    call: &query::Aggregate,
    percent: f64,
) -> Result<Box<dyn Aggregate>> {
    Ok(Box::new(Percentile { of: numbers_of(planner, call)?, percent }))
}

fn bucket_of(number: f64) -> u32 {
    (ordered_bits(number) >> (f64::MANTISSA_DIGITS - 1 - FRACTION_BITS)) as u32
}

#[derive(Clone, Copy, Debug, Default)]
struct Bucket {
    largest: f64,
    count: u64,
}

impl Bucket {
    const BYTES: usize = 16;

    #[inline]
    fn add(&mut self, other: Self) {
        if self.count == 0 || other.largest > self.largest {
            self.largest = other.largest;
        }
        self.count += other.count;
    }

    fn write(&self, state: &mut Vec<u8>) {
        state.extend([self.largest.to_le_bytes(), self.count.to_le_bytes()].as_flattened());
    }

    fn all_in(state: &[u8]) -> impl Iterator<Item = Self> {
        let pairs = state.as_chunks::<{ Self::BYTES / 2 }>().0.as_chunks::<2>().0.iter();
        pairs.map(|[largest, count]| Self {
            largest: f64::from_le_bytes(*largest),
            count: u64::from_le_bytes(*count),
        })
    }
}

impl Aggregate for Percentile {
    fn partial(&self, batch: &RecordBatch, groups: &Groups) -> Result<Vec<ArrayRef>> {
        let mut numbers: Vec<(u32, u32, f64)> = Vec::with_capacity(batch.num_rows());
        let mut lowest = u32::MAX;
        let mut highest = 0;
        let with_bucket = |number: Number| (bucket_of(number.as_float()), number.as_float());
        for_each_number(column(batch, &self.of.id), with_bucket, |row, (bucket, number)| {
            // Zero is common, and its bucket is far from all others. It takes the slot below the lowest.
            if number != 0.0 {
                lowest = lowest.min(bucket);
                highest = highest.max(bucket);
            }
            numbers.push((groups.of_row[row], bucket, number));
        })?;

        let mut states = vec![Vec::new(); groups.len()];
        let width = highest.saturating_sub(lowest) as usize + 2;
        if groups.len() * width <= MAX_SLOTS_PER_ROW * numbers.len() {
            let mut slots = vec![Bucket::default(); groups.len() * width];
            for (group, bucket, number) in numbers {
                let slot = if number == 0.0 { 0 } else { (bucket - lowest) as usize + 1 };
                slots[group as usize * width + slot].add(Bucket { largest: number, count: 1 });
            }
            for (state, buckets) in states.iter_mut().zip(slots.chunks(width)) {
                for bucket in buckets.iter().filter(|bucket| bucket.count > 0) {
                    bucket.write(state);
                }
            }
        } else {
            // So many buckets would mostly hold one number each.
            for (group, _, number) in numbers {
                Bucket { largest: number, count: 1 }.write(&mut states[group as usize]);
            }
        }
        Ok(vec![Arc::new(LargeBinaryArray::from_iter_values(states))])
    }

    fn mergers(&self) -> Vec<Arc<AggregateUDF>> {
        vec![merger::<Buckets>("percentile")]
    }

    fn finish(&self, merged: &[ArrayRef]) -> Result<ArrayRef> {
        let percentile = |state: &[u8]| {
            let total: u64 = Bucket::all_in(state).map(|bucket| bucket.count).sum();
            // The smallest number that at least this share of the numbers do not exceed.
            let rank = (total as f64 * self.percent / 100.0 - 1e-9).ceil() as u64;
            let mut passed = 0;
            let reached = Bucket::all_in(state).find(|bucket| {
                passed += bucket.count;
                passed >= rank
            });
            reached.map(|bucket| bucket.largest)
        };
        Ok(Arc::new(
            merged[0].as_binary::<i64>().iter().map(|state| percentile(state?)).collect::<Float64Array>(),
        ))
    }

    fn kind(&self) -> Kind {
        Kind::Float
    }

    fn state_name(&self) -> String {
        format!("buckets of {}", self.of.id)
    }
}

#[derive(Debug, Default)]
struct Buckets(HashMap<u32, Bucket>);

impl State for Buckets {
    fn merge(&mut self, other: &[u8]) {
        for bucket in Bucket::all_in(other) {
            self.0.entry(bucket_of(bucket.largest)).or_default().add(bucket);
        }
    }

    /// In order, from the smallest numbers.
    fn to_bytes(&self) -> Vec<u8> {
        let mut state = Vec::with_capacity(self.0.len() * Bucket::BYTES);
        for bucket in BTreeMap::from_iter(&self.0).values() {
            bucket.write(&mut state);
        }
        state
    }

    fn result(&self) -> ScalarValue {
        ScalarValue::LargeBinary(Some(self.to_bytes()))
    }

    fn size(&self) -> usize {
        self.0.capacity() * (size_of::<(u32, Bucket)>() + 1)
    }
}
