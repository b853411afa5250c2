//! What a term asks of one value.

use std::cmp::Ordering;
use std::ops::Range;

use memchr::memmem::Finder;
use regex::Regex;

use crate::words::Token;
use crate::{Number, Pattern};

/// Text is folded and searched in pieces that stay in the processor's cache.
const WINDOW_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    AtMost,
    AtLeast,
    Greater,
}

impl Comparison {
    pub(crate) fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Check {
    Exists,
    Text(Box<Pattern>),
    /// The whole value, in this very case.
    Exact(String),
    Regex(Regex),
    Compare(Comparison, Number),
}

impl Check {
    pub fn passes(&self, value: &str) -> bool {
        match self {
            Self::Exists => true,
            Self::Text(pattern) => pattern.matches(value),
            Self::Exact(text) => value == text,
            Self::Regex(regex) => regex.is_match(value),
            Self::Compare(..) => Number::parse(value).is_some_and(|number| self.passes_number(number)),
        }
    }

    /// Whether this is a comparison that `number` passes.
    pub fn passes_number(&self, number: Number) -> bool {
        let Self::Compare(comparison, limit) = self else { return false };
        number.compare(*limit).is_some_and(|order| comparison.accepts(order))
    }

    /// Whether it is sure that no number, written in digits, passes.
    pub fn needs_a_letter(&self) -> bool {
        matches!(self, Self::Text(pattern) if pattern.ascii_part().contains(char::is_alphabetic))
    }

    /// [`Check::passes`] for values that lie end to end: value `i` is `text[offsets[i]..offsets[i + 1]]`.
    /// Visits the index of each that passes, in order.
    pub fn for_each_passing(&self, text: &[u8], offsets: &[i32], mut visit: impl FnMut(usize)) {
        let value = |index: usize| &text[offsets[index] as usize..offsets[index + 1] as usize];
        let mut check = |index: usize| {
            if std::str::from_utf8(value(index)).is_ok_and(|value| self.passes(value)) {
                visit(index);
            }
        };
        let count = offsets.len() - 1;
        let needle = if let Self::Text(pattern) = self { pattern.ascii_part() } else { "" };
        if needle.is_empty() {
            return (0..count).for_each(check);
        }
        // One search across many values finds the few that are worth checking.
        let (finder, mut window, mut first) = (Finder::new(needle), Vec::new(), 0);
        while first < count {
            let base = offsets[first] as usize;
            let end = offsets.partition_point(|offset| *offset as usize <= base + WINDOW_BYTES).min(count);
            window.clear();
            window.extend(text[base..offsets[end] as usize].iter().map(u8::to_ascii_lowercase));
            let mut next = first;
            while let Some(found) = finder.find(&window[offsets[next] as usize - base..]) {
                let at = offsets[next] + found as i32;
                next += offsets[next..].iter().take_while(|offset| **offset <= at).count();
                check(next - 1);
            }
            first = end;
        }
    }

    /// The tokens that every passing value has.
    pub fn tokens(&self) -> Vec<Token> {
        match self {
            Self::Text(pattern) => pattern.tokens(),
            Self::Exact(text) => {
                Pattern::new(text, crate::pattern::Edge::ValueEnd, crate::pattern::Edge::ValueEnd).tokens()
            }
            Self::Exists | Self::Regex(_) | Self::Compare(..) => Vec::new(),
        }
    }

    /// The part of `value` to highlight, if there is one.
    pub fn highlight(&self, value: &str) -> Option<Range<usize>> {
        let found = match self {
            Self::Text(pattern) => pattern.find(value)?,
            Self::Regex(regex) => regex.find(value)?.range(),
            _ => self.passes(value).then_some(0..value.len())?,
        };
        // Folding changes the length of a few letters.
        value.get(found.clone()).map(|_| found)
    }
}
