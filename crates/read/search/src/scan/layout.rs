//! Which of a file's columns hold the values that a term looks at.

use std::collections::BTreeMap;

use silt_config::ColumnType;
use silt_lake::{Column, Columns};
use silt_parquet::{Result, RowGroup, TableError, TableFile};
use silt_query::Target;
use silt_row::FixedColumn;

pub(super) const ATTRS: &str = FixedColumn::Attrs.name();

pub(super) struct Layout {
    /// Each field's columns in this file. A row's value is in `attrs` if it is there, and else in the first
    /// column that is not NULL.
    pub fields: BTreeMap<String, Vec<Column>>,
}

impl Layout {
    pub(super) fn of(file: &TableFile, columns: &Columns) -> Result<Self> {
        let by_name: BTreeMap<&str, &Column> =
            columns.columns.iter().map(|column| (column.name.as_str(), column)).collect();
        let mut fields: BTreeMap<String, Vec<Column>> = BTreeMap::new();
        for stored in file.footer().file_metadata().schema().get_fields().iter().skip(FixedColumn::ALL.len())
        {
            let unknown = || TableError::Foreign(format!("the source has no column {:?}", stored.name()));
            let column = *by_name.get(stored.name()).ok_or_else(unknown)?;
            fields.entry(column.field.clone()).or_default().push(column.clone());
        }
        fields
            .values_mut()
            .for_each(|siblings| siblings.sort_by_key(|column| column.kind != ColumnType::String));
        Ok(Self { fields })
    }

    /// The columns that tell a row's value of `field`, without `attrs`, and whether that can be needed too.
    pub(super) fn of_field(&self, field: &str) -> (&[Column], bool) {
        match self.fields.get(field).map_or(&[][..], Vec::as_slice) {
            [first, ..] if !first.may_be_in_attrs => (&self.fields[field][..1], false),
            siblings => (siblings, true),
        }
    }

    /// The columns to read in `group` to know the values at `target`.
    pub(super) fn columns<'a>(&'a self, target: &'a Target, group: &RowGroup) -> Vec<&'a str> {
        let names = |field| self.of_field(field).0.iter().map(|column| column.name.as_str());
        let (mut columns, needs_attrs): (Vec<&str>, _) = match target {
            Target::Fixed(name) => (vec![name], false),
            Target::Field(field) => (names(field).collect(), self.of_field(field).1),
            Target::Anywhere => (
                self.fields.keys().flat_map(|field| names(field)).chain(Target::FIXED_IN_ANYWHERE).collect(),
                true,
            ),
        };
        columns.extend(needs_attrs.then_some(ATTRS));
        columns.retain(|name| {
            let all_null = |chunk: &parquet::file::metadata::ColumnChunkMetaData| {
                chunk.statistics().and_then(|statistics| statistics.null_count_opt())
                    == Some(chunk.num_values() as u64)
            };
            !group.chunk(name).is_none_or(all_null)
        });
        columns
    }
}
