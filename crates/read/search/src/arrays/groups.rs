//! Which rows of a batch belong together. It works on dictionary keys, and so never hashes a row's text.

use arrow::array::{Array, ArrayRef, Int32Array};
use arrow::buffer::BooleanBuffer;
use foldhash::HashMap;

use super::Texts;
use crate::Result;

/// Up to this many slots for each row, a table with a slot for every pair is quicker than a hash table.
const MAX_SLOTS_PER_ROW: usize = 8;
const UNUSED: u32 = u32::MAX;

/// The rows of one batch, in groups that are numbered in the order of their first rows.
pub(crate) struct Groups {
    /// The group of each row.
    pub of_row: Vec<u32>,
    /// The first row of each group.
    pub first_rows: Vec<u32>,
}

impl Groups {
    /// Rows are together if they agree in every one of `keys`. With no keys there is one group, even of no rows.
    pub(crate) fn by<'a>(rows: usize, keys: impl IntoIterator<Item = &'a ArrayRef>) -> Result<Self> {
        let mut groups = Self { of_row: vec![0; rows], first_rows: vec![0] };
        for key in keys {
            let texts = Texts::distinct(key)?;
            groups = groups.split(&texts.keys, texts.entries.len());
        }
        Ok(groups)
    }

    pub(crate) fn len(&self) -> usize {
        self.first_rows.len()
    }

    /// Splits each group by its rows' `keys`, which are below `key_count`. Null is a key like any other.
    pub(crate) fn split(&self, keys: &Int32Array, key_count: usize) -> Self {
        let mut codes = keys.values().clone();
        if let Some(nulls) = keys.nulls().filter(|nulls| nulls.null_count() > 0) {
            let mut filled = vec![key_count as i32; keys.len()];
            for (start, end) in nulls.valid_slices() {
                filled[start..end].copy_from_slice(&codes[start..end]);
            }
            codes = filled.into();
        }
        let code_count = key_count + 1;
        let slots = self.of_row.iter().zip(codes.iter());
        let slots = slots.map(|(group, code)| *group as usize * code_count + *code as usize).enumerate();
        let mut first_rows = Vec::new();
        let mut number = |row: usize, known: &mut u32| {
            if *known == UNUSED {
                *known = first_rows.len() as u32;
                first_rows.push(row as u32);
            }
            *known
        };
        let of_row = if self.len() * code_count <= MAX_SLOTS_PER_ROW * keys.len() {
            let mut table = vec![UNUSED; self.len() * code_count];
            slots.map(|(row, slot)| number(row, &mut table[slot])).collect()
        } else {
            let mut table = HashMap::default();
            slots.map(|(row, slot)| number(row, table.entry(slot).or_insert(UNUSED))).collect()
        };
        Self { of_row, first_rows }
    }

    /// The same groups with only the rows that are `kept`, and one more at the end for all the others.
    pub(crate) fn setting_aside_all_but(&self, kept: &BooleanBuffer) -> Self {
        let mut of_row = vec![self.len() as u32; self.of_row.len()];
        for row in kept.set_indices() {
            of_row[row] = self.of_row[row];
        }
        Self { of_row, first_rows: [&self.first_rows[..], &[0]].concat() }
    }
}
