//! Lengths of time, such as `5m` and `1h30m`.

use std::time::Duration;

use super::Result;
use super::cursor::Cursor;
use crate::Located;

const DAY_MILLIS: u64 = 86_400_000;
const UNIT_MILLIS: [(&str, u64); 6] =
    [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", DAY_MILLIS), ("w", 7 * DAY_MILLIS)];
/// Ten years, with as many leap days as they can have.
const MAX_MILLIS: u64 = 3653 * DAY_MILLIS;

/// Takes a duration, which is a whole number of milliseconds and not zero.
pub(super) fn duration(cursor: &mut Cursor) -> Result<Located<Duration>> {
    cursor.skip_space();
    let at = cursor.at;
    match millis(cursor.take_name()) {
        Some(millis @ 1..=MAX_MILLIS) => Ok(Located { value: Duration::from_millis(millis), at }),
        Some(_) => cursor.fail(at, "a duration must be above zero, and at most 10 years"),
        None => cursor.fail(at, "expected a duration such as `5m` or `1h30m`, in ms, s, m, h, d or w"),
    }
}

/// A sum that is too large to hold becomes the largest number.
fn millis(mut text: &str) -> Option<u64> {
    let mut total = 0_u64;
    loop {
        let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let (unit, unit_millis) = UNIT_MILLIS.into_iter().find(|(unit, _)| rest.starts_with(unit))?;
        if digits.is_empty() {
            return None;
        }
        let count = digits.parse().unwrap_or(u64::MAX);
        total = total.saturating_add(count.saturating_mul(unit_millis));
        text = &rest[unit.len()..];
        if text.is_empty() {
            return Some(total);
        }
    }
}
