//! How terms combine. NOT binds tightest, then AND, which a space also means, then OR.
//!
//! The `target` that is passed down is [`Target::Anywhere`], except inside the brackets of `field:(a OR b)`.

use super::cursor::{Cursor, ends_term, starts_with_quote};
use super::{Result, mistakes, term, values};
use crate::{Check, Expr, Number, Target, Term};

/// Takes a filter that runs to the next pipe, or to the end of the query.
pub(super) fn up_to_pipe(cursor: &mut Cursor) -> Result<Expr> {
    let expr = any(cursor, &Target::Anywhere)?;
    if cursor.is_at_end_of_pipe() { Ok(expr) } else { cursor.fail_here("this `)` closes nothing") }
}

/// Takes a filter in brackets. The `(` must come next.
pub(super) fn bracketed(cursor: &mut Cursor, target: &Target) -> Result<Expr> {
    let start = cursor.at;
    cursor.nested(|cursor| {
        cursor.take("(");
        let inside = any(cursor, target)?;
        if cursor.take_symbol(")") { Ok(inside) } else { cursor.fail(start, "this `(` is never closed") }
    })
}

/// Takes parts that are joined by OR.
fn any(cursor: &mut Cursor, target: &Target) -> Result<Expr> {
    let mut parts = vec![all(cursor, target)?];
    while take_connective(cursor, "or", "||")? {
        parts.push(all(cursor, target)?);
    }
    Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::Any(parts) })
}

/// Takes parts that are joined by AND, or by a space.
fn all(cursor: &mut Cursor, target: &Target) -> Result<Expr> {
    cursor.skip_space();
    let start = cursor.at;
    let mut parts = vec![operand(cursor, target)?];
    while take_connective(cursor, "and", "&&")? || !(cursor.is_at_keyword("or") || ends_term(cursor.rest())) {
        parts.push(operand(cursor, target)?);
    }
    mistakes::check_bar(cursor)?;
    if parts.len() == 1 {
        return Ok(parts.remove(0));
    }
    // Lucene reads `status:(500 503)` as either value. No value is both.
    let is_text = |part: &Expr| matches!(part, Expr::Term(Term { check: Check::Text(_), .. }));
    if !values::is_prose(target) && parts.iter().all(is_text) && !cursor.since(start).contains('*') {
        return cursor.fail(
            start,
            "a field has only one value: write `field:(a OR b)` for either, or `field:\"a b\"` for one with a space",
        );
    }
    Ok(Expr::All(parts))
}

/// Takes AND or OR in either spelling, and makes sure that something follows.
fn take_connective(cursor: &mut Cursor, keyword: &str, symbol: &str) -> Result<bool> {
    cursor.skip_space();
    let start = cursor.at;
    if !cursor.take_keyword(keyword) && !cursor.take(symbol) {
        return Ok(false);
    }
    let written = cursor.since(start);
    if ends_term(cursor.skip_space()) {
        return cursor.fail(start, dangling(written, "after"));
    }
    Ok(true)
}

fn dangling(connective: &str, side: &str) -> String {
    format!(
        "expected something to search for {side} `{connective}`; to find it as text, put it in quotes: \"{connective}\""
    )
}

/// Takes a negation, a filter in brackets, or a term.
fn operand(cursor: &mut Cursor, target: &Target) -> Result<Expr> {
    for keyword in ["and", "or"] {
        if cursor.is_at_keyword(keyword) {
            return cursor.fail_here(dangling(&cursor.rest()[..keyword.len()], "before"));
        }
    }
    if ends_term(cursor.rest()) {
        return cursor.fail_here("expected something to search for");
    }
    if take_negation(cursor, target) {
        return cursor.nested(|cursor| Ok(Expr::Not(operand(cursor, target)?.into())));
    }
    if cursor.rest().starts_with('(') { bracketed(cursor, target) } else { term::term(cursor, target) }
}

/// Takes `NOT`, `not`, `!` or `-`, where it negates what follows.
fn take_negation(cursor: &mut Cursor, target: &Target) -> bool {
    let rest = cursor.rest();
    let mut after = cursor.clone();
    let negates = if after.take_keyword("not") {
        // `not found` is far more often text. A field that must match whole cannot hold those two words.
        rest.starts_with("NOT") || !values::is_prose(target) || is_at_more_than_a_word(&after)
    } else if after.take("!") {
        !after.rest().starts_with(['=', '~'])
    } else if after.take("-") {
        // `-1`, `--verbose` and `->` are text.
        let begins_operand = starts_with_quote(after.rest())
            || after.rest().starts_with(|c: char| c.is_alphanumeric() || "_@$(/*".contains(c));
        begins_operand && Number::parse(cursor.lookahead().bare_word()).is_none()
    } else {
        false
    };
    if negates {
        *cursor = after;
    }
    negates
}

/// Whether a bracket, a quote, a regex, a network or a field's condition comes next.
fn is_at_more_than_a_word(cursor: &Cursor) -> bool {
    let mut ahead = cursor.lookahead();
    let rest = ahead.skip_space();
    rest.starts_with('(')
        || starts_with_quote(rest)
        || ahead.bare_word().parse::<ipnet::IpNet>().is_ok()
        || values::take_regex_text(&mut ahead).is_some()
        || term::is_at_field(&ahead)
}
