//! Counts since 1970, read in decimal so that no digit is rounded.

use jiff::Timestamp;

use crate::scan::digits;

/// Digits before the point in a count of seconds, from 2001 to 2286.
const SECOND_DIGITS: i32 = 10;
const NANOSECOND_DIGITS: i32 = 9;

/// Reads `1767225600`, `1767225600123.5` or `1.7672256e9`. `unit_digits` is 0 for seconds, 3 for
/// milliseconds and so on; without it, the size of the number tells.
pub(super) fn read(text: &str, unit_digits: Option<i32>) -> Option<Timestamp> {
    let (whole, rest) = digits(text);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), digits);
    let exponent: i8 = if rest.is_empty() { 0 } else { rest.strip_prefix(['e', 'E'])?.parse().ok()? };
    let before_point = i32::try_from(whole.len()).ok()?.checked_add(exponent.into())?;
    // Counts from the year 2000 are one digit shorter.
    let guessed_unit_digits = (before_point - SECOND_DIGITS + 1).max(0) / 3 * 3;
    let second_digits = before_point - unit_digits.unwrap_or(guessed_unit_digits);
    if !(1..=SECOND_DIGITS).contains(&second_digits) || before_point > SECOND_DIGITS + NANOSECOND_DIGITS {
        return None;
    }
    let mut all = whole.bytes().chain(fraction.bytes());
    let mut take =
        |count| (0..count).fold(0, |sum, _| sum * 10 + i64::from(all.next().unwrap_or(b'0') - b'0'));
    let seconds = take(second_digits);
    let nanoseconds = take(NANOSECOND_DIGITS);
    Timestamp::new(seconds, nanoseconds as i32).ok()
}
