//! Any array as text, in the form of a dictionary.

use std::borrow::Cow;
use std::fmt::Write;
use std::hash::Hash;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanBufferBuilder, DictionaryArray, Int32Array, StringArray, StringBuilder,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType, Float64Type, Int32Type, Int64Type, TimestampMillisecondType};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use foldhash::HashMap;
use jiff::Timestamp;
use silt_config::ColumnType;
use silt_parquet::data_type;
use silt_query::{Check, Number};

use crate::Result;

/// An array's values as text, and each row's index among them.
pub(crate) struct Texts {
    pub entries: StringArray,
    /// Null for a row with no value. The number under a null means nothing.
    pub keys: Int32Array,
}

impl Texts {
    /// Equal values may have several entries. There are no more entries than rows.
    pub(crate) fn of(array: &dyn Array) -> Result<Self> {
        match array.data_type() {
            DataType::Utf8 => {
                let keys = Int32Array::new((0..array.len() as i32).collect(), array.nulls().cloned());
                Ok(Self { entries: array.as_string().clone(), keys })
            }
            _ => Self::distinct(array),
        }
    }

    /// Equal values have one entry.
    pub(crate) fn distinct(array: &dyn Array) -> Result<Self> {
        let mut digits = itoa::Buffer::new();
        Ok(match array.data_type() {
            DataType::Dictionary(key, value) if **key == DataType::Int32 && **value == DataType::Utf8 => {
                let dictionary = array.as_dictionary::<Int32Type>();
                let entries = dictionary.values().as_string::<i32>();
                let keys = dictionary.keys();
                if entries.len() <= keys.len() && !entries.is_empty() {
                    return Ok(Self { entries: entries.clone(), keys: keys.clone() });
                }
                // A filter has left few rows, so most entries are not worth working on.
                encode(
                    array,
                    |row| keys.value(row),
                    |key, out| _ = out.write_str(entries.value(key as usize)),
                )
            }
            DataType::Utf8 => {
                let values = array.as_string::<i32>();
                encode(array, |row| values.value(row), |text, out| _ = out.write_str(text))
            }
            DataType::Int32 => {
                let values = array.as_primitive::<Int32Type>().values();
                encode(array, |row| values[row], |number, out| _ = out.write_str(digits.format(number)))
            }
            DataType::Int64 => {
                let values = array.as_primitive::<Int64Type>().values();
                encode(array, |row| values[row], |number, out| _ = out.write_str(digits.format(number)))
            }
            DataType::Float64 => {
                let values = array.as_primitive::<Float64Type>().values();
                encode(
                    array,
                    |row| values[row].to_bits(),
                    |bits, out| _ = write!(out, "{}", f64::from_bits(bits)),
                )
            }
            DataType::Timestamp(arrow::datatypes::TimeUnit::Millisecond, _) => {
                let values = array.as_primitive::<TimestampMillisecondType>().values();
                let time = |millis| Timestamp::from_millisecond(millis).unwrap_or_default();
                encode(array, |row| values[row], |millis, out| _ = write!(out, "{:.3}", time(millis)))
            }
            DataType::Timestamp(..) => {
                return Self::distinct(&cast(array, &data_type(ColumnType::Timestamp))?);
            }
            _ => return Self::distinct(&cast(array, &DataType::Utf8)?),
        })
    }

    pub(crate) fn value(&self, row: usize) -> Option<&str> {
        self.keys.is_valid(row).then(|| self.entries.value(self.keys.value(row) as usize))
    }

    /// The rows' values, given a new text, or none, for each entry.
    pub(crate) fn replaced<'a>(
        &self,
        by_entry: impl Iterator<Item = Option<Cow<'a, str>>>,
    ) -> Result<ArrayRef> {
        let mut entries = StringBuilder::new();
        let mut numbers: HashMap<Cow<str>, i32> = HashMap::default();
        let mut number_of = |text| {
            let next = numbers.len() as i32;
            *numbers.entry(text).or_insert_with_key(|text| {
                entries.append_value(text);
                next
            })
        };
        let new_keys: Int32Array = by_entry.map(|text| text.map(&mut number_of)).collect();
        let keys = take(&new_keys, &self.keys, None)?;
        Ok(Arc::new(DictionaryArray::<Int32Type>::try_new(
            keys.as_primitive().clone(),
            Arc::new(entries.finish()),
        )?))
    }

    /// The rows' values after `change`, which is called once for each entry.
    pub(crate) fn map<'a>(
        &'a self,
        mut change: impl FnMut(&'a str) -> Option<Cow<'a, str>>,
    ) -> Result<ArrayRef> {
        self.replaced(self.entries.iter().map(|entry| change(entry?)))
    }
}

/// Gives each distinct `value` of the rows of `array` an entry, which `write` spells.
fn encode<T: Copy + Eq + Hash>(
    array: &dyn Array,
    value: impl Fn(usize) -> T,
    mut write: impl FnMut(T, &mut StringBuilder),
) -> Texts {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
    let mut entries = StringBuilder::new();
    let mut numbers: HashMap<T, i32> = HashMap::default();
    // Neighbours are often equal, as the bins of sorted times are.
    let mut previous = None;
    let key = |row| {
        if nulls.is_some_and(|nulls| nulls.is_null(row)) {
            return 0;
        }
        let value = value(row);
        if let Some((same, key)) = previous
            && same == value
        {
            return key;
        }
        let next = numbers.len() as i32;
        let key = *numbers.entry(value).or_insert_with(|| {
            write(value, &mut entries);
            entries.append_value("");
            next
        });
        previous = Some((value, key));
        key
    };
    let keys = Int32Array::new((0..array.len()).map(key).collect(), nulls.cloned());
    Texts { entries: entries.finish(), keys }
}

/// Each value of a result's column as Silt prints it.
pub fn as_text(array: &dyn Array) -> Result<StringArray> {
    if let Some(texts) = array.as_string_opt::<i32>() {
        return Ok(texts.clone());
    }
    // Only SQL gives these.
    if array.data_type().is_nested() || *array.data_type() == DataType::Null {
        let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
        let nulls = array.logical_nulls();
        let text = |row| {
            nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| formatter.value(row).to_string())
        };
        return Ok((0..array.len()).map(text).collect());
    }
    let Texts { entries, keys } = Texts::of(array)?;
    Ok(take(&entries, &keys, None)?.as_string().clone())
}

/// The rows of `array` that have a value, and whose value passes `check`.
pub(crate) fn passing(check: &Check, array: &dyn Array) -> Result<BooleanBuffer> {
    let rows = array.len();
    let whole = |number: i64| check.passes_number(Number::Whole(number.into()));
    let passing = match (check, array.data_type()) {
        (Check::Exists, _) => BooleanBuffer::new_set(rows),
        (_, DataType::Utf8) => passing_entries(check, array.as_string()),
        (Check::Compare(..), DataType::Int32) => {
            let numbers = array.as_primitive::<Int32Type>().values();
            BooleanBuffer::collect_bool(rows, |row| whole(numbers[row].into()))
        }
        (Check::Compare(..), DataType::Int64) => {
            let numbers = array.as_primitive::<Int64Type>().values();
            BooleanBuffer::collect_bool(rows, |row| whole(numbers[row]))
        }
        (Check::Compare(..), DataType::Float64) => {
            let numbers = array.as_primitive::<Float64Type>().values();
            BooleanBuffer::collect_bool(rows, |row| check.passes_number(Number::Fraction(numbers[row])))
        }
        (_, kind) if kind.is_numeric() && check.needs_a_letter() => BooleanBuffer::new_unset(rows),
        _ => {
            let texts = Texts::of(array)?;
            return Ok(spread(&passing_entries(check, &texts.entries), &texts.keys));
        }
    };
    Ok(only_present(passing, array.nulls()))
}

/// Which of `entries` pass `check`, whether or not they are null.
pub(crate) fn passing_entries(check: &Check, entries: &StringArray) -> BooleanBuffer {
    let mut passing = BooleanBufferBuilder::new(entries.len());
    passing.append_n(entries.len(), false);
    check.for_each_passing(entries.value_data(), entries.value_offsets(), |index| {
        passing.set_bit(index, true)
    });
    passing.finish()
}

/// The rows whose key is that of a passing entry.
pub(crate) fn spread(passing_entries: &BooleanBuffer, keys: &Int32Array) -> BooleanBuffer {
    let numbers = keys.values();
    let passing = match passing_entries.count_set_bits() {
        0 => BooleanBuffer::new_unset(keys.len()),
        // The commonest case, and one that compiles to vector instructions.
        1 => {
            let only = passing_entries.set_indices().sum::<usize>() as i32;
            each_bit(numbers, |key| key == only)
        }
        entries if entries == passing_entries.len() => BooleanBuffer::new_set(keys.len()),
        _ => each_bit(numbers, |key| {
            (key as usize) < passing_entries.len() && passing_entries.value(key as usize)
        }),
    };
    only_present(passing, keys.nulls())
}

fn each_bit(keys: &[i32], passes: impl Fn(i32) -> bool) -> BooleanBuffer {
    let word = |keys: &[i32]| {
        keys.iter().enumerate().fold(0, |word, (bit, key)| word | u64::from(passes(*key)) << bit)
    };
    let (chunks, rest) = keys.as_chunks::<{ u64::BITS as usize }>();
    let words: Vec<u64> = chunks.iter().map(|chunk| word(chunk)).chain([word(rest)]).collect();
    BooleanBuffer::new(words.into(), 0, keys.len())
}

fn only_present(passing: BooleanBuffer, nulls: Option<&NullBuffer>) -> BooleanBuffer {
    match nulls {
        Some(present) => &passing & present.inner(),
        None => passing,
    }
}
