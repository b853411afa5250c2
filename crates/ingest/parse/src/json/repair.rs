//! Walks over JSON text that need not be valid.

use std::fmt::Write;

use jiter::JsonErrorType;

use super::Fault;
use crate::scan::quoted;

/// The length of the object at the start of `text`, by its brackets alone. The error is the
/// length of a broken one, which ends where a string spans lines or a line starts another object.
pub(crate) fn extent(text: &str) -> Result<usize, usize> {
    let bytes = text.as_bytes();
    let (mut depth, mut in_string, mut at) = (0_usize, false, 0);
    loop {
        match (*bytes.get(at).ok_or(text.len())?, in_string) {
            (b'\n', _) if in_string || bytes.get(at + 1) == Some(&b'{') => return Err(at),
            (b'\\', true) if bytes.get(at + 1) != Some(&b'\n') => at += 1,
            (b'"', _) => in_string = !in_string,
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) if depth <= 1 => return Ok(at + 1),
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
    let length = extent(text).ok()?;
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
