use std::cmp::Ordering;
use std::fmt;

/// A number in a comparison. Whole ones stay exact, since ids outgrow a float's digits.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// An integer that was written with digits alone.
    Whole(i128),
    /// Any other finite number, such as `1.5` or `2e3`.
    Fraction(f64),
}

impl Number {
    /// Returns `None` unless all of `text` is a finite number.
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_short(text.as_bytes()).or_else(|| Self::parse_any(text))
    }

    /// Nearly every number in a log is a few digits, perhaps with a point. One pass is enough for those.
    #[inline]
    fn parse_short(text: &[u8]) -> Option<Self> {
        const POWERS_OF_TEN: [f64; f64::DIGITS as usize] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
        if text.len() > POWERS_OF_TEN.len() || !text.first()?.is_ascii_digit() {
            return None;
        }
        let mut digits = 0_i64;
        let mut decimals = None;
        for (index, byte) in text.iter().enumerate() {
            match byte {
                b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
                b'.' if decimals.is_none() => decimals = Some(text.len() - index - 1),
                _ => return None,
            }
        }
        Some(match decimals {
            // Both numbers are exact as floats, so their quotient is rounded correctly.
            Some(decimals) => Self::Fraction(digits as f64 / POWERS_OF_TEN[decimals]),
            None => Self::Whole(digits.into()),
        })
    }

    fn parse_any(text: &str) -> Option<Self> {
        if let Ok(whole) = text.parse::<i128>() {
            return Some(Self::Whole(whole));
        }
        let fraction: f64 = text.parse().ok()?;
        fraction.is_finite().then_some(Self::Fraction(fraction))
    }

    pub(crate) fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => Some(a.cmp(&b)),
            (a, b) => a.as_float().partial_cmp(&b.as_float()),
        }
    }

    /// The nearest float.
    #[inline]
    pub fn as_float(self) -> f64 {
        match self {
            // From 64 bits this is one instruction.
            Self::Whole(number) if i64::try_from(number).is_ok() => number as i64 as f64,
            Self::Whole(number) => number as f64,
            Self::Fraction(number) => number,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Whole(number) => number.fmt(f),
            Self::Fraction(number) => number.fmt(f),
        }
    }
}
