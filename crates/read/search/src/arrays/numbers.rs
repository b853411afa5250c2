//! The values of an array that are numbers.

use arrow::array::{Array, AsArray, BooleanBufferBuilder, Float64Array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Float64Type, Int32Type, Int64Type, TimestampMillisecondType};
use silt_query::Number;

use super::Texts;
use crate::Result;

const SIGN_BIT: u64 = 1 << 63;

/// Calls `visit` for each row whose value is a number, with what `convert` makes of that number. A time is
/// its epoch milliseconds. For a dictionary, `convert` is called once for each entry.
pub(crate) fn for_each_number<T: Copy>(
    array: &dyn Array,
    convert: impl Fn(Number) -> T,
    mut visit: impl FnMut(usize, T),
) -> Result<()> {
    let whole = |number: i64| convert(Number::Whole(number.into()));
    match array.data_type() {
        DataType::Int32 => {
            let values = array.as_primitive::<Int32Type>().values();
            for_each_present(array, |row| visit(row, whole(values[row].into())));
        }
        DataType::Int64 => {
            let values = array.as_primitive::<Int64Type>().values();
            for_each_present(array, |row| visit(row, whole(values[row])));
        }
        DataType::Timestamp(..) => {
            let values = array.as_primitive::<TimestampMillisecondType>().values();
            for_each_present(array, |row| visit(row, whole(values[row])));
        }
        DataType::Float64 => {
            let values = array.as_primitive::<Float64Type>().values();
            for_each_present(array, |row| visit(row, convert(Number::Fraction(values[row]))));
        }
        DataType::Utf8 => {
            let values = array.as_string::<i32>();
            for_each_present(array, |row| {
                if let Some(number) = Number::parse(values.value(row)) {
                    visit(row, convert(number));
                }
            });
        }
        _ => {
            let Texts { entries, keys } = Texts::of(array)?;
            let converted: Vec<Option<T>> =
                entries.iter().map(|text| Number::parse(text?).map(&convert)).collect();
            let numbers = keys.values();
            for_each_present(&keys, |row| {
                if let Some(value) = converted[numbers[row] as usize] {
                    visit(row, value);
                }
            });
        }
    }
    Ok(())
}

#[inline]
fn for_each_present(array: &dyn Array, visit: impl FnMut(usize)) {
    match array.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => nulls.valid_indices().for_each(visit),
        None => (0..array.len()).for_each(visit),
    }
}

/// The numbers of `array`, with a null for every other value.
pub(crate) fn floats(array: &dyn Array) -> Result<Float64Array> {
    let mut values = vec![0.0; array.len()];
    let mut present = BooleanBufferBuilder::new(array.len());
    present.append_n(array.len(), false);
    for_each_number(array, Number::as_float, |row, number| {
        values[row] = number;
        present.set_bit(row, true);
    })?;
    Ok(Float64Array::new(values.into(), Some(NullBuffer::new(present.finish()))))
}

/// An unsigned number that orders as `number` does.
pub(crate) fn ordered_bits(number: f64) -> u64 {
    // Adding zero turns -0 into 0.
    let bits = (number + 0.0).to_bits();
    if bits & SIGN_BIT == 0 { bits | SIGN_BIT } else { !bits }
}

/// The same for a whole number.
pub(crate) fn ordered_whole(number: i64) -> u64 {
    number.cast_unsigned() ^ SIGN_BIT
}

/// A number in a form that orders exactly, both as itself and as bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NumberKey {
    /// The nearest float, as [`ordered_bits`].
    nearest: u64,
    /// How far a whole number is from that, as [`ordered_whole`]. Ids have more digits than a float.
    remainder: u64,
}

impl NumberKey {
    /// Below this, a float holds every whole number.
    const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

    pub(crate) fn of(number: Number) -> Self {
        let nearest = number.as_float();
        let remainder = match number {
            Number::Whole(whole) if nearest.abs() >= Self::EXACT_BELOW => {
                i64::try_from(whole - nearest as i128).unwrap_or_default()
            }
            _ => 0,
        };
        Self { nearest: ordered_bits(nearest), remainder: ordered_whole(remainder) }
    }

    pub(crate) fn number(self) -> Number {
        let bits = if self.nearest & SIGN_BIT == 0 { !self.nearest } else { self.nearest ^ SIGN_BIT };
        let nearest = f64::from_bits(bits);
        if nearest.fract() != 0.0 || nearest.abs() >= i128::MAX as f64 {
            return Number::Fraction(nearest);
        }
        Number::Whole(nearest as i128 + i128::from((self.remainder ^ SIGN_BIT).cast_signed()))
    }

    pub(crate) fn to_bytes(self) -> [u8; 16] {
        (u128::from(self.nearest) << u64::BITS | u128::from(self.remainder)).to_be_bytes()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let both = u128::from_be_bytes(bytes.try_into().ok()?);
        Some(Self { nearest: (both >> u64::BITS) as u64, remainder: both as u64 })
    }
}
