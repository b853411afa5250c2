//! What a word is, for matching and for the word filters in stored files.
//!
//! Files depend on these rules and on the hash: changing either needs a new filter version.

use xxhash_rust::xxh3::xxh3_64;

/// Words longer than this share one length class.
pub const MAX_LENGTH_CLASS: u8 = 15;
/// The longest of the four numbers in an IPv4 address.
const MAX_OCTET_DIGITS: usize = 3;
/// ASCII is scanned in chunks that have one bit of a `u64` for each byte.
const CHUNK_BYTES: usize = u64::BITS as usize;

/// Stands for a word, or an IPv4 address, in a filter. Its low bits hold the word's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Token(pub u64);

impl Token {
    #[inline]
    fn of(word: &[u8]) -> Self {
        let mask = u64::from(MAX_LENGTH_CLASS);
        Self((xxh3_64(word) & !mask) | (word.len() as u64).min(mask))
    }

    /// The word's length in bytes, or [`MAX_LENGTH_CLASS`] if it is longer.
    #[inline]
    pub fn length_class(self) -> u8 {
        self.0 as u8 & MAX_LENGTH_CLASS
    }
}

/// As for `grep -w`: letters, digits and the underscore.
#[inline]
pub(crate) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Maps every case of a letter to one of them. No other character is mapped to ASCII, as the Kelvin sign would be
/// to `k`. So a search for ASCII text needs to fold only the ASCII bytes of a value.
fn fold_char(c: char) -> char {
    fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if chars.len() == 1 { chars.next() } else { None }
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
    // Where the previous three words began, oldest first. If this word ends an address, the oldest begins it.
    let mut previous_starts = [0; 3];
    // How many numbers, each followed by a dot, come directly before this word.
    let mut octets_before = 0;
    let mut word = |start: usize, end: usize| {
        visit(Token::of(&bytes[start..end]));
        let is_octet = end - start <= MAX_OCTET_DIGITS && bytes[start].is_ascii_digit();
        if is_octet && octets_before >= previous_starts.len() {
            visit(Token::of(&bytes[previous_starts[0]..end]));
        }
        let address_goes_on =
            is_octet && bytes.get(end) == Some(&b'.') && bytes.get(end + 1).is_some_and(u8::is_ascii_digit);
        octets_before = if address_goes_on { octets_before + 1 } else { 0 };
        previous_starts = [previous_starts[1], previous_starts[2], start];
    };
    if folded.is_ascii() {
        return ascii_words(bytes, word);
    }
    for found in folded.split(|c| !is_word_char(c)).filter(|found| !found.is_empty()) {
        let start = found.as_ptr().addr() - bytes.as_ptr().addr();
        word(start, start + found.len());
    }
}

/// Calls `word` with the start and end of each word. It works on bit masks, since the processor would often
/// mispredict a branch for each byte.
#[inline]
fn ascii_words(bytes: &[u8], mut word: impl FnMut(usize, usize)) {
    const IS_WORD: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 128 {
            table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
            byte += 1;
        }
        table
    };
    // Where the current word began, while the scan is inside one.
    let mut start = None;
    for (index, chunk) in bytes.chunks(CHUNK_BYTES).enumerate() {
        // Bit `i` says whether byte `i` is part of a word.
        let mut in_word = 0_u64;
        for byte in chunk.iter().rev() {
            in_word = (in_word << 1) | u64::from(IS_WORD[usize::from(*byte)]);
        }
        // A word begins or ends wherever a byte differs in this from the byte before it.
        let previous_in_word = (in_word << 1) | u64::from(start.is_some());
        let mut edges = in_word ^ previous_in_word;
        while edges != 0 {
            let at = index * CHUNK_BYTES + edges.trailing_zeros() as usize;
            // Clears the lowest bit that is set.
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
