//! Between a field's text and the value in a typed column.

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int32Array, Int64Array, StringArray,
    TimestampMillisecondArray,
};
use arrow::datatypes::{DataType, Float64Type, Int32Type, Int64Type, TimeUnit, TimestampMillisecondType};
use jiff::Timestamp;
use silt_config::ColumnType;

/// With no zone, as Hive's and Athena's `timestamp` has none. The values are UTC.
pub(crate) const TIMESTAMP: DataType = DataType::Timestamp(TimeUnit::Millisecond, None);

/// How Arrow holds a column of this type.
pub fn data_type(kind: ColumnType) -> DataType {
    match kind {
        ColumnType::String => DataType::Utf8,
        ColumnType::Int => DataType::Int32,
        ColumnType::Bigint => DataType::Int64,
        ColumnType::Double => DataType::Float64,
        ColumnType::Boolean => DataType::Boolean,
        ColumnType::Timestamp => TIMESTAMP,
    }
}

fn int(text: &str) -> Option<i32> {
    text.parse().ok()
}

fn bigint(text: &str) -> Option<i64> {
    text.parse().ok()
}

fn double(text: &str) -> Option<f64> {
    // Past 2^53 a whole number, such as an id, would lose its last digits.
    let is_exact = |number: &f64| {
        number.abs() < 2f64.powi(53) || text.parse::<i128>().ok().is_none_or(|whole| whole == *number as i128)
    };
    text.parse().ok().filter(|number: &f64| number.is_finite() && is_exact(number))
}

fn boolean(text: &str) -> Option<bool> {
    let is = |word| text.eq_ignore_ascii_case(word);
    (is("true") || is("false")).then(|| is("true"))
}

fn timestamp(text: &str) -> Option<i64> {
    text.parse::<Timestamp>().ok().map(Timestamp::as_millisecond)
}

pub(crate) fn fits(kind: ColumnType, text: &str) -> bool {
    match kind {
        ColumnType::String => true,
        ColumnType::Int => int(text).is_some(),
        ColumnType::Bigint => bigint(text).is_some(),
        ColumnType::Double => double(text).is_some(),
        ColumnType::Boolean => boolean(text).is_some(),
        ColumnType::Timestamp => timestamp(text).is_some(),
    }
}

/// Whether `text` fits, and [`write_value`] gives it back letter for letter. `1.50` and `007` do not come back.
pub fn round_trips(kind: ColumnType, text: &str) -> bool {
    let is_plain_whole_number =
        || matches!(text.as_bytes(), [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]);
    match kind {
        ColumnType::String => true,
        ColumnType::Int | ColumnType::Bigint => fits(kind, text) && is_plain_whole_number(),
        ColumnType::Double => {
            is_short_decimal(text) || double(text).is_some_and(|number| number.to_string() == text)
        }
        ColumnType::Boolean => matches!(text, "true" | "false"),
        ColumnType::Timestamp => timestamp(text).is_some_and(|millis| time_at(millis).to_string() == text),
    }
}

/// A number with no needless zero, and with so few digits that a double keeps them all. Most are,
/// and this is many times quicker than printing them.
fn is_short_decimal(text: &str) -> bool {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "1"));
    text.len() <= f64::DIGITS as usize
        && matches!(whole.as_bytes(), [b'0'] | [b'1'..=b'9', ..])
        && matches!(fraction.as_bytes(), [.., b'1'..=b'9'])
        && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
}

fn time_at(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or_default()
}

/// `texts` as a column of type `kind`. What does not fit becomes NULL.
pub fn convert(kind: ColumnType, texts: StringArray) -> ArrayRef {
    fn each<T, A: FromIterator<Option<T>> + Array + 'static>(
        texts: &StringArray,
        parse: fn(&str) -> Option<T>,
    ) -> ArrayRef {
        Arc::new(texts.iter().map(|text| text.and_then(parse)).collect::<A>())
    }
    match kind {
        ColumnType::String => Arc::new(texts),
        ColumnType::Int => each::<_, Int32Array>(&texts, int),
        ColumnType::Bigint => each::<_, Int64Array>(&texts, bigint),
        ColumnType::Double => each::<_, Float64Array>(&texts, double),
        ColumnType::Boolean => each::<_, BooleanArray>(&texts, boolean),
        ColumnType::Timestamp => each::<_, TimestampMillisecondArray>(&texts, timestamp),
    }
}

/// Appends the text that stands for the value at `index`.
pub fn write_value(kind: ColumnType, values: &dyn Array, index: usize, out: &mut String) {
    let mut digits = itoa::Buffer::new();
    match kind {
        ColumnType::String => out.push_str(values.as_string_view().value(index)),
        ColumnType::Int => out.push_str(digits.format(values.as_primitive::<Int32Type>().value(index))),
        ColumnType::Bigint => out.push_str(digits.format(values.as_primitive::<Int64Type>().value(index))),
        ColumnType::Double => _ = write!(out, "{}", values.as_primitive::<Float64Type>().value(index)),
        ColumnType::Boolean => _ = write!(out, "{}", values.as_boolean().value(index)),
        ColumnType::Timestamp => {
            let millis = values.as_primitive::<TimestampMillisecondType>().value(index);
            _ = write!(out, "{}", time_at(millis));
        }
    }
}
