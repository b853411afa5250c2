//! The table of pipes, and the parsers of the short ones.

use silt_row::FixedColumn;

use super::cursor::Cursor;
use super::duration::duration;
use super::fields::{UsedNames, field_name, list};
use super::{MAX_PIPES, Result, eval, filter, mistakes, stats, template};
use crate::{Direction, FieldName, Located, Named, Pipe};

const DEFAULT_TOP: usize = 10;

/// How one pipe is written.
pub(super) struct Syntax {
    pub(super) name: &'static str,
    /// Shown in errors.
    pub(super) example: &'static str,
    /// Takes what follows the name and its space.
    parse: fn(&mut Cursor) -> Result<Pipe>,
}

pub(super) const PIPES: [Syntax; 11] = [
    Syntax { name: "where", example: "where status>=500", parse: where_ },
    Syntax { name: "fields", example: "fields host, http.path as path", parse: fields },
    Syntax { name: "parse", example: "parse \"from <ip> port\"", parse: template::parse },
    Syntax { name: "eval", example: "eval seconds = took / 1000", parse: eval::eval },
    Syntax {
        name: "stats",
        example: "stats count(), avg(took) as mean by bin(5m), host",
        parse: stats::stats,
    },
    Syntax { name: "top", example: "top 5 host, path", parse: top },
    Syntax { name: "sort", example: "sort count desc, host", parse: sort },
    Syntax { name: "limit", example: "limit 20", parse: limit },
    Syntax { name: "dedup", example: "dedup host, path", parse: dedup },
    Syntax { name: "patterns", example: "patterns", parse: patterns },
    Syntax { name: "compare", example: "compare 1h", parse: compare },
];

fn syntax_of(name: &str) -> Option<&'static Syntax> {
    PIPES.iter().find(|syntax| syntax.name.eq_ignore_ascii_case(name))
}

pub(super) fn is_pipe_name(name: &str) -> bool {
    syntax_of(name).is_some()
}

/// Takes every pipe, each with the `|` before it.
pub(super) fn pipes(cursor: &mut Cursor) -> Result<Vec<Located<Pipe>>> {
    let mut pipes = Vec::new();
    while cursor.take_symbol("|") {
        cursor.skip_space();
        let at = cursor.at;
        if pipes.len() == MAX_PIPES {
            return cursor.fail_here(format!("a query may have at most {MAX_PIPES} pipes"));
        }
        let value = pipe(cursor)?;
        if let Pipe::Compare(_) = value
            && let Some(problem) = why_compare_cannot_follow(&pipes)
        {
            return cursor.fail(at, problem);
        }
        pipes.push(Located { value, at });
    }
    Ok(pipes)
}

/// Takes one pipe, from its name up to the next `|`.
pub(super) fn pipe(cursor: &mut Cursor) -> Result<Pipe> {
    cursor.is_in_pipe = true;
    let start = cursor.clone();
    let Some(syntax) = syntax_of(cursor.take_name()) else {
        return start.fail_here(mistakes::unknown_pipe(&start));
    };
    cursor.skip_space();
    let pipe = (syntax.parse)(cursor)?;
    if !cursor.is_at_end_of_pipe() {
        return cursor
            .fail_here(format!("`{}` does not take this: write it as in `{}`", syntax.name, syntax.example));
    }
    Ok(pipe)
}

fn why_compare_cannot_follow(earlier: &[Located<Pipe>]) -> Option<&'static str> {
    if earlier.iter().any(|pipe| matches!(pipe.value, Pipe::Compare(_))) {
        return Some("a query may have only one `compare`");
    }
    for pipe in earlier.iter().rev() {
        match pipe.value {
            Pipe::Stats { .. } | Pipe::Top { .. } | Pipe::Patterns(_) => return None,
            Pipe::Where(_) | Pipe::Sort(_) | Pipe::Limit(_) | Pipe::Fields(_) | Pipe::Eval(_) => {}
            Pipe::Parse { .. } | Pipe::Dedup(_) | Pipe::Compare(_) => break,
        }
    }
    Some(
        "`compare` must follow `stats`, `top` or `patterns`, with only `where`, `sort`, `limit`, `fields` or `eval` \
         between them",
    )
}

/// The field that a pipe reads unless it names another.
pub(super) fn message(at: usize) -> FieldName {
    Located { value: FixedColumn::Message.name().to_owned(), at }
}

fn where_(cursor: &mut Cursor) -> Result<Pipe> {
    filter::up_to_pipe(cursor).map(Pipe::Where)
}

fn fields(cursor: &mut Cursor) -> Result<Pipe> {
    let mut names = UsedNames::default();
    let fields = list(cursor, |cursor| {
        let field = field_name(cursor)?;
        Ok(Named { name: names.add_alias_or(cursor, field.clone())?, value: field })
    })?;
    Ok(Pipe::Fields(fields))
}

fn top(cursor: &mut Cursor) -> Result<Pipe> {
    let at = cursor.at;
    let limit = take_count(cursor).unwrap_or(DEFAULT_TOP);
    if limit == 0 {
        return cursor.fail(at, "`top` must keep at least one value");
    }
    let by = different_fields(cursor)?;
    if let Some(count) = by.iter().find(|field| field.value == "count") {
        return cursor
            .fail(count.at, "`top` makes its own `count`: rename this one first, with `fields count as n`");
    }
    Ok(Pipe::Top { limit, by })
}

fn sort(cursor: &mut Cursor) -> Result<Pipe> {
    let keys = list(cursor, |cursor| {
        if cursor.take("-") {
            return Ok((field_name(cursor)?, Direction::Descending));
        }
        let field = field_name(cursor)?;
        if cursor.take_keyword("desc") {
            return Ok((field, Direction::Descending));
        }
        cursor.take_keyword("asc");
        Ok((field, Direction::Ascending))
    })?;
    Ok(Pipe::Sort(keys))
}

fn limit(cursor: &mut Cursor) -> Result<Pipe> {
    match take_count(cursor) {
        Some(count) => Ok(Pipe::Limit(count)),
        None => cursor.fail_here("expected a whole number of rows, as in `limit 20`"),
    }
}

fn dedup(cursor: &mut Cursor) -> Result<Pipe> {
    different_fields(cursor).map(Pipe::Dedup)
}

fn patterns(cursor: &mut Cursor) -> Result<Pipe> {
    let field = if cursor.is_at_end_of_pipe() { message(cursor.at) } else { field_name(cursor)? };
    Ok(Pipe::Patterns(field))
}

fn compare(cursor: &mut Cursor) -> Result<Pipe> {
    Ok(Pipe::Compare(duration(cursor)?.value))
}

fn different_fields(cursor: &mut Cursor) -> Result<Vec<FieldName>> {
    let mut names = UsedNames::default();
    list(cursor, |cursor| {
        let field = field_name(cursor)?;
        names.add(cursor, &field, "name it once, or copy it first with `fields a, a as b`")?;
        Ok(field)
    })
}

/// Takes a whole number, if one comes next.
fn take_count(cursor: &mut Cursor) -> Option<usize> {
    let mut ahead = cursor.clone();
    let count = ahead.take_name().parse().ok()?;
    *cursor = ahead;
    Some(count)
}
