//! A query against a batch of columns. It must agree with `Query::matches` on the same rows.

use std::collections::HashMap;

use arrow::array::{Array, ArrayRef, AsArray, BooleanBufferBuilder, RecordBatch, StringArray};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Int32Type, Int64Type};
use silt_config::ColumnType;
use silt_parquet::write_value;
use silt_query::{Check, Expr, Number, Target, Term};
use silt_row::FixedColumn;

use super::layout::{ATTRS, Layout};

/// For the batches of one row group. A column that is not in a batch has no values.
pub(super) struct Evaluator<'a> {
    layout: &'a Layout,
    /// Which entries of a column's dictionary pass a check, found once for all its batches.
    dictionaries: HashMap<(*const Check, &'a str), (ArrayRef, BooleanBuffer)>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(layout: &'a Layout) -> Self {
        Self { layout, dictionaries: HashMap::new() }
    }

    pub(super) fn matches(&mut self, expr: &'a Expr, batch: &RecordBatch) -> BooleanBuffer {
        let rows = batch.num_rows();
        match expr {
            Expr::All(parts) => parts.iter().fold(BooleanBuffer::new_set(rows), |so_far, part| {
                if so_far.count_set_bits() == 0 { so_far } else { &so_far & &self.matches(part, batch) }
            }),
            Expr::Any(parts) => parts
                .iter()
                .fold(BooleanBuffer::new_unset(rows), |so_far, part| &so_far | &self.matches(part, batch)),
            Expr::Not(part) => !&self.matches(part, batch),
            Expr::Term(term) => self.term(term, batch),
        }
    }

    fn term(&mut self, Term { target, check, .. }: &'a Term, batch: &RecordBatch) -> BooleanBuffer {
        let layout = self.layout;
        match target {
            Target::Fixed(name) if target.is(FixedColumn::Seq) => {
                self.column(check, name, ColumnType::Bigint, batch)
            }
            Target::Fixed(name) => self.column(check, name, ColumnType::String, batch),
            Target::Field(field) => {
                let in_attrs = attributes(check, batch, |name| name == field);
                &self.field(check, field, batch) | &in_attrs
            }
            Target::Anywhere => {
                let mut found = attributes(check, batch, |_| true);
                for name in Target::FIXED_IN_ANYWHERE {
                    found = &found | &self.column(check, name, ColumnType::String, batch);
                }
                layout.fields.keys().fold(found, |found, field| &found | &self.field(check, field, batch))
            }
        }
    }

    /// Of a field's columns, the first that has a value speaks for the row, unless `attrs` has its text.
    fn field(&mut self, check: &'a Check, field: &str, batch: &RecordBatch) -> BooleanBuffer {
        let mut found = BooleanBuffer::new_unset(batch.num_rows());
        for column in self.layout.of_field(field).0.iter().rev() {
            let Some(values) = batch.column_by_name(&column.name) else { continue };
            let passing = self.column(check, &column.name, column.kind, batch);
            found =
                values.nulls().map_or(passing.clone(), |present| &passing | &(&found & &!present.inner()));
        }
        if self.layout.of_field(field).1 && found.count_set_bits() > 0 {
            found = &found & &!&attributes(&Check::Exists, batch, |name| name == field);
        }
        found
    }

    fn column(
        &mut self,
        check: &'a Check,
        name: &'a str,
        kind: ColumnType,
        batch: &RecordBatch,
    ) -> BooleanBuffer {
        let rows = batch.num_rows();
        let Some(values) = batch.column_by_name(name).filter(|values| values.null_count() < rows) else {
            return BooleanBuffer::new_unset(rows);
        };
        let passing = match values.data_type() {
            DataType::Utf8 => texts(check, values.as_string()),
            DataType::Dictionary(..) => {
                let (keys, entries) = (
                    values.as_dictionary::<Int32Type>().keys().values(),
                    values.as_any_dictionary().values(),
                );
                let judge = || (entries.clone(), texts(check, entries.as_string()));
                let known = self.dictionaries.entry((check, name)).or_insert_with(judge);
                if !known.0.to_data().ptr_eq(&entries.to_data()) {
                    *known = judge();
                }
                let passes =
                    |row: usize| (keys[row] as usize) < known.1.len() && known.1.value(keys[row] as usize);
                if known.1.count_set_bits() == 0 {
                    BooleanBuffer::new_unset(rows)
                } else {
                    BooleanBuffer::collect_bool(rows, passes)
                }
            }
            _ => typed(check, kind, values),
        };
        values.nulls().map_or(passing.clone(), |present| &passing & present.inner())
    }
}

fn none_of(count: usize) -> BooleanBufferBuilder {
    let mut bits = BooleanBufferBuilder::new(count);
    bits.append_n(count, false);
    bits
}

fn texts(check: &Check, values: &StringArray) -> BooleanBuffer {
    let mut passing = none_of(values.len());
    check.for_each_passing(values.value_data(), values.value_offsets(), |index| passing.set_bit(index, true));
    passing.finish()
}

fn typed(check: &Check, kind: ColumnType, values: &ArrayRef) -> BooleanBuffer {
    let rows = values.len();
    let whole = |number: i64| check.passes_number(Number::Whole(number.into()));
    match (check, kind) {
        (Check::Compare(..), ColumnType::Int) => {
            let numbers = values.as_primitive::<Int32Type>().values();
            BooleanBuffer::collect_bool(rows, |row| whole(numbers[row].into()))
        }
        (Check::Compare(..), ColumnType::Bigint) => {
            let numbers = values.as_primitive::<Int64Type>().values();
            BooleanBuffer::collect_bool(rows, |row| whole(numbers[row]))
        }
        (_, ColumnType::Int | ColumnType::Bigint | ColumnType::Double) if check.needs_a_letter() => {
            BooleanBuffer::new_unset(rows)
        }
        _ => {
            let mut text = String::new();
            BooleanBuffer::collect_bool(rows, |row| {
                text.clear();
                write_value(kind, values, row, &mut text);
                check.passes(&text)
            })
        }
    }
}

/// The rows with an entry of `attrs` whose name `counts` and whose value passes.
fn attributes(check: &Check, batch: &RecordBatch, counts: impl Fn(&str) -> bool) -> BooleanBuffer {
    let mut found = none_of(batch.num_rows());
    if let Some(map) = batch.column_by_name(ATTRS).map(AsArray::as_map) {
        let names = map.keys().as_string::<i32>();
        for entry in texts(check, map.values().as_string()).set_indices() {
            if counts(names.value(entry)) {
                let row = map.value_offsets().partition_point(|offset| *offset as usize <= entry) - 1;
                found.set_bit(row, true);
            }
        }
    }
    found.finish()
}
