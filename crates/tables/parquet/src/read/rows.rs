//! Rows from a decoded batch of a table file.

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, Int64Array, MapArray, RecordBatch, StringViewArray,
    TimestampMillisecondArray,
};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use foldhash::HashMap;
use jiff::Timestamp;
use silt_config::ColumnType;
use silt_lake::Columns;
use silt_row::{FixedColumn, Level, Row, Text};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Result, TableError, typed};

struct FieldColumn<'a> {
    /// The number of the field's first column.
    number: usize,
    field: &'a str,
    kind: ColumnType,
    values: &'a ArrayRef,
    nulls: Option<&'a NullBuffer>,
}

/// Makes rows of a batch that has all of a file's columns, read with [`crate::Strings::Views`].
pub struct BatchRows<'a> {
    millis: &'a TimestampMillisecondArray,
    nanos: &'a Int32Array,
    guessed: &'a BooleanArray,
    host: &'a StringViewArray,
    service: &'a StringViewArray,
    level: &'a StringViewArray,
    message: &'a StringViewArray,
    parse_error: &'a StringViewArray,
    origin: &'a StringViewArray,
    seq: &'a Int64Array,
    attributes: &'a MapArray,
    /// The columns of one field are neighbours. Its string column comes first, as that keeps the exact text.
    fields: Vec<FieldColumn<'a>>,
    /// The number of each field's first column.
    numbers: HashMap<&'a str, usize>,
}

impl<'a> BatchRows<'a> {
    /// Fails rather than overlook a column that `columns` does not explain.
    pub fn new(batch: &'a RecordBatch, columns: &'a Columns) -> Result<Self> {
        let mut numbers = HashMap::default();
        let mut by_name = HashMap::default();
        for (index, column) in columns.columns.iter().enumerate() {
            let number = *numbers.entry(column.field.as_str()).or_insert(index);
            by_name.insert(column.name.as_str(), (number, column));
        }
        let mut fields = Vec::new();
        for (field, values) in
            batch.schema_ref().fields().iter().zip(batch.columns()).skip(FixedColumn::ALL.len())
        {
            let fits = |kind| match kind {
                ColumnType::String => *field.data_type() == DataType::Utf8View,
                typed => *field.data_type() == typed::data_type(typed),
            };
            let known = by_name.get(field.name().as_str()).filter(|(_, column)| fits(column.kind));
            let (number, column) = *known.ok_or_else(|| unexpected(field.name()))?;
            if values.null_count() < values.len() {
                fields.push(FieldColumn {
                    number,
                    field: &column.field,
                    kind: column.kind,
                    values,
                    nulls: values.nulls(),
                });
            }
        }
        fields.sort_by_key(|column| (column.number, column.kind != ColumnType::String));

        Ok(Self {
            millis: fixed(batch, FixedColumn::Ts)?,
            nanos: fixed(batch, FixedColumn::TsNs)?,
            guessed: fixed(batch, FixedColumn::TsGuessed)?,
            host: fixed(batch, FixedColumn::Host)?,
            service: fixed(batch, FixedColumn::Service)?,
            level: fixed(batch, FixedColumn::Level)?,
            message: fixed(batch, FixedColumn::Message)?,
            parse_error: fixed(batch, FixedColumn::ParseError)?,
            origin: fixed(batch, FixedColumn::Origin)?,
            seq: fixed(batch, FixedColumn::Seq)?,
            attributes: fixed(batch, FixedColumn::Attrs)?,
            fields,
            numbers,
        })
    }

    /// The `ts` of the row at `index`, in epoch milliseconds.
    pub fn millis(&self, index: usize) -> i64 {
        self.millis.value(index)
    }

    /// Replaces `row` with the one at `index`.
    pub fn fill(&self, index: usize, row: &mut Row) -> Result<()> {
        row.clear();
        let millis = self.millis(index);
        let nanos = millis.rem_euclid(1000) as i32 * 1_000_000 + self.nanos.value(index);
        row.ts =
            Timestamp::new(millis.div_euclid(1000), nanos).map_err(|_| unexpected(FixedColumn::Ts.name()))?;
        row.ts_guessed = self.guessed.value(index);
        row.seq = self.seq.is_valid(index).then(|| self.seq.value(index));
        let text_in = |column: &'a StringViewArray| column.is_valid(index).then(|| column.value(index));
        row.level = text_in(self.level).and_then(Level::from_name);
        row.host = text_in(self.host).map(|text| row.keep(text));
        row.service = text_in(self.service).map(|text| row.keep(text));
        row.message = text_in(self.message).map(|text| row.keep(text));
        row.parse_error = text_in(self.parse_error).map(|text| row.keep(text));
        row.origin = text_in(self.origin).map(|text| row.keep(text));

        // A field with several columns takes its value from the first of them that has one.
        let mut previous = None;
        for column in &self.fields {
            if column.nulls.is_none_or(|nulls| nulls.is_valid(index)) && previous != Some(column.number) {
                previous = Some(column.number);
                let name = row.keep(column.field);
                let value = row.keep_with(|out| typed::write_value(column.kind, column.values, index, out));
                row.fields.push((name, value));
            }
        }
        if self.attributes.is_valid(index) {
            self.fill_attributes(index, row);
        }
        Ok(())
    }

    fn fill_attributes(&self, index: usize, row: &mut Row) {
        let names = self.attributes.keys().as_string_view();
        let values = self.attributes.values().as_string_view();
        let offsets = self.attributes.value_offsets();
        let from_columns = row.fields.len();
        for entry in offsets[index] as usize..offsets[index + 1] as usize {
            let name = names.value(entry);
            // A field that is in a column too has its exact text here.
            let in_column = row.fields[..from_columns].iter().position(|(known, _)| row.text(*known) == name);
            match in_column {
                Some(position) => row.fields[position].1 = row.keep(values.value(entry)),
                None => row.push_field(name, values.value(entry)),
            }
        }
        // A field may have got its column since. Equal rows must list their fields alike, wherever they had them.
        let number = |(name, _): &(Text, Text)| self.numbers.get(row.text(*name)).copied();
        if row.fields[from_columns..].iter().any(|field| number(field).is_some()) {
            let mut fields = row.fields.clone();
            fields.sort_by_cached_key(|field| number(field).unwrap_or(usize::MAX));
            row.fields = fields;
        }
    }
}

/// For each row, a hash of its origin and of its `seq` less the lowest `block_bits`. Duplicates share it.
/// Plans rely on it staying as it is.
pub(crate) fn place_hashes(batch: &RecordBatch, block_bits: u32) -> Result<impl Iterator<Item = u64>> {
    let origins: &StringViewArray = fixed(batch, FixedColumn::Origin)?;
    let seqs: &Int64Array = fixed(batch, FixedColumn::Seq)?;
    Ok(origins.iter().zip(seqs).map(move |(origin, seq)| {
        let block = seq.unwrap_or_default() >> block_bits;
        xxh3_64_with_seed(origin.unwrap_or_default().as_bytes(), block as u64)
    }))
}

fn unexpected(column: &str) -> TableError {
    TableError::Foreign(format!("its column {column:?} is not as the source's columns describe it"))
}

fn fixed<A: 'static>(batch: &RecordBatch, column: FixedColumn) -> Result<&A> {
    let name = column.name();
    batch
        .column_by_name(name)
        .and_then(|values| values.as_any().downcast_ref())
        .ok_or_else(|| unexpected(name))
}
