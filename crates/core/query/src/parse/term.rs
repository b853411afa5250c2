//! One condition: a field, an operator and a value, or a value alone.

use std::net::Ipv6Addr;

use ipnet::Ipv6Net;
use silt_row::{FixedColumn, Level};

use super::cursor::{Cursor, ends_term, starts_with_quote};
use super::{MAX_TERMS, Result, fields, filter, mistakes, values};
use crate::{Check, Comparison, Expr, Network, Number, Target, Term};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    /// Written `:`, and implied where a term has no field. It ignores case, and allows `*` and regexes.
    Like,
    Equals,
    Differs,
    Compare(Comparison),
}

/// The longer spellings come first.
const OPERATORS: [(&str, Operator); 12] = [
    (":>=", Operator::Compare(Comparison::AtLeast)),
    (":<=", Operator::Compare(Comparison::AtMost)),
    (":>", Operator::Compare(Comparison::Greater)),
    (":<", Operator::Compare(Comparison::Less)),
    (">=", Operator::Compare(Comparison::AtLeast)),
    ("<=", Operator::Compare(Comparison::AtMost)),
    ("!=", Operator::Differs),
    ("==", Operator::Equals),
    (">", Operator::Compare(Comparison::Greater)),
    ("<", Operator::Compare(Comparison::Less)),
    ("=", Operator::Equals),
    (":", Operator::Like),
];

/// Takes a term.
pub(super) fn term(cursor: &mut Cursor, target: &Target) -> Result<Expr> {
    let start = cursor.at;
    cursor.terms += 1;
    if cursor.terms > MAX_TERMS {
        return cursor.fail_here(format!("a query may have at most {MAX_TERMS} terms"));
    }
    if *target != Target::Anywhere {
        // As in `status:(>=500)`. In prose, `<html>` is text.
        let operator = if values::is_prose(target) { None } else { take_operator(cursor) };
        cursor.skip_space();
        return condition(cursor, target, operator.unwrap_or(Operator::Like), start);
    }

    mistakes::check_term(cursor)?;
    let mut after_name = cursor.clone();
    if let Some(name) = take_field_name(&mut after_name) {
        mistakes::check_after_name(&after_name, &name)?;
        let name_end = after_name.at;
        if let Some(operator) = take_operator_after_name(&mut after_name) {
            *cursor = after_name;
            if name == FixedColumn::Ts.name() {
                return cursor.fail(start, "times are not part of a query: use --since and --until");
            }
            skip_to_value(cursor, &name, name_end)?;
            let target = Target::named(&name);
            if operator == Operator::Like && cursor.rest().starts_with('(') {
                return filter::bracketed(cursor, &target);
            }
            return condition(cursor, &target, operator, start);
        }
    }
    condition(cursor, target, Operator::Like, start)
}

/// Whether a field's name and an operator come next.
pub(super) fn is_at_field(cursor: &Cursor) -> bool {
    let mut ahead = cursor.lookahead();
    ahead.skip_space();
    take_field_name(&mut ahead).is_some() && take_operator_after_name(&mut ahead).is_some()
}

/// Takes what would be a field's name, were an operator to follow.
fn take_field_name(cursor: &mut Cursor) -> Option<String> {
    if starts_with_quote(cursor.rest()) {
        return cursor.take_quoted();
    }
    let mut ahead = cursor.lookahead();
    let word = ahead.bare_word();
    if !word.starts_with(|c: char| c.is_alphabetic() || "_@$".contains(c)) || is_address(word) {
        return None;
    }
    if cursor.is_in_pipe
        && let Some(call) = fields::take_call(&mut ahead)
    {
        cursor.at = ahead.at;
        return Some(call.name());
    }
    Some(cursor.take_name().to_owned())
}

/// Whether `word` is a MAC address, an IPv6 address or network, or an ARN. Their first colon is no operator.
fn is_address(word: &str) -> bool {
    let is_hex_pair = |part: &str| part.len() == 2 && u8::from_str_radix(part, 16).is_ok();
    let is_mac = word.len() == "aa:bb:cc:dd:ee:ff".len() && word.split(':').all(is_hex_pair);
    is_mac || word.parse::<Ipv6Addr>().is_ok() || word.parse::<Ipv6Net>().is_ok() || word.starts_with("arn:")
}

fn take_operator_after_name(cursor: &mut Cursor) -> Option<Operator> {
    let rest = cursor.skip_space();
    // These begin a URL, a Windows path and a qualified name. But `ip:::1` is a field and an address.
    let is_text = ["://", ":\\", "::"].iter().any(|text| rest.starts_with(text)) && !rest.starts_with(":::");
    // `listening :8080` is two words.
    let begins_word = cursor.follows_space() && rest.strip_prefix(':').is_some_and(|rest| !ends_term(rest));
    if is_text || begins_word { None } else { take_operator(cursor) }
}

fn take_operator(cursor: &mut Cursor) -> Option<Operator> {
    let (_, operator) = OPERATORS.into_iter().find(|(spelling, _)| cursor.take(spelling))?;
    Some(operator)
}

/// Moves from the operator after the field `name` to its value.
fn skip_to_value(cursor: &mut Cursor, name: &str, name_end: usize) -> Result<()> {
    let operator = cursor.since(name_end);
    let operator_end = cursor.at;
    // Logs are full of `error: text` and `user= host=a`, so these do not reach across a space.
    let must_touch = operator.ends_with(':') || operator == "=";
    if ends_term(cursor.skip_space()) {
        return cursor.fail(
            operator_end,
            format!("expected a value for `{name}`; to find the text itself, put it in quotes"),
        );
    }
    if must_touch && cursor.at > operator_end {
        let right = format!("{name}{}{}", operator.trim(), mistakes::example(cursor.bare_word()));
        return cursor.fail(
            operator_end,
            format!(
                "expected a value for `{name}`: write `{right}` with no space; to find the text itself, put it in quotes"
            ),
        );
    }
    Ok(())
}

/// Takes the value after an operator, and makes the term that began at byte `at`.
fn condition(cursor: &mut Cursor, target: &Target, operator: Operator, at: usize) -> Result<Expr> {
    let value_at = cursor.at;
    let term = |check| Expr::Term(Term { target: target.clone(), check, at });
    if ends_term(cursor.rest()) {
        return cursor.fail_here("expected a value");
    }
    if operator == Operator::Like {
        if let Some(text) = values::take_regex_text(cursor) {
            return Ok(term(Check::Regex(values::compile_regex(cursor, text, value_at)?)));
        }
        if let Some(limits) = values::range(cursor)? {
            if *target == Target::Anywhere {
                return cursor.fail(value_at, "a range needs a field, as in `status:[400 TO 499]`");
            }
            let mut parts = Vec::new();
            for (comparison, limit) in limits {
                parts.push(compare(cursor, target, comparison, limit.value, limit.at, at)?);
            }
            return Ok(if parts.is_empty() { term(Check::Exists) } else { Expr::All(parts) });
        }
    }

    mistakes::check_value(cursor, target, operator)?;
    let mut value = values::value(cursor, operator == Operator::Like)?;
    if let Operator::Compare(comparison) = operator {
        return compare(cursor, target, comparison, &value.text, value_at, at);
    }
    if target.is(FixedColumn::Level) && !value.open_start && !value.open_end {
        value.text = level(cursor, &value.text, value_at)?.name().to_owned();
    }

    let is_inside_text = operator == Operator::Like && values::is_prose(target);
    let check = if let Some(network) = Network::parse(cursor.since(value_at), is_inside_text) {
        Check::Network(network)
    } else if operator != Operator::Like {
        Check::Exact(value.text)
    } else if !value.is_lone_star() {
        Check::Text(value.pattern_for(target).into())
    } else if *target == Target::Anywhere {
        return Ok(Expr::All(Vec::new()));
    } else {
        Check::Exists
    };
    Ok(if operator == Operator::Differs { Expr::Not(term(check).into()) } else { term(check) })
}

/// The term at byte `at`, which compares `target` with the `limit` at byte `limit_at`.
fn compare(
    cursor: &Cursor,
    target: &Target,
    comparison: Comparison,
    limit: &str,
    limit_at: usize,
    at: usize,
) -> Result<Expr> {
    let term = |check| Expr::Term(Term { target: target.clone(), check, at });
    if target.is(FixedColumn::Level) {
        // Levels are stored as names, so `level>=error` becomes `level=error OR level=critical`.
        let limit = level(cursor, limit, limit_at)?;
        let levels = Level::ALL.into_iter().filter(|level| comparison.accepts(level.cmp(&limit)));
        return Ok(Expr::Any(levels.map(|level| term(Check::Exact(level.name().into()))).collect()));
    }
    match Number::parse(limit) {
        Some(number) => Ok(term(Check::Compare(comparison, number))),
        None => cursor.fail(limit_at, "expected a number, as in `took>1.5`; to find text, put it in quotes"),
    }
}

fn level(cursor: &Cursor, name: &str, at: usize) -> Result<Level> {
    match Level::from_name(&name.to_lowercase()) {
        Some(level) => Ok(level),
        None => cursor.fail(at, format!("the levels are {}", Level::ALL.map(Level::name).join(", "))),
    }
}
