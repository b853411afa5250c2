//! A place in a query's text, and the smallest things that can be taken from there.

use super::{MAX_DEPTH, Result};
use crate::QueryError;

/// How far a parser may read on trial. Without a limit, each term could read the whole query.
const LOOKAHEAD_BYTES: usize = 512;

/// The state of a parse. Clone it to look ahead.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    /// The first byte that has not been taken.
    pub(super) at: usize,
    depth: usize,
    /// How many terms have been taken, in all of the query's filters.
    pub(super) terms: usize,
    /// How many regexes have been compiled.
    pub(super) regexes: usize,
    /// Whether the first pipe has begun. From then on, `p95(took)` can be a field's name.
    pub(super) is_in_pipe: bool,
}

/// Whether `c` may be in a field's name that has no quotes.
pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || "_.-@$/".contains(c)
}

/// The bare name with which `text` begins. It may be empty.
pub(super) fn leading_name(text: &str) -> &str {
    &text[..text.find(|c| !is_name_char(c)).unwrap_or(text.len())]
}

/// Whether a term is over when `rest` follows it.
pub(super) fn ends_term(rest: &str) -> bool {
    rest.is_empty()
        || rest.starts_with(char::is_whitespace)
        || rest.starts_with([')', '|'])
        || rest.starts_with("&&")
}

/// Whether `text` begins with a quote of any kind.
pub(super) fn starts_with_quote(text: &str) -> bool {
    text.chars().next().and_then(closing_quotes).is_some()
}

/// The quotes that close `opening`. Chats and word processors curl quotes, and not always the right way.
fn closing_quotes(opening: char) -> Option<&'static str> {
    match opening {
        '"' => Some("\""),
        '\'' => Some("'"),
        '“' | '”' | '„' => Some("”“\""),
        '‘' | '’' => Some("’‘'"),
        _ => None,
    }
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0, depth: 0, terms: 0, regexes: 0, is_in_pipe: false }
    }

    /// A copy that sees only a little of what follows.
    pub(super) fn lookahead(&self) -> Self {
        let mut end = self.text.len().min(self.at + LOOKAHEAD_BYTES);
        while !self.text.is_char_boundary(end) {
            end -= 1;
        }
        Self { text: &self.text[..end], ..self.clone() }
    }

    pub(super) fn fail<T>(&self, at: usize, problem: impl Into<String>) -> Result<T> {
        Err(QueryError::new(self.text, at, problem))
    }

    pub(super) fn fail_here<T>(&self, problem: impl Into<String>) -> Result<T> {
        self.fail(self.at, problem)
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// What has been taken from byte `start` on.
    pub(super) fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    pub(super) fn follows_space(&self) -> bool {
        self.since(0).ends_with(char::is_whitespace)
    }

    /// Moves past any white space, and returns the rest.
    pub(super) fn skip_space(&mut self) -> &'a str {
        self.at = self.text.len() - self.rest().trim_start().len();
        self.rest()
    }

    /// Moves past `expected` if that comes next, and tells whether it did.
    pub(super) fn take(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        if found {
            self.at += expected.len();
        }
        found
    }

    /// As [`Cursor::take`], after any white space.
    pub(super) fn take_symbol(&mut self, expected: &str) -> bool {
        self.skip_space();
        self.take(expected)
    }

    /// Whether the next word is `keyword`, in any case.
    pub(super) fn is_at_keyword(&mut self, keyword: &str) -> bool {
        let Some((word, rest)) = self.skip_space().split_at_checked(keyword.len()) else { return false };
        word.eq_ignore_ascii_case(keyword)
            && (ends_term(rest) || rest.starts_with(['(', '"']) || self.is_in_pipe && rest.starts_with(','))
    }

    pub(super) fn take_keyword(&mut self, keyword: &str) -> bool {
        let found = self.is_at_keyword(keyword);
        if found {
            self.at += keyword.len();
        }
        found
    }

    /// Whether the query ends here, or a single `|` comes next.
    pub(super) fn is_at_end_of_pipe(&mut self) -> bool {
        let rest = self.skip_space();
        rest.is_empty() || (rest.starts_with('|') && !rest.starts_with("||"))
    }

    /// Takes a bare name, which may be empty.
    pub(super) fn take_name(&mut self) -> &'a str {
        let name = leading_name(self.rest());
        self.at += name.len();
        name
    }

    /// The text up to the end of the term. It is not taken. Matched brackets are part of it, as in `main()`.
    pub(super) fn bare_word(&self) -> &'a str {
        let rest = self.rest();
        let mut open_brackets = 0;
        for (index, c) in rest.char_indices() {
            match c {
                '(' => open_brackets += 1,
                ')' if open_brackets > 0 => open_brackets -= 1,
                _ if ends_term(&rest[index..]) => return &rest[..index],
                _ => {}
            }
        }
        rest
    }

    /// Takes text in quotes, which must come next.
    pub(super) fn quoted(&mut self) -> Result<String> {
        match self.take_quoted() {
            Some(text) => Ok(text),
            None => self.fail_here("this quote is never closed"),
        }
    }

    /// Takes text in quotes, if that comes next and is closed.
    ///
    /// Only the closing quote and a backslash are escaped, so that `"C:\Temp\new"` is what it looks like.
    pub(super) fn take_quoted(&mut self) -> Option<String> {
        let mut chars = self.rest().char_indices().peekable();
        let closing = closing_quotes(chars.next()?.1)?;
        let mut text = String::new();
        while let Some((index, c)) = chars.next() {
            let is_apostrophe =
                matches!(c, '\'' | '’') && chars.peek().is_some_and(|(_, next)| next.is_alphanumeric());
            if closing.contains(c) && !is_apostrophe {
                self.at += index + c.len_utf8();
                return Some(text);
            }
            let escaped = chars.next_if(|(_, next)| c == '\\' && (*next == '\\' || closing.contains(*next)));
            text.push(escaped.map_or(c, |(_, escaped)| escaped));
        }
        None
    }

    /// Runs `parse` one level deeper.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return self.fail_here(format!("a query may nest at most {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
