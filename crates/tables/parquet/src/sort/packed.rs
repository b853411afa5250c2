//! A row as one string of bytes, which is cheap to sort, compare and spill however many columns
//! the table has. It never leaves the process.
//!
//! A fixed head is followed by a cell for each text: its number in the dictionary, or else its
//! column, its length and its bytes.

use silt_row::Row;

// The numbers of the columns that hold text. Those of the fields follow.
pub(crate) const HOST: u16 = 0;
pub(crate) const SERVICE: u16 = 1;
pub(crate) const LEVEL: u16 = 2;
pub(crate) const MESSAGE: u16 = 3;
pub(crate) const PARSE_ERROR: u16 = 4;
pub(crate) const ORIGIN: u16 = 5;
pub(crate) const ATTRIBUTE_NAME: u16 = 6;
pub(crate) const ATTRIBUTE_VALUE: u16 = 7;
pub(crate) const FIRST_FIELD: u16 = 8;

/// The head holds milliseconds (8 bytes), nanoseconds (4), `seq` (8) and flags (1).
const HEAD_BYTES: usize = 21;

// The head's flags.
const HAS_SEQ: u8 = 1;
const HAS_ORIGIN: u8 = 1 << 1;
const TS_GUESSED: u8 = 1 << 2;
const IS_PARSE_ERROR: u8 = 1 << 3;

/// Set in a cell's first word if the other bits are the length of a text, and not a dictionary number.
const SPELLED: u32 = 1 << 31;

#[inline]
pub(crate) fn put_head(out: &mut Vec<u8>, row: &Row) {
    let (millis, nanos) = row.split_time();
    let flag = |bit: u8, is_set: bool| if is_set { bit } else { 0 };
    let flags = flag(HAS_SEQ, row.seq.is_some())
        | flag(HAS_ORIGIN, row.origin.is_some())
        | flag(TS_GUESSED, row.ts_guessed)
        | flag(IS_PARSE_ERROR, row.parse_error.is_some());
    let mut head = [0; HEAD_BYTES];
    head[..8].copy_from_slice(&millis.to_le_bytes());
    head[8..12].copy_from_slice(&nanos.to_le_bytes());
    head[12..20].copy_from_slice(&row.seq.unwrap_or_default().to_le_bytes());
    head[20] = flags;
    out.extend_from_slice(&head);
}

#[inline]
pub(crate) fn put_numbered(out: &mut Vec<u8>, number: u32) {
    out.extend_from_slice(&number.to_le_bytes());
}

#[inline]
pub(crate) fn put_spelled(out: &mut Vec<u8>, column: u16, value: &[u8]) {
    out.extend_from_slice(&(SPELLED | value.len() as u32).to_le_bytes());
    out.extend_from_slice(&column.to_le_bytes());
    out.extend_from_slice(value);
}

/// A packed row whose head has been read.
pub(crate) struct Unpacked<'a> {
    pub millis: i64,
    pub nanos: i32,
    pub seq: Option<i64>,
    pub guessed: bool,
    pub is_parse_error: bool,
    /// Whether it has both `origin` and `seq`. Without them, two equal rows may well be two events.
    pub has_place: bool,
    pub cells: Cells<'a>,
}

#[inline]
pub(crate) fn unpack(packed: &[u8]) -> Unpacked<'_> {
    let mut cells = Cells(packed);
    let millis = i64::from_le_bytes(cells.array());
    let nanos = i32::from_le_bytes(cells.array());
    let seq = i64::from_le_bytes(cells.array());
    let flags = u8::from_le_bytes(cells.array());
    let has = |bit: u8| flags & bit != 0;
    Unpacked {
        millis,
        nanos,
        seq: has(HAS_SEQ).then_some(seq),
        guessed: has(TS_GUESSED),
        is_parse_error: has(IS_PARSE_ERROR),
        has_place: has(HAS_SEQ) && has(HAS_ORIGIN),
        cells,
    }
}

/// One text of a packed row.
pub(crate) enum Cell<'a> {
    Numbered(u32),
    Spelled { column: u16, value: &'a [u8] },
}

/// What is left of a packed row.
pub(crate) struct Cells<'a>(&'a [u8]);

impl Cells<'_> {
    #[inline]
    fn array<const N: usize>(&mut self) -> [u8; N] {
        let (bytes, rest) = self.0.split_first_chunk().expect("a whole packed row");
        self.0 = rest;
        *bytes
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cell<'a>;

    #[inline]
    fn next(&mut self) -> Option<Cell<'a>> {
        if self.0.is_empty() {
            return None;
        }
        let word = u32::from_le_bytes(self.array());
        if word & SPELLED == 0 {
            return Some(Cell::Numbered(word));
        }
        let column = u16::from_le_bytes(self.array());
        Some(Cell::Spelled { column, value: self.0.split_off(..(word & !SPELLED) as usize)? })
    }
}
