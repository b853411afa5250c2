//! Bytes as text.

use std::borrow::Cow;

/// Invalid UTF-8 becomes U+FFFD.
#[inline]
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    let text = match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => Cow::Owned(String::from_utf8_lossy(&rejoin_characters(bytes)).into_owned()),
    };
    if ends_lines_with_cr(bytes) { Cow::Owned(text.replace('\r', "\n")) } else { text }
}

/// Beside newlines, a lone carriage return is part of its line, as in a progress bar.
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
    let mut cut_short = None;
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid().as_bytes();
        mended.extend_from_slice(valid);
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
