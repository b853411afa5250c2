//! Text to be found in any case.

use std::cell::RefCell;
use std::ops::Range;

use memchr::memmem::Finder;

use crate::words::{Token, fold, for_each_token, is_word_char};

/// What must lie beside one end of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edge {
    /// The query had a `*` here.
    Anything,
    /// The match must not go on into a longer word.
    WordEnd,
    /// The match must reach this end of the value.
    ValueEnd,
}

impl Edge {
    /// `neighbour` is the character beside a match, or `None` at the end of the value.
    fn allows(self, neighbour: Option<char>) -> bool {
        match self {
            Self::Anything => true,
            Self::WordEnd => !neighbour.is_some_and(is_word_char),
            Self::ValueEnd => neighbour.is_none(),
        }
    }
}

/// Text to find regardless of case, with a rule for what may lie beside each end of a match.
#[derive(Clone, Debug)]
pub struct Pattern {
    folded: String,
    finder: Finder<'static>,
    start: Edge,
    end: Edge,
}

thread_local! {
    /// The value being searched, in one case. It is reused so that a match allocates nothing.
    static FOLDED: RefCell<String> = const { RefCell::new(String::new()) };
}

impl Pattern {
    pub(crate) fn new(text: &str, start: Edge, end: Edge) -> Self {
        let mut folded = String::new();
        fold(text, &mut folded);
        // Punctuation at an end of the pattern already ends a word.
        let relax =
            |edge, is_word: bool| if edge == Edge::WordEnd && !is_word { Edge::Anything } else { edge };
        let start = relax(start, folded.starts_with(is_word_char));
        let end = relax(end, folded.ends_with(is_word_char));
        Self { finder: Finder::new(&folded).into_owned(), folded, start, end }
    }

    /// The text to find, in one case.
    pub fn text(&self) -> &str {
        &self.folded
    }

    /// Whether the pattern occurs in `value`.
    pub fn matches(&self, value: &str) -> bool {
        self.find(value).is_some()
    }

    /// The first match, as a range of the folded value. For ASCII that is a range of the value itself.
    pub(crate) fn find(&self, value: &str) -> Option<Range<usize>> {
        FOLDED.with_borrow_mut(|value_folded| {
            fold(value, value_folded);
            let mut from = 0;
            // Matches may overlap, as those of `a a` do in `aa a a`.
            while let Some(offset) = self.finder.find(value_folded.as_bytes().get(from..)?) {
                let found = from + offset..from + offset + self.folded.len();
                let before = value_folded.get(..found.start)?.chars().next_back();
                let after = value_folded.get(found.end..)?.chars().next();
                if self.start.allows(before) && self.end.allows(after) {
                    return Some(found);
                }
                from = found.start + 1;
            }
            None
        })
    }

    /// The longest stretch of ASCII that every match contains, in lower case.
    pub(crate) fn ascii_part(&self) -> &str {
        self.folded.split(|c: char| !c.is_ascii()).max_by_key(|part| part.len()).unwrap_or_default()
    }

    /// The tokens that every matching value has. A word at an open end may be part of a longer one.
    pub(crate) fn tokens(&self) -> Vec<Token> {
        let mut whole = self.folded.as_str();
        if self.start == Edge::Anything {
            whole = whole.trim_start_matches(is_word_char);
        }
        if self.end == Edge::Anything {
            whole = whole.trim_end_matches(is_word_char);
        }
        let mut tokens = Vec::new();
        for_each_token(whole, |token| tokens.push(token));
        tokens
    }
}
