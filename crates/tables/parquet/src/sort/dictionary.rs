//! Numbers for the values that repeat in a column. A number is cheaper than its text to sort and
//! encode, and each value's words are then found only once.

use foldhash::HashMap;
use silt_row::{Row, Short, Text};

const MEMORY_BUDGET: usize = 32 << 20;
const OVERHEAD_PER_VALUE: usize = 96;
const MAX_VALUE_BYTES: usize = 2048;
const MAX_VALUES_PER_COLUMN: usize = 1 << 17;
/// Once a column has this many values, it is closed if over [`MAX_PERCENT_NEW`] of its lookups were new ones.
const TRIAL_VALUES: usize = 4096;
const MAX_PERCENT_NEW: usize = 95;

/// The numbers of one column's values.
#[derive(Default)]
struct ColumnNumbers {
    short: HashMap<Short, u32>,
    long: HashMap<Box<[u8]>, u32>,
    lookups: usize,
    /// Whether the column has stopped taking new values.
    is_closed: bool,
}

/// A value gets its number when it is first seen or never, so equal rows are packed alike.
#[derive(Default)]
pub(crate) struct Dictionary {
    by_column: Vec<ColumnNumbers>,
    entries: Vec<(u16, Box<[u8]>)>,
    bytes: usize,
}

impl Dictionary {
    pub(crate) fn make_room_for(&mut self, columns: usize) {
        self.by_column.resize_with(columns, ColumnNumbers::default);
    }

    #[inline(always)]
    pub(crate) fn number_of(&mut self, column: u16, row: &Row, text: Text) -> Option<u32> {
        let known = &mut self.by_column[usize::from(column)];
        known.lookups += 1;
        let found = match row.short(text) {
            Some(short) => known.short.get(&short),
            None if text.len() > MAX_VALUE_BYTES => return None,
            None => known.long.get(row.bytes(text)),
        };
        match found {
            Some(number) => Some(*number),
            None if known.is_closed => None,
            None => self.admit(column, row, text),
        }
    }

    /// Numbers a new value, or else closes its column for good.
    #[cold]
    fn admit(&mut self, column: u16, row: &Row, text: Text) -> Option<u32> {
        let number = self.entries.len() as u32;
        let known = &mut self.by_column[usize::from(column)];
        let count = known.short.len() + known.long.len();
        let seldom_repeats = count >= TRIAL_VALUES && count * 100 > known.lookups * MAX_PERCENT_NEW;
        if seldom_repeats || count >= MAX_VALUES_PER_COLUMN || self.bytes >= MEMORY_BUDGET {
            known.is_closed = true;
            return None;
        }
        match row.short(text) {
            Some(short) => known.short.insert(short, number),
            None => known.long.insert(row.bytes(text).into(), number),
        };
        Some(self.add(column, row.bytes(text)))
    }

    /// Numbers a value that will not be looked up.
    pub(crate) fn add(&mut self, column: u16, value: &[u8]) -> u32 {
        self.bytes += 2 * value.len() + OVERHEAD_PER_VALUE;
        self.entries.push((column, value.into()));
        self.entries.len() as u32 - 1
    }

    /// Each value and its column, in the order of their numbers.
    pub(crate) fn into_entries(self) -> Vec<(u16, Box<[u8]>)> {
        self.entries
    }
}
