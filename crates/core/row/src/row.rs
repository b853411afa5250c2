use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Level;

/// A piece of text held by a [`Row`]. It means nothing to another row, or after [`Row::clear`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Text {
    start: u32,
    /// The top bit is the mark of a literal, which keeps a `Text` to one register.
    marked_length: u32,
}

const LITERAL: u32 = 1 << 31;

impl Text {
    #[inline]
    pub fn len(self) -> usize {
        (self.marked_length & !LITERAL) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The `length` bytes from `offset` on, which must be whole characters of this text.
    #[inline]
    pub fn part(self, offset: usize, length: usize) -> Self {
        debug_assert!(offset + length <= self.len());
        let start = self.start + offset as u32;
        Self { start, marked_length: length as u32 }
    }

    /// Marks a value that was a JSON number, boolean, array or object. The mark is not stored.
    #[inline]
    pub fn as_literal(self) -> Self {
        Self { marked_length: self.marked_length | LITERAL, ..self }
    }

    #[inline]
    pub fn is_literal(self) -> bool {
        self.marked_length & LITERAL != 0
    }

    #[inline]
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }
}

/// A text of under 16 bytes, in a form that is quick to compare and hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Short(u64, u64);

/// Where some text lies in memory, and a row's copy of it. It holds only while that text stays as it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Copied {
    address: usize,
    copy: Text,
}

/// One event. All its text shares one buffer, so a row that is cleared and
/// filled again allocates nothing.
///
/// Its serde form is for passing it to a child process. What is stored is [`Row::write_json`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub ts: Timestamp,
    /// The event had no usable time, so `ts` is when it arrived.
    pub ts_guessed: bool,
    pub host: Option<Text>,
    pub service: Option<Text>,
    pub level: Option<Level>,
    pub message: Option<Text>,
    pub parse_error: Option<Text>,
    /// Names and values, in the event's own order.
    pub fields: Vec<(Text, Text)>,
    /// The stream that the event came from. With `seq` it tells apart events that are otherwise equal.
    pub origin: Option<Text>,
    pub seq: Option<i64>,
    buffer: String,
}

impl Row {
    #[inline]
    pub fn clear(&mut self) {
        let Self { ts, ts_guessed, host, service, level, message, parse_error, fields, origin, seq, buffer } =
            self;
        (*ts, *ts_guessed, *level, *seq) = (Timestamp::UNIX_EPOCH, false, None, None);
        [*host, *service, *message, *parse_error, *origin] = [None; 5];
        fields.clear();
        buffer.clear();
    }

    /// Copies `text` into the row.
    #[inline]
    pub fn keep(&mut self, text: &str) -> Text {
        self.keep_with(|buffer| buffer.push_str(text))
    }

    /// Copies `text` for [`Row::keep_part`]. One long copy costs less than many short ones.
    #[inline]
    pub fn keep_whole(&mut self, text: &str) -> Copied {
        Copied { address: text.as_ptr().addr(), copy: self.keep(text) }
    }

    /// Finds `text` in the copy of what it is a slice of, or else copies it.
    #[inline(always)]
    pub fn keep_part(&mut self, whole: Copied, text: &str) -> Text {
        let offset = text.as_ptr().addr().wrapping_sub(whole.address);
        if offset < whole.copy.len() && text.len() <= whole.copy.len() - offset {
            return whole.copy.part(offset, text.len());
        }
        self.keep(text)
    }

    /// Keeps whatever `write` appends to the row's buffer.
    #[inline]
    pub fn keep_with(&mut self, write: impl FnOnce(&mut String)) -> Text {
        let start = self.buffer.len() as u32;
        write(&mut self.buffer);
        Text { start, marked_length: self.buffer.len() as u32 - start }
    }

    /// Keeps the dotted name `parent.child`.
    #[inline]
    pub fn keep_joined(&mut self, parent: Text, child: &str) -> Text {
        self.keep_with(|buffer| {
            buffer.extend_from_within(parent.range());
            buffer.push('.');
            buffer.push_str(child);
        })
    }

    pub fn held_bytes(&self) -> usize {
        self.buffer.len()
    }

    /// As many whole characters of `text` as fit in `max_bytes`.
    pub fn shortened(&self, text: Text, max_bytes: usize) -> Text {
        text.part(0, self.text(text).floor_char_boundary(max_bytes))
    }

    #[inline]
    pub fn text(&self, text: Text) -> &str {
        &self.buffer[text.range()]
    }

    /// [`Row::text`] without the check for character boundaries.
    #[inline]
    pub fn bytes(&self, text: Text) -> &[u8] {
        &self.buffer.as_bytes()[text.range()]
    }

    /// The `N` bytes from the start of `text` on, if the buffer has that many.
    #[inline]
    pub(crate) fn block_at<const N: usize>(&self, text: Text) -> Option<&[u8; N]> {
        self.buffer.as_bytes().get(text.start as usize..)?.first_chunk()
    }

    #[inline(always)]
    pub fn short(&self, text: Text) -> Option<Short> {
        static ONES_THEN_ZEROS: [[u8; 16]; 2] = [[0xFF; 16], [0; 16]];
        let length = Some(text.len()).filter(|length| *length < 16)?;
        let block = self.block_at(text).copied().unwrap_or_else(|| {
            let mut block = [0; 16];
            block[..length].copy_from_slice(self.bytes(text));
            block
        });
        let mask = ONES_THEN_ZEROS.as_flattened()[16 - length..].first_chunk()?;
        let number = u128::from_le_bytes(block) & u128::from_le_bytes(*mask) | (length as u128) << 120;
        Some(Short(number as u64, (number >> 64) as u64))
    }

    #[inline]
    pub fn push_field(&mut self, name: &str, value: &str) {
        let field = (self.keep(name), self.keep(value));
        self.fields.push(field);
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        let found = self.fields.iter().find(|(key, _)| self.bytes(*key) == name.as_bytes());
        found.map(|(_, value)| self.text(*value))
    }

    /// Milliseconds since the epoch, and the nanoseconds below them.
    #[inline]
    pub fn split_time(&self) -> (i64, i32) {
        let nanos = self.ts.subsec_nanosecond();
        let millis = self.ts.as_second() * 1000 + i64::from(nanos.div_euclid(1_000_000));
        (millis, nanos.rem_euclid(1_000_000))
    }

    /// Gives each repeated field name a suffix (`a`, `a_2`, `a_3`), so that no value hides another.
    #[inline]
    pub fn rename_repeated_fields(&mut self) {
        if self.has_repeated_name() {
            self.add_suffixes();
        }
    }

    /// Compares whole names only where their lengths and ends agree, which is rare.
    #[inline]
    fn has_repeated_name(&self) -> bool {
        const MAX_SEARCHED: usize = 128;
        if self.fields.len() > MAX_SEARCHED {
            let mut seen = HashSet::with_capacity(self.fields.len());
            return !self.fields.iter().all(|(name, _)| seen.insert(self.bytes(*name)));
        }
        let mut seen = [0_u64; 16];
        self.fields.iter().enumerate().any(|(index, (name, _))| {
            let name = self.bytes(*name);
            let byte = |at: usize| usize::from(name.get(at).copied().unwrap_or(0));
            let hash =
                name.len() * 67 + byte(0) * 29 + byte(name.len() / 2) * 7 + byte(name.len().wrapping_sub(1));
            let (word, bit) = (&mut seen[hash / 64 % 16], 1 << (hash % 64));
            let may_repeat = *word & bit != 0;
            *word |= bit;
            may_repeat && self.fields[..index].iter().any(|(earlier, _)| self.bytes(*earlier) == name)
        })
    }

    #[cold]
    fn add_suffixes(&mut self) {
        // Per name, the last suffix that was tried; 0 until the name's first use is passed.
        let mut suffixes: HashMap<String, usize> = HashMap::with_capacity(self.fields.len());
        suffixes.extend(self.fields.iter().map(|(name, _)| (self.text(*name).to_owned(), 0)));
        for index in 0..self.fields.len() {
            let name = self.text(self.fields[index].0).to_owned();
            let mut suffix = suffixes[&name] + 1;
            if suffix > 1 {
                while suffixes.contains_key(&format!("{name}_{suffix}")) {
                    suffix += 1;
                }
                let renamed = format!("{name}_{suffix}");
                self.fields[index].0 = self.keep(&renamed);
                suffixes.insert(renamed, 1);
            }
            suffixes.insert(name, suffix);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_never_takes_the_name_of_a_later_field() {
        let mut row = Row::default();
        for (name, value) in [("a", "1"), ("a", "2"), ("a_2", "3"), ("a", "4")] {
            row.push_field(name, value);
        }
        row.rename_repeated_fields();
        let names: Vec<_> = row.fields.iter().map(|(name, _)| row.text(*name)).collect();
        assert_eq!(names, ["a", "a_3", "a_2", "a_4"]);
    }
}
