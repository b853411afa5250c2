//! The `parse` pipe, and how its template becomes a regex.

use regex::Regex;

use super::cursor::{Cursor, leading_name, starts_with_quote};
use super::fields::{self, UsedNames};
use super::{MAX_ITEMS, Result, pipes, values};
use crate::{Located, Pipe};

/// The placeholder that makes no field.
const UNNAMED: &str = "_";

/// Takes `[FIELD] "text <name> text"`, or `[FIELD] /regex/`.
pub(super) fn parse(cursor: &mut Cursor) -> Result<Pipe> {
    let begins_pattern = |text: &str| text.starts_with('/') || starts_with_quote(text);
    // Text in quotes is a field's name only if a template or a regex follows it.
    let mut ahead = cursor.clone();
    let has_field = match ahead.take_quoted() {
        Some(_) => begins_pattern(ahead.skip_space()),
        None => !begins_pattern(cursor.rest()) && !cursor.is_at_end_of_pipe(),
    };
    let field = if has_field { fields::field_name(cursor)? } else { pipes::message(cursor.at) };

    let rest = cursor.skip_space();
    let regex = if starts_with_quote(rest) {
        template(cursor)?
    } else if rest.starts_with('/') {
        regex(cursor)?
    } else {
        return cursor
            .fail_here("expected a template in quotes, as in `parse \"from <ip> port\"`, or a /regex/");
    };
    Ok(Pipe::Parse { field, regex })
}

fn regex(cursor: &mut Cursor) -> Result<Regex> {
    let at = cursor.at;
    let Some((text, _)) = values::split_at_unescaped_slash(&cursor.rest()[1..]) else {
        return cursor.fail_here("this regex is never closed");
    };
    cursor.at += text.len() + "//".len();
    let regex = values::compile_regex(cursor, text, at)?;
    match regex.capture_names().flatten().count() {
        0 => cursor.fail(at, "this regex makes no field: name a group, as in `/from (?<ip>\\S+)/`"),
        1..=MAX_ITEMS => Ok(regex),
        _ => cursor.fail(at, format!("a pipe may have at most {MAX_ITEMS} items")),
    }
}

fn template(cursor: &mut Cursor) -> Result<Regex> {
    let at = cursor.at;
    let template = cursor.quoted()?;
    let mut names = UsedNames::default();
    let mut makes_a_field = false;
    // With `s`, a placeholder may span lines.
    let mut pattern = String::from("(?s)");
    let mut rest = template.as_str();
    while let Some((literal, name, after)) = split_at_placeholder(rest) {
        if literal.is_empty() {
            if rest.len() < template.len() {
                return cursor
                    .fail(at, format!("put text before `<{name}>`, to say where the one before it ends"));
            }
            pattern.push_str(r"\A");
        }
        pattern.push_str(&regex::escape(literal));
        let repeat = if after.is_empty() { ".*" } else { ".*?" };
        if name == UNNAMED {
            pattern.push_str(repeat);
        } else if name.contains(['-', '@', '$', '/']) {
            return cursor
                .fail(at, format!("the name in `<{name}>` may have only letters, digits, `_` and `.`"));
        } else {
            names.add(
                cursor,
                &Located { value: name.to_owned(), at },
                "give one another name, or write `<_>`",
            )?;
            pattern.push_str(&format!("(?<{name}>{repeat})"));
            makes_a_field = true;
        }
        rest = after;
    }
    if !makes_a_field {
        return cursor
            .fail(at, "this template makes no field: name a placeholder, as in `\"from <ip> port\"`");
    }
    pattern.push_str(&regex::escape(rest));
    values::compile_regex(cursor, &pattern, at)
}

/// The text before the first `<name>`, the name, and the text after it. Any other `<` is text.
fn split_at_placeholder(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('<').find_map(|(index, _)| {
        let inside = &text[index + 1..];
        let name = leading_name(inside);
        let after = inside[name.len()..].strip_prefix('>')?;
        name.starts_with(|c: char| c.is_alphabetic() || c == '_').then_some((&text[..index], name, after))
    })
}
