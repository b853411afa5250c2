//! The notations for a date and time that are recognised without configuration.
//!
//! `01/02/2026` is left out unless AM or PM marks it as American: it means two different days.

use jiff::civil::Time;
use jiff::tz::Offset;

/// A time as it was written, which may lack a year or a zone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written {
    pub year: Option<i16>,
    pub month: i8,
    pub day: i8,
    pub time: Time,
    pub offset: Option<Offset>,
}

/// The time at the start of `text`, and the rest of the text.
#[inline]
pub(crate) fn leading(text: &str) -> Option<(Written, &str)> {
    let mut cursor = Cursor { bytes: text.as_bytes() };
    let written = match cursor.bytes {
        [b'1' | b'2', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..] => cursor.year_first()?,
        [b'0'..=b'9', ..] => cursor.day_first()?,
        [_, _, _, b' ' | b',', ..] => cursor.name_first()?,
        _ => return None,
    };
    Some((written, &text[text.len() - cursor.bytes.len()..]))
}

/// The time of day at the start of `text`, and the rest of the text.
pub(crate) fn time_of_day(text: &str) -> Option<(Time, &str)> {
    let mut cursor = Cursor { bytes: text.as_bytes() };
    Some((cursor.time_of_day()?, &text[text.len() - cursor.bytes.len()..]))
}

/// The text that is still unread. A step that fails may have moved it; [`Cursor::attempt`] undoes that.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
}

impl Cursor<'_> {
    /// `2026-01-02T03:04:05Z`, `2026/01/02 03:04:05`, `2026 Jan 2 03:04:05`, `20260102T030405Z`.
    #[inline]
    fn year_first(&mut self) -> Option<Written> {
        let year = Some(i16::from(self.two_digits()?) * 100 + i16::from(self.two_digits()?));
        let Some(separator) = self.one_of(b"-/. ") else {
            let month = self.two_digits()?;
            let day = self.two_digits()?;
            self.one_of(b"T")?;
            let time = Time::new(self.two_digits()?, self.two_digits()?, self.two_digits()?, self.fraction())
                .ok()?;
            return Some(Written { year, month, day, time, offset: self.zone() });
        };
        let month = if separator == b' ' {
            self.month()?
        } else {
            self.one_or_two_digits().or_else(|| self.month())?
        };
        self.one_of(&[separator])?;
        self.eat(b" ");
        let day = self.one_or_two_digits()?;
        self.one_of(b"Tt _-")?;
        self.eat(b"- ");
        self.eat(b" ");
        Some(Written { year, month, day, time: self.time_of_day()?, offset: self.zone() })
    }

    /// `02/Jan/2026:03:04:05 +0000`, `02-Jan-2026 03:04:05.678`, `1/2/2026 3:04:05 PM`.
    fn day_first(&mut self) -> Option<Written> {
        let first = self.one_or_two_digits()?;
        let separator = self.one_of(b"/- ")?;
        let named = self.month();
        let (month, day) = match named {
            Some(month) => (month, first),
            None => (first, self.one_or_two_digits()?),
        };
        self.one_of(&[separator])?;
        let year = Some(self.year()?);
        self.one_of(b": ")?;
        let before = self.bytes;
        let time = self.time_of_day()?;
        let is_american = before[..before.len() - self.bytes.len()].ends_with(b"M");
        (named.is_some() || is_american).then(|| Written { year, month, day, time, offset: self.zone() })
    }

    /// `Jan  2 03:04:05`, `Jan 2, 2026 3:04:05 PM`, `Fri Jan  2 03:04:05 UTC 2026`, `Fri, 02 Jan 2026 03:04:05 GMT`.
    #[inline]
    fn name_first(&mut self) -> Option<Written> {
        let mut month = self.month();
        let has_weekday = month.is_none();
        if has_weekday {
            let (name, rest) = self.bytes.split_first_chunk()?;
            if !matches!(name, b"Mon" | b"Tue" | b"Wed" | b"Thu" | b"Fri" | b"Sat" | b"Sun") {
                return None;
            }
            self.bytes = rest;
            self.eat(b",");
            self.one_of(b" ")?;
            month = self.month();
        }
        let Some(month) = month else { return self.day_first() };
        self.one_of(b" ")?;
        self.eat(b" ");
        let day = self.one_or_two_digits()?;
        self.eat(b",");
        let year = self.attempt(Self::spaced_year);
        self.one_of(b" ")?;
        let time = self.time_of_day()?;
        // In syslog the host comes next, and it may be called `UTC` or `2020`.
        let mut ahead = *self;
        let offset = ahead.zone();
        let late_year = ahead.attempt(Self::spaced_year);
        if has_weekday || year.is_some() || ahead.bytes.first().is_none_or(|next| *next == b':') {
            *self = ahead;
            return Some(Written { year: year.or(late_year), month, day, time, offset });
        }
        Some(Written { year, month, day, time, offset: None })
    }

    #[inline(always)]
    fn time_of_day(&mut self) -> Option<Time> {
        let mut hour = self.one_or_two_digits()?;
        self.one_of(b":")?;
        let minute = self.two_digits()?;
        // A leap second is read as the second before it.
        let second =
            if self.eat(b":") { self.two_digits().filter(|second| *second <= 60)?.min(59) } else { 0 };
        let nanos = self.fraction();
        if let [b' ', half @ (b'A' | b'P'), b'M', rest @ ..] = self.bytes
            && ends_word(rest)
            && (1..=12).contains(&hour)
        {
            hour = hour % 12 + if *half == b'P' { 12 } else { 0 };
            self.bytes = rest;
        }
        Time::new(hour, minute, second, nanos).ok()
    }

    /// Reads a fraction of a second, as nanoseconds. Returns 0 if there is none.
    #[inline(always)]
    fn fraction(&mut self) -> i32 {
        let ([b'.' | b',', b'0'..=b'9', ..] | [b':', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b' ' | b']', ..]) =
            self.bytes
        else {
            return 0;
        };
        const SCALE: [i32; 10] = [0, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
        self.bytes = &self.bytes[1..];
        let mut value = 0;
        let mut count = 0;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.bytes {
            if count < 9 {
                value = value * 10 + i32::from(digit - b'0');
                count += 1;
            }
            self.bytes = rest;
        }
        value * SCALE[count]
    }

    #[inline(always)]
    fn zone(&mut self) -> Option<Offset> {
        if let [b'Z' | b'z', rest @ ..] = self.bytes {
            self.bytes = rest;
            return Some(Offset::UTC);
        }
        self.attempt(|cursor| {
            cursor.eat(b" ");
            let named = cursor.attempt(Self::zone_name);
            cursor.attempt(Self::offset).or(named).filter(|_| ends_word(cursor.bytes))
        })
    }

    fn offset(&mut self) -> Option<Offset> {
        let sign = if self.one_of(b"+-")? == b'-' { -1 } else { 1 };
        let hours = self.two_digits().filter(|hours| *hours <= 14)?;
        let minutes = self.attempt(|cursor| {
            cursor.eat(b":");
            cursor.two_digits().filter(|minutes| *minutes < 60)
        });
        Offset::from_seconds(sign * (i32::from(hours) * 3600 + i32::from(minutes.unwrap_or(0)) * 60)).ok()
    }

    /// Names with several meanings (CST, IST) are left to the source's `timezone`.
    fn zone_name(&mut self) -> Option<Offset> {
        let length = self.bytes.iter().take(5).take_while(|byte| byte.is_ascii_uppercase()).count();
        let (name, rest) = self.bytes.split_at(length);
        let hours = match name {
            b"UTC" | b"GMT" | b"WET" => 0,
            b"CET" | b"BST" | b"WEST" => 1,
            b"CEST" | b"EET" | b"SAST" => 2,
            b"EEST" | b"MSK" => 3,
            b"HKT" | b"SGT" | b"AWST" => 8,
            b"JST" | b"KST" => 9,
            b"AEST" => 10,
            b"AEDT" => 11,
            b"NZST" => 12,
            b"NZDT" => 13,
            b"BRT" => -3,
            b"EDT" => -4,
            b"EST" | b"CDT" => -5,
            b"MDT" => -6,
            b"MST" | b"PDT" => -7,
            b"PST" => -8,
            _ => return None,
        };
        self.bytes = rest;
        Offset::from_hours(hours).ok()
    }

    #[inline(always)]
    fn month(&mut self) -> Option<i8> {
        let (name, rest) = self.bytes.split_first_chunk::<3>()?;
        const LOWER_CASE_BIT: u8 = 0x20;
        let month = match &[name[0] | LOWER_CASE_BIT, name[1] | LOWER_CASE_BIT, name[2] | LOWER_CASE_BIT] {
            b"jan" => 1,
            b"feb" => 2,
            b"mar" => 3,
            b"apr" => 4,
            b"may" => 5,
            b"jun" => 6,
            b"jul" => 7,
            b"aug" => 8,
            b"sep" => 9,
            b"oct" => 10,
            b"nov" => 11,
            b"dec" => 12,
            _ => return None,
        };
        self.bytes = rest;
        Some(month)
    }

    #[inline]
    fn spaced_year(&mut self) -> Option<i16> {
        self.one_of(b" ")?;
        self.year().filter(|_| ends_word(self.bytes))
    }

    #[inline]
    fn year(&mut self) -> Option<i16> {
        let century = self.two_digits().filter(|century| matches!(century, 19 | 20))?;
        Some(i16::from(century) * 100 + i16::from(self.two_digits()?))
    }

    #[inline(always)]
    fn two_digits(&mut self) -> Option<i8> {
        let [tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] = self.bytes else { return None };
        self.bytes = rest;
        Some(((tens - b'0') * 10 + (ones - b'0')) as i8)
    }

    #[inline]
    fn one_or_two_digits(&mut self) -> Option<i8> {
        self.two_digits().or_else(|| Some((self.one_of(b"0123456789")? - b'0') as i8))
    }

    #[inline]
    fn one_of<const N: usize>(&mut self, choices: &[u8; N]) -> Option<u8> {
        let (first, rest) = self.bytes.split_first()?;
        choices.iter().find(|choice| *choice == first)?;
        self.bytes = rest;
        Some(*first)
    }

    /// Skips `literal` if it comes next, and says whether it did.
    #[inline]
    fn eat<const N: usize>(&mut self, literal: &[u8; N]) -> bool {
        let Some(rest) = self.bytes.strip_prefix(literal) else { return false };
        self.bytes = rest;
        true
    }

    /// Moves on only if `step` succeeds.
    #[inline]
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = step(&mut ahead)?;
        *self = ahead;
        Some(found)
    }
}

#[inline]
fn ends_word(rest: &[u8]) -> bool {
    rest.first().is_none_or(|next| !next.is_ascii_alphanumeric() && !matches!(next, b'-' | b'_' | b'.'))
}
