//! The `eval` pipe. The engine parses its SQL, so this only finds where each expression ends.

use super::cursor::Cursor;
use super::fields::{self, UsedNames};
use super::{MAX_DEPTH, Result};
use crate::{Located, Named, Pipe};

/// Takes `a = EXPRESSION, …`.
pub(super) fn eval(cursor: &mut Cursor) -> Result<Pipe> {
    let mut names = UsedNames::default();
    let assignments = fields::list(cursor, |cursor| {
        let field = fields::field_name(cursor)?;
        let name = names.add(cursor, &field, "give one another name, or use a second `eval`")?;
        if !cursor.take_symbol("=") || cursor.rest().starts_with('=') {
            return cursor.fail_here("expected one `=`, as in `eval seconds = took / 1000`");
        }
        Ok(Named { name, value: expression(cursor)? })
    })?;
    Ok(Pipe::Eval(assignments))
}

/// Takes SQL up to a comma or a single `|` that is outside brackets and quotes.
fn expression(cursor: &mut Cursor) -> Result<Located<String>> {
    cursor.skip_space();
    let at = cursor.at;
    // Where each bracket that is still open stands, and what closes it.
    let mut open_brackets = Vec::new();
    while let Some(c) = cursor.rest().chars().next() {
        if cursor.take("||") {
            continue;
        }
        match c {
            ',' | '|' if open_brackets.is_empty() => break,
            // SQL escapes a quote by doubling it, which reads here as two strings side by side.
            '\'' | '"' | '`' => match cursor.rest()[1..].find(c) {
                Some(length) => cursor.at += length + 1,
                None => return cursor.fail_here("this quote is never closed"),
            },
            '(' => open_brackets.push((cursor.at, ')')),
            '[' => open_brackets.push((cursor.at, ']')),
            '{' => open_brackets.push((cursor.at, '}')),
            ')' | ']' | '}' if open_brackets.pop().map(|(_, closing)| closing) != Some(c) => {
                return cursor.fail_here(format!("this `{c}` closes nothing"));
            }
            _ => {}
        }
        if open_brackets.len() > MAX_DEPTH {
            return cursor.fail_here(format!("a query may nest at most {MAX_DEPTH} deep"));
        }
        cursor.at += c.len_utf8();
    }
    if let Some((bracket_at, _)) = open_brackets.pop() {
        return cursor.fail(bracket_at, "this bracket is never closed");
    }
    match cursor.since(at).trim_end() {
        "" => cursor.fail(at, "expected a SQL expression, as in `eval seconds = took / 1000`"),
        text => Ok(Located { value: text.to_owned(), at }),
    }
}
