//! The columns of one file.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields};
use silt_config::ColumnType;
use silt_lake::Columns;
use silt_row::FixedColumn;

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

impl Content {
    fn of_fixed(column: FixedColumn) -> Self {
        let text = |number| Self::Cells(number, ColumnType::String);
        match column {
            FixedColumn::Ts => Self::Millis,
            FixedColumn::TsNs => Self::Nanos,
            FixedColumn::TsGuessed => Self::Guessed,
            FixedColumn::Host => text(HOST),
            FixedColumn::Service => text(SERVICE),
            FixedColumn::Level => text(LEVEL),
            FixedColumn::Message => text(MESSAGE),
            FixedColumn::ParseError => text(PARSE_ERROR),
            FixedColumn::Origin => text(ORIGIN),
            FixedColumn::Seq => Self::Seq,
            FixedColumn::Attrs => Self::Attributes,
        }
    }
}

impl FileColumn {
    fn new(name: &str, content: Content) -> Self {
        let (data_type, nullable) = match content {
            Content::Millis => (typed::TIMESTAMP, false),
            Content::Nanos => (DataType::Int32, false),
            Content::Guessed => (DataType::Boolean, false),
            Content::Seq => (DataType::Int64, true),
            Content::Attributes => (DataType::Map(map_entries(), false), true),
            Content::Cells(_, kind) => (typed::data_type(kind), true),
        };
        Self { field: Arc::new(Field::new(name, data_type, nullable)), content }
    }
}

/// The fixed columns, then those of the fields that are `present`, which is indexed by a field's number.
pub(crate) fn file_columns(columns: &Columns, present: &[bool]) -> Vec<FileColumn> {
    let fixed = FixedColumn::ALL.map(|column| FileColumn::new(column.name(), Content::of_fixed(column)));
    let mut in_file = Vec::from(fixed);
    for column in &columns.columns {
        // All of a field's columns are made from the same cells, which have the number of its first column.
        if let Some(number) = columns.columns.iter().position(|first| first.field == column.field)
            && present.get(number) == Some(&true)
        {
            let content = Content::Cells(FIRST_FIELD + number as u16, column.kind);
            in_file.push(FileColumn::new(&column.name, content));
        }
    }
    in_file
}

pub(crate) fn key_and_value() -> Fields {
    vec![Field::new("key", DataType::Utf8, false), Field::new("value", DataType::Utf8, true)].into()
}

/// Named as the Parquet specification asks, which some readers insist on.
pub(crate) fn map_entries() -> FieldRef {
    Arc::new(Field::new_struct("key_value", key_and_value(), false))
}
