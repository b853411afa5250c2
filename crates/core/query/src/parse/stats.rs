//! The `stats` pipe.

use silt_row::FixedColumn;

use super::cursor::Cursor;
use super::duration::duration;
use super::fields::{self, Call, UsedNames};
use super::{Result, filter};
use crate::{Aggregate, GroupKey, Located, Named, Pipe, Target};

/// Takes `F [if (FILTER)] [as name], … [by a, bin(5m), …]`.
pub(super) fn stats(cursor: &mut Cursor) -> Result<Pipe> {
    let mut names = UsedNames::default();
    let aggregates = fields::list(cursor, |cursor| aggregate(cursor, &mut names))?;
    let mut by = Vec::new();
    if cursor.take_keyword("by") {
        by = fields::list(cursor, |cursor| group_key(cursor, &mut names))?;
    }
    Ok(Pipe::Stats { aggregates, by })
}

fn aggregate(cursor: &mut Cursor, names: &mut UsedNames) -> Result<Named<Aggregate>> {
    let at = cursor.at;
    let call = call(cursor)?;
    let mut condition = None;
    if cursor.take_keyword("if") {
        if !cursor.skip_space().starts_with('(') {
            return cursor.fail_here("expected a filter in brackets, as in `count() if (status>=500)`");
        }
        condition = Some(filter::bracketed(cursor, &Target::Anywhere)?);
    }
    let name = names.add_alias_or(cursor, Located { value: call.name(), at })?;
    Ok(Named { name, value: Aggregate { function: call.function, field: call.field, condition } })
}

/// Takes a call, or a bare `count`.
fn call(cursor: &mut Cursor) -> Result<Call> {
    if let Some(call) = fields::take_call(cursor) {
        return Ok(call);
    }
    let at = cursor.at;
    let function = cursor.take_name().to_lowercase();
    if function.is_empty() || function == "by" || !cursor.take_symbol("(") {
        if function == "count" {
            return Ok(Call { function: Located { value: function, at }, field: None });
        }
        return cursor.fail(at, "expected a function, as in `stats count(), avg(took) by host`");
    }
    if cursor.take_keyword("distinct") {
        return cursor.fail(at, "to count different values, write `distinct(field)`");
    }
    cursor.fail_here(
        "expected one field's name and a `)`, as in `p95(took)`: compute a value with `eval` first, \
         and choose rows with `count() if (status>=500)`",
    )
}

fn group_key(cursor: &mut Cursor, names: &mut UsedNames) -> Result<Named<GroupKey>> {
    let at = cursor.at;
    let mut ahead = cursor.clone();
    if ahead.take_keyword("bin") && ahead.take_symbol("(") {
        *cursor = ahead;
        let width = duration(cursor)?;
        if !cursor.take_symbol(")") {
            return cursor.fail_here("expected `)`, as in `bin(5m)`");
        }
        let name = names.add_alias_or(cursor, Located { value: FixedColumn::Ts.name().to_owned(), at })?;
        return Ok(Named { name, value: GroupKey::Bin(width) });
    }
    if cursor.rest().starts_with('(') {
        return cursor.fail_here("the fields after `by` take no brackets: write `by host, path`");
    }
    let field = fields::field_name(cursor)?;
    let name = names.add_alias_or(cursor, field.clone())?;
    Ok(Named { name, value: GroupKey::Field(field) })
}
