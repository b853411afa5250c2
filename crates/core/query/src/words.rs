//! What a word is, for matching and for the word filters in stored files.
//!
//! Files depend on these rules and on the hash: changing either needs a new filter version.

use xxhash_rust::xxh3::xxh3_64;

/// Words longer than this share one length class.
pub const MAX_LENGTH_CLASS: u8 = 15;

/// Stands for a word, or an IPv4 address, in a filter. Its low bits hold the word's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Token(pub u64);

impl Token {
    #[inline]
    fn of(word: &[u8]) -> Self {
        let mask = u64::from(MAX_LENGTH_CLASS);
        Self(xxh3_64(word) & !mask | (word.len() as u64).min(mask))
    }

    #[inline]
    pub fn length_class(self) -> u8 {
        self.0 as u8 & MAX_LENGTH_CLASS
    }
}

/// As for `grep -w`: letters, digits and the underscore.
#[inline]
pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// One spelling for all cases of a letter. Nothing outside ASCII folds into it, so that
/// text can be searched for ASCII after folding only that.
fn fold_char(c: char) -> char {
    fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
        (chars.len() == 1).then(|| chars.next())?
    }
    let upper = only(c.to_uppercase()).unwrap_or(c);
    only(upper.to_lowercase()).filter(|lower| lower.is_ascii() == c.is_ascii()).unwrap_or(c)
}

/// Replaces `out` with `text` in one case.
#[inline]
pub fn fold(text: &str, out: &mut String) {
    out.clear();
    if text.is_ascii() {
        out.push_str(text);
        out.make_ascii_lowercase();
    } else {
        out.extend(text.chars().map(fold_char));
    }
}

/// Visits the token of each word in `folded`. Four numbers joined by dots also give one
/// for the whole, as an address's own words are too common to narrow a search.
#[inline]
pub fn for_each_token(folded: &str, mut visit: impl FnMut(Token)) {
    let bytes = folded.as_bytes();
    // Where the last three words began, and how many of them are numbers that lead up to this one.
    let (mut starts, mut numbers) = ([0; 3], 0);
    let mut word = |start: usize, end: usize| {
        visit(Token::of(&bytes[start..end]));
        let is_number = end - start <= 3 && bytes[start].is_ascii_digit();
        if is_number && numbers >= 3 {
            visit(Token::of(&bytes[starts[0]..end]));
        }
        let leads_on =
            is_number && bytes.get(end) == Some(&b'.') && bytes.get(end + 1).is_some_and(u8::is_ascii_digit);
        (starts, numbers) = ([starts[1], starts[2], start], if leads_on { numbers + 1 } else { 0 });
    };
    if folded.is_ascii() {
        return ascii_words(bytes, word);
    }
    for found in folded.split(|c| !is_word_char(c)).filter(|found| !found.is_empty()) {
        let start = found.as_ptr().addr() - bytes.as_ptr().addr();
        word(start, start + found.len());
    }
}

/// Finds the edges of words 64 bytes at a time, as bits, since a branch per byte would mostly be guessed wrong.
#[inline]
fn ascii_words(bytes: &[u8], mut word: impl FnMut(usize, usize)) {
    const IS_WORD: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128 {
            table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
            byte += 1;
        }
        table
    };
    let mut start = None;
    for (index, chunk) in bytes.chunks(64).enumerate() {
        let inside =
            chunk.iter().rev().fold(0u64, |bits, byte| bits << 1 | u64::from(IS_WORD[usize::from(*byte)]));
        let mut edges = inside ^ (inside << 1 | u64::from(start.is_some()));
        while edges != 0 {
            let at = index * 64 + edges.trailing_zeros() as usize;
            edges &= edges - 1;
            match start.take() {
                Some(start) => word(start, at),
                None => start = Some(at),
            }
        }
    }
    if let Some(start) = start {
        word(start, bytes.len());
    }
}
