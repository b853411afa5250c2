//! A job's outputs from a batch of a file's columns. They must agree with those of [`super::from_rows`].

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, DictionaryArray, Int32Array, RecordBatch, StringArray,
    StringBuilder, TimestampMillisecondArray, new_null_array,
};
use arrow::datatypes::{DataType, TimestampMillisecondType};
use silt_config::ColumnType;
use silt_parquet::{data_type, write_value};
use silt_query::Target;
use silt_row::FixedColumn;

use super::evaluate::Evaluator;
use super::layout::{ATTRS, Layout};
use super::{Output, Scanner};
use crate::Result;
use crate::arrays::{Texts, column};

/// `batch` has the columns that [`Layout::columns_for`] names. [`Output::Row`] is read in another way.
pub(super) fn output(
    output: &Output,
    scanner: &Scanner,
    layout: &Layout,
    batch: &RecordBatch,
) -> Result<ArrayRef> {
    let names = &scanner.meanings.names;
    let millis = || column(batch, FixedColumn::Ts.name()).as_primitive::<TimestampMillisecondType>().values();
    Ok(match output {
        Output::Fixed(FixedColumn::Ts) => bins(millis(), scanner.period.shift_millis, 1),
        Output::Bin(step) => bins(millis(), scanner.period.shift_millis, *step),
        Output::Fixed(fixed) => column(batch, fixed.name()).clone(),
        Output::Value(name) => values_at(&names.targets(name), layout, batch)?,
        Output::Stored(stored) => match batch.column_by_name(&stored.name) {
            Some(values) => values.clone(),
            None => new_null_array(&data_type(stored.kind), batch.num_rows()),
        },
        Output::Matches(_, expr) => {
            let expr = names.resolve(expr);
            Arc::new(BooleanArray::new(Evaluator::new(layout).matches(&expr, batch)?, None))
        }
        Output::Source => repeated(&names.source, batch.num_rows()),
        Output::Row => unreachable!("whole rows are not made from a batch of some columns"),
    })
}

/// Each time plus `shift`, rounded down to a multiple of `step`.
pub(crate) fn bins(millis: &[i64], shift: i64, step: i64) -> ArrayRef {
    // Division is slow, and most rows are in the bin of the row before.
    let mut bin = 0..step;
    let start_of_bin = |time: &i64| {
        let time = time + shift;
        if step == 1 {
            return time;
        }
        if !bin.contains(&time) {
            let start = time - time.rem_euclid(step);
            bin = start..start + step;
        }
        bin.start
    };
    Arc::new(TimestampMillisecondArray::from_iter_values(millis.iter().map(start_of_bin)))
}

pub(super) fn repeated(text: &str, rows: usize) -> ArrayRef {
    Arc::new(DictionaryArray::new(Int32Array::from(vec![0; rows]), Arc::new(StringArray::from(vec![text]))))
}

/// Each row's value at the first of `targets` where it has one.
pub(super) fn values_at(targets: &[Target], layout: &Layout, batch: &RecordBatch) -> Result<ArrayRef> {
    let mut candidates: Vec<ArrayRef> = Vec::new();
    for target in targets {
        match target {
            Target::Fixed(fixed) => candidates.extend(batch.column_by_name(fixed.name()).cloned()),
            Target::Field(field) => {
                let (columns, may_be_in_attrs) = layout.of_field(field);
                if may_be_in_attrs {
                    candidates.extend(attribute(field, batch));
                }
                candidates.extend(
                    columns.iter().filter_map(|column| batch.column_by_name(&column.name)).map(as_logged),
                );
            }
            Target::Inside(path) => {
                let documents = Texts::of(&values_at(&[Target::Field(path.field.clone())], layout, batch)?)?;
                candidates.push(documents.map(|json| path.find_in(json).map(Into::into))?);
            }
            Target::Anywhere => {}
        }
    }
    candidates.retain(|values| values.null_count() < values.len());
    match &candidates[..] {
        [] => Ok(new_null_array(&DataType::Utf8, batch.num_rows())),
        [only] => Ok(only.clone()),
        _ => {
            let candidates: Vec<Texts> =
                candidates.iter().map(|values| Texts::of(values)).collect::<Result<_>>()?;
            let first_present = |row| candidates.iter().find_map(|texts| texts.value(row));
            Ok(Arc::new((0..batch.num_rows()).map(first_present).collect::<StringArray>()))
        }
    }
}

/// Each row's value of `field` in `attrs`, if the batch has that column.
fn attribute(field: &str, batch: &RecordBatch) -> Option<ArrayRef> {
    let map = batch.column_by_name(ATTRS)?.as_map();
    let names = map.keys().as_string::<i32>();
    let values = map.values().as_string::<i32>();
    let value = |ends: &[i32]| {
        let entry = (ends[0] as usize..ends[1] as usize).find(|entry| names.value(*entry) == field)?;
        Some(values.value(entry))
    };
    Some(Arc::new(map.value_offsets().windows(2).map(value).collect::<StringArray>()))
}

/// A field's column, in a form whose text is what was logged. Only times are spelled otherwise in results.
pub(super) fn as_logged(values: &ArrayRef) -> ArrayRef {
    if !matches!(values.data_type(), DataType::Timestamp(..)) {
        return values.clone();
    }
    let mut texts = StringBuilder::new();
    let mut text = String::new();
    for row in 0..values.len() {
        text.clear();
        write_value(ColumnType::Timestamp, values, row, &mut text);
        texts.append_option(values.is_valid(row).then_some(&text));
    }
    Arc::new(texts.finish())
}
