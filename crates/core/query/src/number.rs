use std::cmp::Ordering;

/// A number in a comparison. Whole ones stay exact, since ids outgrow a float's digits.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Whole(i128),
    Fraction(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let fraction = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Self::Fraction);
        text.parse::<i64>().map(i128::from).or_else(|_| text.parse()).ok().map(Self::Whole).or_else(fraction)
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
