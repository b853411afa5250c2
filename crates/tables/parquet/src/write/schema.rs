//! The columns of one file.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields};
use silt_config::ColumnType;
use silt_lake::{Columns, FIXED_COLUMNS};

use crate::sort::packed::{FIRST_FIELD, HOST, LEVEL, MESSAGE, ORIGIN, PARSE_ERROR, SERVICE};
use crate::typed;

/// Where the values of a column come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    Millis,
    Nanos,
    Guessed,
    Seq,
    Attributes,
    /// The cells with this number in packed rows.
    Cells(u16, ColumnType),
}

pub(crate) struct FileColumn {
    pub field: FieldRef,
    pub content: Content,
}

/// The fixed columns, then those of the fields that are `present`.
pub(crate) fn file_columns(columns: &Columns, present: &[bool]) -> Vec<FileColumn> {
    use Content::*;
    let texts =
        [HOST, SERVICE, LEVEL, MESSAGE, PARSE_ERROR, ORIGIN].map(|text| Cells(text, ColumnType::String));
    let fixed = [Millis, Nanos, Guessed].into_iter().chain(texts).chain([Seq, Attributes]);
    let fixed = FIXED_COLUMNS.iter().map(|(name, _)| *name).zip(fixed);
    let of_fields = columns.columns.iter().filter_map(|column| {
        let number = columns.columns.iter().position(|first| first.field == column.field)?;
        present
            .get(number)?
            .then_some((column.name.as_str(), Cells(FIRST_FIELD + number as u16, column.kind)))
    });
    let column = |(name, content)| {
        let (data_type, nullable) = match content {
            Millis => (typed::TIMESTAMP, false),
            Nanos => (DataType::Int32, false),
            Guessed => (DataType::Boolean, false),
            Seq => (DataType::Int64, true),
            Attributes => (DataType::Map(map_entries(), false), true),
            Cells(_, kind) => (typed::data_type(kind), true),
        };
        FileColumn { field: Arc::new(Field::new(name, data_type, nullable)), content }
    };
    fixed.chain(of_fields).map(column).collect()
}

pub(crate) fn key_and_value() -> Fields {
    vec![Field::new("key", DataType::Utf8, false), Field::new("value", DataType::Utf8, true)].into()
}

/// Named as the Parquet specification asks, which some readers insist on.
pub(crate) fn map_entries() -> FieldRef {
    Arc::new(Field::new_struct("key_value", key_and_value(), false))
}
