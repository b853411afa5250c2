use std::cmp::Ordering;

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
    pub fn parse(text: &str) -> Option<Self> {
        // Nearly every whole number fits 64 bits, which are quicker to parse than 128.
        if let Ok(whole) = text.parse::<i64>() {
            return Some(Self::Whole(whole.into()));
        }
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

    fn as_float(self) -> f64 {
        match self {
            Self::Whole(number) => number as f64,
            Self::Fraction(number) => number,
        }
    }
}
