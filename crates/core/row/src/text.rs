//! Handles to the text that a [`Row`](crate::Row) holds.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A piece of a row's buffer, which [`Row::text`](crate::Row::text) turns into a `&str`.
///
/// It means nothing to another row, or after its row is cleared.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Text {
    start: u32,
    /// The length in bytes, with [`LITERAL_BIT`] on top. Sharing the word keeps a `Text` to one register.
    marked_length: u32,
}

const LITERAL_BIT: u32 = 1 << 31;

impl Text {
    #[inline]
    pub(crate) fn new(start: usize, length: usize) -> Self {
        Self { start: start as u32, marked_length: length as u32 }
    }

    /// Its length in bytes.
    #[inline]
    pub fn len(self) -> usize {
        (self.marked_length & !LITERAL_BIT) as usize
    }

    /// Whether it is the empty string.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The `length` bytes from `offset` on, which must be whole characters. A part is never a literal.
    #[inline]
    pub fn part(self, offset: usize, length: usize) -> Self {
        debug_assert!(offset + length <= self.len());
        Self::new(self.start as usize + offset, length)
    }

    /// Marks a value that was a JSON number, boolean, array or object, so that a VRL program can be given it
    /// with its type. The mark is not stored in the lake.
    #[inline]
    pub fn as_literal(self) -> Self {
        Self { marked_length: self.marked_length | LITERAL_BIT, ..self }
    }

    /// Whether it has the mark of [`Text::as_literal`].
    #[inline]
    pub fn is_literal(self) -> bool {
        self.marked_length & LITERAL_BIT != 0
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }
}

/// A text of under 16 bytes, packed into two words that are quicker to compare and hash than a string.
///
/// The text comes first, then zeros, and the last byte is the length, which tells `"a"` from `"a\0"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Short(u64, u64);

impl Short {
    pub(crate) const BYTES: usize = 16;
    const LENGTH_SHIFT: u32 = u128::BITS - u8::BITS;

    /// Packs the first `length` bytes of `block`. `length` must be less than [`Short::BYTES`].
    #[inline(always)]
    pub(crate) fn pack(block: [u8; Self::BYTES], length: usize) -> Self {
        // A window that slides over this table is a mask of `length` bytes, found without a branch or a shift.
        static ONES_THEN_ZEROS: [[u8; Short::BYTES]; 2] = [[0xFF; Short::BYTES], [0; Short::BYTES]];
        let window = &ONES_THEN_ZEROS.as_flattened()[Self::BYTES - length..];
        let mask = window.first_chunk().expect("the zeros alone fill a window");
        let text = u128::from_le_bytes(block) & u128::from_le_bytes(*mask);
        let packed = text | ((length as u128) << Self::LENGTH_SHIFT);
        Self(packed as u64, (packed >> u64::BITS) as u64)
    }
}

/// Links a string outside a row to the row's copy of it: see [`Row::keep_whole`](crate::Row::keep_whole).
///
/// It is valid only while the original string is neither changed nor freed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Copied {
    /// Where the original starts in memory. It is only compared, and never read through.
    pub(crate) address: usize,
    pub(crate) copy: Text,
}
