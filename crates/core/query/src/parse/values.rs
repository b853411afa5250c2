//! What a term looks for: text, a regex or a range.

use regex::{Regex, RegexBuilder};
use silt_row::FixedColumn;

use super::cursor::{Cursor, ends_term, leading_name, starts_with_quote};
use super::{MAX_REGEX_BYTES, MAX_REGEXES, Result, pipes};
use crate::pattern::Edge;
use crate::{Comparison, Located, Pattern, Target};

/// Text, and whether a `*` stood before and after it.
pub(super) struct Value {
    pub(super) text: String,
    pub(super) open_start: bool,
    pub(super) open_end: bool,
}

/// One end of a range, as written, and how a value must compare with it.
type Limit<'a> = (Comparison, Located<&'a str>);

/// In prose a value matches whole words. In any other column or field it must match the whole value.
pub(super) fn is_prose(target: &Target) -> bool {
    *target == Target::Anywhere || target.is(FixedColumn::Message) || target.is(FixedColumn::ParseError)
}

impl Value {
    pub(super) fn is_lone_star(&self) -> bool {
        self.text.is_empty() && self.open_start
    }

    pub(super) fn pattern_for(&self, target: &Target) -> Pattern {
        let closed = if is_prose(target) { Edge::WordEnd } else { Edge::ValueEnd };
        let edge = |is_open| if is_open { Edge::Anything } else { closed };
        Pattern::new(&self.text, edge(self.open_start), edge(self.open_end))
    }
}

/// Takes a quoted or bare value. With `has_wildcards`, a `*` may stand at either end.
pub(super) fn value(cursor: &mut Cursor, has_wildcards: bool) -> Result<Value> {
    let open_start = has_wildcards && cursor.take("*");
    if starts_with_quote(cursor.rest()) {
        let text = cursor.quoted()?;
        let open_end = has_wildcards && cursor.take("*");
        if cursor.rest().starts_with(['~', '^']) {
            return cursor
                .fail_here("a phrase has no distance or boost: write `a b` for both words anywhere");
        }
        if cursor.rest().starts_with(',') {
            return cursor.fail_here("expected a space; for several values, write `field:(\"a\" OR \"b\")`");
        }
        if !ends_term(cursor.rest()) {
            return cursor.fail_here("expected a space");
        }
        return Ok(Value { text, open_start, open_end });
    }
    let word = cursor.bare_word();
    let text = if has_wildcards { word.strip_suffix('*').unwrap_or(word) } else { word };
    if has_wildcards && let Some(star) = text.find('*') {
        return cursor.fail(
            cursor.at + star,
            "a `*` can only begin or end a term: use a /regex/, or quotes for the `*` itself",
        );
    }
    cursor.at += word.len();
    Ok(Value { text: text.to_owned(), open_start, open_end: text.len() < word.len() })
}

/// Takes a range such as `[400 TO 499]`, if one comes next. An end that is `*` gives no limit.
pub(super) fn range<'a>(cursor: &mut Cursor<'a>) -> Result<Option<Vec<Limit<'a>>>> {
    let mut ahead = cursor.clone();
    let above = if ahead.take("[") {
        Comparison::AtLeast
    } else if ahead.take("{") {
        Comparison::Greater
    } else {
        return Ok(None);
    };
    let low = range_end(&mut ahead);
    if !ahead.take_keyword("to") {
        return Ok(None);
    }
    let high = range_end(&mut ahead);
    let below = if ahead.take_symbol("]") {
        Comparison::AtMost
    } else if ahead.take("}") {
        Comparison::Less
    } else {
        return ahead.fail_here("expected `]`, as in `status:[400 TO 499]`; to find text, put it in quotes");
    };
    if !ends_term(ahead.rest()) {
        return ahead.fail_here("expected a space");
    }
    *cursor = ahead;
    Ok(Some([(above, low), (below, high)].into_iter().filter(|(_, end)| end.value != "*").collect()))
}

fn range_end<'a>(cursor: &mut Cursor<'a>) -> Located<&'a str> {
    cursor.skip_space();
    let at = cursor.at;
    let value = cursor.bare_word().split([']', '}']).next().unwrap_or_default();
    cursor.at += value.len();
    Located { value, at }
}

/// Takes `/regex/` and returns what is between the slashes, unless the first slash begins a path.
pub(super) fn take_regex_text<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let (body, rest) = split_at_unescaped_slash(cursor.rest().strip_prefix('/')?)?;
    // In `/cart | eval s = ms / 1000`, the second slash divides.
    let reaches_into_pipe = body.ends_with(' ')
        && body.split('|').skip(1).any(|part| pipes::is_pipe_name(leading_name(part.trim_start())));
    if body.is_empty() || !ends_term(rest) || reaches_into_pipe {
        return None;
    }
    cursor.at += body.len() + "//".len();
    Some(body)
}

/// The text before and after the first slash that has no backslash to escape it.
pub(super) fn split_at_unescaped_slash(text: &str) -> Option<(&str, &str)> {
    let mut chars = text.char_indices();
    while let Some((index, c)) = chars.next() {
        match c {
            '\\' => _ = chars.next(),
            '/' => return Some((&text[..index], &text[index + 1..])),
            _ => {}
        }
    }
    None
}

/// Compiles the regex that was written at byte `at`, within the limits.
pub(super) fn compile_regex(cursor: &mut Cursor, text: &str, at: usize) -> Result<Regex> {
    cursor.regexes += 1;
    if cursor.regexes > MAX_REGEXES {
        return cursor.fail(at, format!("a query may have at most {MAX_REGEXES} regexes and templates"));
    }
    match RegexBuilder::new(text).size_limit(MAX_REGEX_BYTES).build() {
        Ok(regex) => Ok(regex),
        Err(regex::Error::CompiledTooBig(_)) => {
            cursor.fail(at, format!("a regex may take at most {} MiB once compiled", MAX_REGEX_BYTES >> 20))
        }
        Err(error) => cursor.fail(at, format!("in this regex, {}", last_line(&error.to_string()))),
    }
}

/// The regex crate's own message ends with the cause, after a picture of the pattern.
fn last_line(message: &str) -> &str {
    message.lines().last().unwrap_or_default().trim_start_matches("error: ")
}
