//! Names of fields in pipes, and lists of them.

use std::collections::HashSet;

use super::cursor::{Cursor, starts_with_quote};
use super::{MAX_ITEMS, Result};
use crate::{FieldName, Located};

/// How deep calls may be in a name. Each `stats` can add a level, as in `max(avg(took))`.
const MAX_CALL_DEPTH: usize = 8;

/// A function and its field, as in `p95(took)`. It is an aggregate in `stats`, and that aggregate's name later.
pub(super) struct Call {
    /// In lower case.
    pub(super) function: Located<String>,
    pub(super) field: Option<FieldName>,
}

impl Call {
    /// The name of the field that the call makes, unless `as` gives another.
    pub(super) fn name(&self) -> String {
        let function = &self.function.value;
        match &self.field {
            Some(field) => format!("{function}({})", field.value),
            None if function == "count" => function.clone(),
            None => format!("{function}()"),
        }
    }
}

/// Takes a call, if a whole one comes next.
pub(super) fn take_call(cursor: &mut Cursor) -> Option<Call> {
    call_within(cursor, MAX_CALL_DEPTH)
}

fn call_within(cursor: &mut Cursor, depth: usize) -> Option<Call> {
    let mut ahead = cursor.clone();
    let function = Located { at: ahead.at, value: ahead.take_name().to_lowercase() };
    if depth == 0 || function.value.is_empty() || !ahead.take_symbol("(") {
        return None;
    }
    let has_field = !ahead.take_symbol("*") && !ahead.rest().starts_with(')');
    let field = if has_field { Some(name_within(&mut ahead, depth - 1)?) } else { None };
    if !ahead.take_symbol(")") {
        return None;
    }
    *cursor = ahead;
    Some(Call { function, field })
}

fn name_within(cursor: &mut Cursor, depth: usize) -> Option<FieldName> {
    let at = cursor.at;
    let value = if starts_with_quote(cursor.rest()) {
        cursor.take_quoted()?
    } else if let Some(call) = call_within(cursor, depth) {
        call.name()
    } else {
        Some(cursor.take_name()).filter(|name| !name.is_empty())?.to_owned()
    };
    Some(Located { value, at })
}

/// Takes a field's name, which is bare, in quotes, or the call that made the field.
pub(super) fn field_name(cursor: &mut Cursor) -> Result<FieldName> {
    let rest = cursor.skip_space();
    if rest.starts_with('-') {
        return cursor
            .fail_here("a `-` does not remove a field: name those to keep, or put this name in quotes");
    }
    match name_within(cursor, MAX_CALL_DEPTH) {
        Some(name) => Ok(name),
        None if starts_with_quote(rest) => cursor.fail_here("this quote is never closed"),
        None => cursor.fail_here("expected a field's name, bare or in double quotes"),
    }
}

/// Takes `as name`, if that comes next.
fn alias(cursor: &mut Cursor) -> Result<Option<FieldName>> {
    if cursor.take_keyword("as") { field_name(cursor).map(Some) } else { Ok(None) }
}

/// Takes one or more items that are joined by commas.
pub(super) fn list<T>(cursor: &mut Cursor, mut item: impl FnMut(&mut Cursor) -> Result<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    loop {
        cursor.skip_space();
        if items.len() == MAX_ITEMS {
            return too_many_items(cursor, cursor.at);
        }
        items.push(item(cursor)?);
        if !cursor.take_symbol(",") {
            return Ok(items);
        }
    }
}

fn too_many_items<T>(cursor: &Cursor, at: usize) -> Result<T> {
    cursor.fail(at, format!("a pipe may have at most {MAX_ITEMS} items"))
}

/// The names that one pipe has used so far.
#[derive(Default)]
pub(super) struct UsedNames(HashSet<String>);

impl UsedNames {
    /// Returns `name`, unless the pipe has it already. `remedy` says what to do then.
    pub(super) fn add(&mut self, cursor: &Cursor, name: &FieldName, remedy: &str) -> Result<String> {
        if self.0.len() == MAX_ITEMS {
            return too_many_items(cursor, name.at);
        }
        if !self.0.insert(name.value.clone()) {
            return cursor.fail(name.at, format!("this pipe already has a field `{}`: {remedy}", name.value));
        }
        Ok(name.value.clone())
    }

    /// Takes `as name` if that comes next, and adds that name or else `default`.
    pub(super) fn add_alias_or(&mut self, cursor: &mut Cursor, default: FieldName) -> Result<String> {
        let name = alias(cursor)?.unwrap_or(default);
        self.add(cursor, &name, "give one another name with `as`")
    }
}
