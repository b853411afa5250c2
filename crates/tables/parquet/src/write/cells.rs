//! The text of one column in one row group. Repeats and absent values take little room until it is encoded.

use arrow::array::{BooleanBufferBuilder, StringArray, UInt32Array};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};

use crate::Result;

#[derive(Clone, Default)]
pub(crate) struct TextCells {
    /// The values end to end, and where each ends. Most that repeat are here once.
    bytes: Vec<u8>,
    ends: Vec<i32>,
    /// For each cell, which value it has.
    keys: Vec<u32>,
    /// The cell index and row of each cell that is not in `next_row`: it follows a gap, or shares its row.
    jumps: Vec<(u32, u32)>,
    /// The row after that of the last cell.
    next_row: u32,
}

impl TextCells {
    /// Returns the value's key.
    #[inline]
    pub(crate) fn add_value(&mut self, value: &[u8]) -> u32 {
        self.bytes.extend_from_slice(value);
        self.ends.push(self.bytes.len() as i32);
        self.ends.len() as u32 - 1
    }

    /// Adds a cell to `row`, which must not be before the row of the last cell.
    #[inline]
    pub(crate) fn push(&mut self, row: u32, key: u32) {
        if row != self.next_row {
            self.jumps.push((self.keys.len() as u32, row));
        }
        self.next_row = row + 1;
        self.keys.push(key);
    }

    /// How many cells there are.
    pub(crate) fn len(&self) -> usize {
        self.keys.len()
    }

    /// How many values there are. A few of them may be equal.
    pub(crate) fn value_count(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn value(&self, cell: usize) -> &[u8] {
        let key = self.keys[cell] as usize;
        let start = key.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.bytes[start as usize..self.ends[key] as usize]
    }

    pub(crate) fn clear(&mut self) {
        // Columns take turns at being large, so each keeping its greatest size would add up.
        fn empty<T>(items: &mut Vec<T>) {
            items.shrink_to(2 * items.len());
            items.clear();
        }
        empty(&mut self.bytes);
        empty(&mut self.ends);
        empty(&mut self.keys);
        empty(&mut self.jumps);
        self.next_row = 0;
    }

    pub(crate) fn values(&self) -> Result<StringArray> {
        let offsets = OffsetBuffer::new([&[0], &self.ends[..]].concat().into());
        Ok(StringArray::try_new(offsets, Buffer::from(&self.bytes[..]), None)?)
    }

    /// The keys of cells in neighbouring rows, each run with its first row.
    pub(crate) fn runs(&self) -> impl Iterator<Item = (usize, &[u32])> {
        let starts = [(0, 0)].into_iter().chain(self.jumps.iter().copied());
        let ends = self.jumps.iter().map(|(cell, _)| *cell as usize).chain([self.keys.len()]);
        starts.zip(ends).map(|((start, row), end)| (row as usize, &self.keys[start as usize..end]))
    }

    pub(crate) fn keys(&self) -> UInt32Array {
        self.keys.clone().into()
    }

    /// A key or a null for each of `rows`, none of which may have two cells.
    pub(crate) fn keys_by_row(&self, rows: usize) -> UInt32Array {
        if self.len() == rows {
            return self.keys();
        }
        let mut keys = vec![0; rows];
        let mut present = BooleanBufferBuilder::new(rows);
        present.append_n(rows, false);
        for (first, run) in self.runs() {
            for (row, key) in (first..).zip(run) {
                keys[row] = *key;
                present.set_bit(row, true);
            }
        }
        UInt32Array::new(keys.into(), Some(NullBuffer::new(present.finish())))
    }
}
