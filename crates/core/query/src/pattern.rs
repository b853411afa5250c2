//! Text to be found in any case.

use std::cell::RefCell;
use std::ops::Range;

use memchr::memmem::Finder;

use crate::words::{Token, fold, for_each_token, is_word_char};

/// What must lie beside one end of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edge {
    Anything,
    WordEnd,
    ValueEnd,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    folded: String,
    finder: Finder<'static>,
    start: Edge,
    end: Edge,
}

thread_local! {
    static FOLDED: RefCell<String> = const { RefCell::new(String::new()) };
}

impl Pattern {
    pub(crate) fn new(text: &str, start: Edge, end: Edge) -> Self {
        let mut folded = String::new();
        fold(text, &mut folded);
        // Punctuation at an end of the pattern already ends a word.
        let needed =
            |edge, is_in_word: bool| if edge == Edge::WordEnd && !is_in_word { Edge::Anything } else { edge };
        let (start, end) =
            (needed(start, folded.starts_with(is_word_char)), needed(end, folded.ends_with(is_word_char)));
        Self { finder: Finder::new(&folded).into_owned(), folded, start, end }
    }

    pub fn matches(&self, value: &str) -> bool {
        self.find(value).is_some()
    }

    /// The first match, as a range of the folded value. For ASCII that is a range of the value itself.
    pub(crate) fn find(&self, value: &str) -> Option<Range<usize>> {
        FOLDED.with_borrow_mut(|value_folded| {
            fold(value, value_folded);
            let allows = |edge, neighbour: Option<char>| match edge {
                Edge::Anything => true,
                Edge::WordEnd => !neighbour.is_some_and(is_word_char),
                Edge::ValueEnd => neighbour.is_none(),
            };
            let mut from = 0;
            // Matches may overlap, as those of `a a` do in `aa a a`.
            while let Some(offset) = self.finder.find(value_folded.as_bytes().get(from..)?) {
                let found = from + offset..from + offset + self.folded.len();
                let (before, after) = (value_folded.get(..found.start)?, value_folded.get(found.end..)?);
                if allows(self.start, before.chars().next_back()) && allows(self.end, after.chars().next()) {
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
