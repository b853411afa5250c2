//! Bytes as text.

use std::borrow::Cow;

/// Decodes UTF-8, replacing what is invalid with U+FFFD, and turns lone carriage returns that end lines into newlines.
#[inline]
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    let text = match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => Cow::Owned(String::from_utf8_lossy(&rejoin_characters(bytes)).into_owned()),
    };
    if ends_lines_with_cr(bytes) { Cow::Owned(text.replace('\r', "\n")) } else { text }
}

/// Whether carriage returns end the lines. In text that has newlines, a lone one is part of its line, as in a progress bar.
#[inline]
pub(crate) fn ends_lines_with_cr(bytes: &[u8]) -> bool {
    memchr::memchr(b'\n', bytes).is_none() && memchr::memchr(b'\r', bytes).is_some()
}

/// A container runtime cuts a long line by bytes. Where that split a character, this moves its first
/// bytes from the end of one piece to the start of the next.
#[cold]
fn rejoin_characters(bytes: &[u8]) -> Vec<u8> {
    const PIECE_STARTS: [&[u8]; 3] = [b" P ", b" F ", br#""log":""#];
    let mut mended = Vec::with_capacity(bytes.len());
    // Where in `mended` the first bytes of a split character are, and how many there are.
    let mut cut_short = None;
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid().as_bytes();
        mended.extend_from_slice(valid);
        // A lone continuation byte at the start of a piece is the rest of that character.
        let is_tail = matches!(chunk.invalid(), [0x80..0xC0])
            && PIECE_STARTS.iter().any(|start| valid.ends_with(start));
        if let Some((at, length)) = cut_short.take().filter(|_| is_tail && matches!(valid[0], b'\n' | b'"')) {
            mended[at..].rotate_left(length);
        }
        if matches!(chunk.invalid(), [0xC2..0xF5, ..]) {
            cut_short = Some((mended.len(), chunk.invalid().len()));
        }
        mended.extend_from_slice(chunk.invalid());
    }
    mended
}
