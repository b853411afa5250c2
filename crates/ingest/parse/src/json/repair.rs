//! Walks over JSON text that need not be valid.

use std::fmt::Write;

use jiter::JsonErrorType;

use super::fault::Fault;
use crate::scan::quoted;

/// How far an object reaches, judged by its brackets alone.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub length: usize,
    /// If its brackets never close, it ends where a string spans lines, a line starts another object, or the text ends.
    pub is_closed: bool,
}

/// Measures the object at the start of `text`.
pub(crate) fn extent(text: &str) -> Extent {
    let bytes = text.as_bytes();
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut at = 0;
    loop {
        let Some(&byte) = bytes.get(at) else { return Extent { length: text.len(), is_closed: false } };
        match (byte, in_string) {
            (b'\n', _) if in_string || bytes.get(at + 1) == Some(&b'{') => {
                return Extent { length: at, is_closed: false };
            }
            (b'\\', true) if bytes.get(at + 1) != Some(&b'\n') => at += 1,
            (b'"', _) => in_string = !in_string,
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) if depth <= 1 => return Extent { length: at + 1, is_closed: true },
            (b'}' | b']', false) => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// Mends what loggers get wrong inside strings: half a surrogate pair, a raw control character, an
/// escape such as `\x22`. Returns the mended object, and its length in `text`.
#[cold]
pub(super) fn strings(text: &str, fault: &Fault) -> Option<(String, usize)> {
    use JsonErrorType::{
        ControlCharacterWhileParsingString, InvalidEscape, InvalidUnicodeCodePoint,
        LoneLeadingSurrogateInHexEscape, UnexpectedEndOfHexEscape,
    };
    let Fault::Syntax(
        ControlCharacterWhileParsingString
        | InvalidEscape
        | InvalidUnicodeCodePoint
        | LoneLeadingSurrogateInHexEscape
        | UnexpectedEndOfHexEscape,
    ) = fault
    else {
        return None;
    };
    let Extent { length, is_closed: true } = extent(text) else { return None };
    let mut mended = String::with_capacity(length + 16);
    let mut rest = &text[..length];
    while let Some((between, after_quote)) = rest.split_once('"') {
        let (string, after) = quoted(after_quote)?;
        mended.extend([between, "\""]);
        mend(string, &mut mended);
        mended.push('"');
        rest = after;
    }
    mended.push_str(rest);
    Some((mended, length))
}

/// Appends the inside of one string as valid JSON. `D800..DC00` is the first half of a surrogate pair.
fn mend(mut string: &str, out: &mut String) {
    while let Some(at) = string.find(|c| c == '\\' || c < ' ') {
        out.push_str(&string[..at]);
        string = &string[at..];
        let next_unit = string.get(6..).and_then(code_unit);
        let (replacement, length) = match (code_unit(string), string.as_bytes()) {
            (Some(0xD800..0xDC00), _) if matches!(next_unit, Some(0xDC00..0xE000)) => (&string[..12], 12),
            (Some(0xD800..0xE000), _) => ("\u{fffd}", 6),
            (Some(_), _) => (&string[..6], 6),
            (_, [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..]) => (&string[..2], 2),
            (_, [b'\\', ..]) => ("\\\\", 1),
            (_, control) => {
                write!(out, "\\u{:04x}", control[0]).expect("a String takes every write");
                ("", 1)
            }
        };
        out.push_str(replacement);
        string = &string[length..];
    }
    out.push_str(string);
}

/// The value of the `\uXXXX` escape at the start of `text`.
fn code_unit(text: &str) -> Option<u32> {
    let hex = text.strip_prefix("\\u")?.get(..4)?;
    hex.chars().try_fold(0, |unit, digit| Some(unit * 16 + digit.to_digit(16)?))
}

/// Appends valid JSON without the white space between its tokens.
pub(super) fn compact(mut json: &str, out: &mut String) {
    while let Some((between, after_quote)) = json.split_once('"') {
        let (string, after) = quoted(after_quote).unwrap_or((after_quote, ""));
        out.extend(between.split_ascii_whitespace().chain(["\"", string, "\""]));
        json = after;
    }
    out.extend(json.split_ascii_whitespace());
}
