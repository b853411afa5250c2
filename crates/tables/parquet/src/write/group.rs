//! One row group while it is being filled: packed rows in, Arrow arrays out.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, DictionaryArray, Int32Array, Int64Builder, MapArray, StructArray,
    TimestampMillisecondArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use silt_config::ColumnType;

use crate::sort::dictionary::Dictionary;
use crate::sort::packed::{ATTRIBUTE_NAME, ATTRIBUTE_VALUE, Cell, FIRST_FIELD, Unpacked};
use crate::write::cells::TextCells;
use crate::write::schema::{Content, key_and_value, map_entries};
use crate::{Result, typed};

const MAX_ROWS: usize = 256 << 10;
const MAX_BYTES: usize = 64 << 20;
/// Added to the size of the text, for the time and for names and punctuation.
const BYTES_PER_ROW: usize = 32;
const BYTES_PER_CELL: usize = 6;

/// A value of the dictionary, and its key in the last group that had it.
struct Numbered {
    column: u16,
    length: u16,
    group: u32,
    key: u32,
}

/// One column of a row group.
pub(crate) struct ColumnValues {
    pub by_row: ArrayRef,
    /// The values that searches look at, most of them once, and their type.
    pub searchable: Option<(ColumnType, ArrayRef)>,
}

/// The row group that is being filled. One is reused for every row group of every file.
pub(crate) struct Group {
    /// Which row group this is, counted from 1 so that 0 in [`Numbered::group`] can mean "none yet".
    number: u32,
    /// For each number of the dictionary, where its value was last used.
    numbered: Vec<Numbered>,
    /// For each number of the dictionary, its column and its value.
    entries: Vec<(u16, Box<[u8]>)>,
    bytes: usize,
    millis: Vec<i64>,
    nanos: Vec<i32>,
    guessed: Vec<bool>,
    seq: Int64Builder,
    /// By the column numbers of packed rows.
    texts: Vec<TextCells>,
}

impl Group {
    pub(crate) fn new(dictionary: Dictionary, field_count: usize) -> Self {
        let entries = dictionary.into_entries();
        let unused = |(column, value): &(u16, Box<[u8]>)| Numbered {
            column: *column,
            length: value.len() as u16,
            group: 0,
            key: 0,
        };
        Self {
            number: 1,
            numbered: entries.iter().map(unused).collect(),
            entries,
            bytes: 0,
            millis: Vec::new(),
            nanos: Vec::new(),
            guessed: Vec::new(),
            seq: Int64Builder::new(),
            texts: vec![TextCells::default(); usize::from(FIRST_FIELD) + field_count],
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.millis.len()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.rows() >= MAX_ROWS || self.bytes >= MAX_BYTES
    }

    /// Returns about the size of the row as text.
    #[inline]
    pub(crate) fn push(&mut self, row: Unpacked) -> usize {
        let index = self.rows() as u32;
        let mut bytes = BYTES_PER_ROW;
        self.millis.push(row.millis);
        self.nanos.push(row.nanos);
        self.guessed.push(row.guessed);
        self.seq.append_option(row.seq);
        for cell in row.cells {
            match cell {
                Cell::Numbered(number) => {
                    let known = &mut self.numbered[number as usize];
                    let cells = &mut self.texts[usize::from(known.column)];
                    if known.group != self.number {
                        known.group = self.number;
                        known.key = cells.add_value(&self.entries[number as usize].1);
                    }
                    cells.push(index, known.key);
                    bytes += BYTES_PER_CELL + usize::from(known.length);
                }
                Cell::Spelled { column, value } => {
                    let cells = &mut self.texts[usize::from(column)];
                    let key = cells.add_value(value);
                    cells.push(index, key);
                    bytes += BYTES_PER_CELL + value.len();
                }
            }
        }
        self.bytes += bytes;
        bytes
    }

    pub(crate) fn clear(&mut self) {
        self.number += 1;
        self.bytes = 0;
        self.millis.clear();
        self.nanos.clear();
        self.guessed.clear();
        self.seq = Int64Builder::new();
        for cells in &mut self.texts {
            cells.clear();
        }
    }

    pub(crate) fn millis(&self) -> &[i64] {
        &self.millis
    }

    pub(crate) fn cells(&self, column: u16) -> &TextCells {
        &self.texts[usize::from(column)]
    }

    pub(crate) fn column(&self, content: Content) -> Result<ColumnValues> {
        let by_row: ArrayRef = match content {
            Content::Millis => Arc::new(TimestampMillisecondArray::from(self.millis.clone())),
            Content::Nanos => Arc::new(Int32Array::from(self.nanos.clone())),
            Content::Guessed => Arc::new(BooleanArray::from(self.guessed.clone())),
            Content::Seq => Arc::new(self.seq.finish_cloned()),
            Content::Cells(column, kind) => return self.of_cells(self.cells(column), kind),
            Content::Attributes => return self.attributes(),
        };
        Ok(ColumnValues { by_row, searchable: None })
    }

    fn of_cells(&self, cells: &TextCells, kind: ColumnType) -> Result<ColumnValues> {
        let values = typed::convert(kind, cells.values()?);
        let by_row = if values.len() == self.rows() {
            values.clone()
        } else if kind == ColumnType::String && 2 * values.len() < cells.len() {
            // The writer then looks at each value once.
            Arc::new(DictionaryArray::try_new(cells.keys_by_row(self.rows()), values.clone())?)
        } else {
            take(&values, &cells.keys_by_row(self.rows()), None)?
        };
        Ok(ColumnValues { by_row, searchable: Some((kind, values)) })
    }

    fn attributes(&self) -> Result<ColumnValues> {
        let name_cells = self.cells(ATTRIBUTE_NAME);
        let value_cells = self.cells(ATTRIBUTE_VALUE);
        let values = value_cells.values()?;
        let keys_and_values = vec![
            take(&name_cells.values()?, &name_cells.keys(), None)?,
            take(&values, &value_cells.keys(), None)?,
        ];
        let mut counts = vec![0; self.rows()];
        for (first, run) in name_cells.runs() {
            for count in &mut counts[first..][..run.len()] {
                *count += 1;
            }
        }
        let nulls: NullBuffer = counts.iter().map(|count| *count > 0).collect();
        let entries = StructArray::try_new(key_and_value(), keys_and_values, None)?;
        let map = MapArray::try_new(
            map_entries(),
            OffsetBuffer::from_lengths(counts),
            entries,
            Some(nulls),
            false,
        )?;
        Ok(ColumnValues { by_row: Arc::new(map), searchable: Some((ColumnType::String, Arc::new(values))) })
    }
}
