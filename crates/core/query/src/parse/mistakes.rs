//! Syntax from other tools that Silt does not have.
//!
//! Read as text, it would match nothing and look like an all-clear. So each check here refuses one kind, and
//! shows Silt's spelling. Text in double quotes is never refused.

use std::net::IpAddr;

use ipnet::IpNet;

use super::cursor::{Cursor, ends_term, leading_name, starts_with_quote};
use super::pipes::{self, PIPES};
use super::term::{self, Operator};
use super::{Result, fields, values};
use crate::{Number, Target};

/// The most of a user's own text that a suggestion repeats.
const MAX_EXAMPLE_BYTES: usize = 60;

/// Other tools' pipes, and what to write in their place.
const OTHER_PIPES: [(&[&str], &str); 17] = [
    (&["head", "take", "first"], "write `limit 20`"),
    (&["tail", "last", "reverse"], "write `sort ts | limit 20`"),
    (
        &["table", "select", "project", "display", "keep", "drop"],
        "name the fields to keep: `fields host, message`",
    ),
    (&["rename"], "write `fields host, http.path as path`"),
    (
        &["rex", "regexp", "extract", "pattern", "grok", "dissect"],
        "write `parse \"from <ip> port\"`, or `parse /(?<name>…)/`; to group messages, write `patterns`",
    ),
    (&["regex"], "write `where field:/regex/`, or `parse /(?<name>…)/` to make fields"),
    (&["filter", "search", "grep", "having"], "write `where status>=500`"),
    (&["timechart", "bin", "bucket", "histogram", "timeslice"], "write `stats count() by bin(5m)`"),
    (&["uniq", "unique", "distinct"], "write `dedup host`, or `top host` to count the values"),
    (&["count", "wc"], "write `stats count()`, or `stats count() by host`"),
    (
        &["summarize", "chart", "group", "groupby", "aggregate", "sum", "avg", "min", "max"],
        "write `stats count(), avg(took) by host`",
    ),
    (&["rare"], "write `stats count() by host | sort count`"),
    (
        &["json", "logfmt", "spath", "unpack", "unpack_json", "kv"],
        "fields are parsed already, and a dotted name reaches into JSON: `where http.status>=500`",
    ),
    (&["order", "orderby"], "write `sort count desc`"),
    (&["extend", "math", "line_format", "label_format"], "write `eval seconds = took / 1000`"),
    (&["cluster", "logreduce"], "write `patterns`"),
    (&["diff", "timewrap", "timeshift"], "write `stats count() | compare 1h`"),
];

/// Other tools' functions for choosing rows, and what to write in their place.
const OTHER_FUNCTIONS: [(&[&str], &str); 4] = [
    (&["isnotnull", "ispresent", "isnotempty", "exists"], "write `field:*`"),
    (&["isnull", "isempty", "isblank"], "write `NOT field:*`"),
    (&["cidrmatch", "isipinsubnet", "isipv4insubnet"], "write `ip:10.0.0.0/8`"),
    (&["like", "match", "contains", "strcontains", "regexp_like"], "write `field:*text*` or `field:/regex/`"),
];

fn advice_for(table: &[(&[&str], &'static str)], name: &str) -> Option<&'static str> {
    let row = table.iter().find(|(names, _)| names.iter().any(|other| other.eq_ignore_ascii_case(name)))?;
    Some(row.1)
}

/// `text`, if it is short enough to repeat in a suggestion.
pub(super) fn example(text: &str) -> &str {
    if text.len() > MAX_EXAMPLE_BYTES || starts_with_quote(text) { "…" } else { text }
}

/// Fails at the cursor if there is any `advice`.
fn refuse(cursor: &Cursor, advice: Option<impl AsRef<str>>) -> Result<()> {
    match advice {
        Some(advice) => {
            cursor.fail_here(format!("{}; to find the text itself, put it in double quotes", advice.as_ref()))
        }
        None => Ok(()),
    }
}

/// Refuses a query that begins as SQL does, or with a pipe that lacks its `|`.
pub(super) fn check_start(cursor: &Cursor) -> Result<()> {
    let mut ahead = cursor.clone();
    let name = ahead.take_name().to_lowercase();
    if !ahead.rest().starts_with(char::is_whitespace) {
        return Ok(());
    }
    let rest = ahead.skip_space();
    let mut words = rest.split('|').next().unwrap_or_default().split_whitespace();
    let advice = match name.as_str() {
        "select" if words.any(|word| word.eq_ignore_ascii_case("from")) => Some(
            "this is SQL: run it with `silt sql`, or write `status>=500 | stats count() by host`".to_owned(),
        ),
        "filter" | "search" if term::is_at_field(&ahead) => {
            Some(format!("a filter needs no `{name}` before it"))
        }
        _ if pipes::is_pipe_name(&name) => {
            // `top secret` and `sort failed` would parse as pipes too, but are more likely words.
            let is_more_than_words = words.any(|word| {
                !word.chars().all(char::is_alphabetic)
                    || ["by", "as", "asc", "desc"].contains(&&*word.to_lowercase())
            });
            let is_pipe = is_more_than_words && pipes::pipe(&mut cursor.clone()).is_ok();
            is_pipe.then(|| format!("a pipe begins with `|`: write `| {name} {}`", example(rest)))
        }
        _ => None,
    };
    refuse(cursor, advice)
}

/// Refuses a `|` in a filter that cannot be meant to begin a pipe.
pub(super) fn check_bar(cursor: &Cursor) -> Result<()> {
    let Some(rest) = cursor.rest().strip_prefix('|') else { return Ok(()) };
    let name = leading_name(rest);
    let joins_words = cursor.at > 0 && !cursor.follows_space() && !ends_term(rest);
    let advice = if rest.starts_with('=') {
        Some("`|=` is not needed: write the `\"text\"` alone")
    } else if rest.starts_with('~') {
        Some("`|~` is not needed: write `/regex/`")
    } else if joins_words && advice_for(&OTHER_PIPES, name).is_none() && nearest_pipe(name).is_none() {
        Some("a `|` begins a pipe: for either value, write `a OR b` or `field:(a OR b)`")
    } else {
        None
    };
    refuse(cursor, advice)
}

/// The pipe whose name is `name`, or is a slip of the fingers away.
fn nearest_pipe(name: &str) -> Option<&'static pipes::Syntax> {
    let name = example(name).to_lowercase();
    let most_slips = if name.len() > 4 { 2 } else { 1 };
    let slips = |syntax: &&pipes::Syntax| strsim::osa_distance(&name, syntax.name);
    PIPES.iter().min_by_key(slips).filter(|syntax| slips(syntax) <= most_slips)
}

/// What to say of the word after a `|`, which is not a pipe's name.
pub(super) fn unknown_pipe(cursor: &Cursor) -> String {
    let name = example(leading_name(cursor.rest()));
    let advice = if term::is_at_field(cursor) {
        "to choose rows, put `where` before this".to_owned()
    } else if let Some(advice) = advice_for(&OTHER_PIPES, name) {
        advice.to_owned()
    } else if let Some(syntax) = nearest_pipe(name) {
        format!("did you mean `{}`?", syntax.name)
    } else {
        let names = PIPES.map(|syntax| syntax.name).join(", ");
        format!("the pipes are {names}; for either of two terms, write `a OR b`")
    };
    if name.is_empty() {
        format!("expected a pipe: {advice}")
    } else {
        format!("there is no pipe `{name}`: {advice}")
    }
}

/// Refuses a term by how it begins.
pub(super) fn check_term(cursor: &Cursor) -> Result<()> {
    let mut ahead = cursor.lookahead();
    let word = ahead.bare_word();
    let rest = ahead.rest();
    let after_operator = word.trim_start_matches(['<', '>', '=', '!']);
    let operator = &word[..word.len() - after_operator.len()];
    let is_comparison = ["<", "<=", ">", ">=", "=", "==", "!=", "<>"].contains(&operator)
        && (after_operator.is_empty()
            || starts_with_quote(after_operator)
            || Number::parse(after_operator).is_some());
    let function = leading_name(word);
    let is_call = word[function.len()..].starts_with('(') && !word[function.len()..].starts_with("()");
    let compares_call = is_call && [")=", ")!=", ")<", ")>"].iter().any(|text| word.contains(text));
    let is_relative_time = |name| {
        word.strip_prefix(name)
            .is_some_and(|time| time.starts_with(['-', '+', '@']) || time.starts_with("now"))
    };

    let advice = if is_comparison {
        Some(
            "a comparison begins with a field's name, as in `status>=500`, and `NOT \"text\"` leaves text out",
        )
    } else if word.starts_with("!~") || word.starts_with("=~") {
        Some("write `/regex/`, or `NOT /regex/` to leave its matches out")
    } else if is_at_stats(cursor) {
        Some("a pipe begins with `|`: write `| stats`")
    } else if word == "&" {
        Some("write `a AND b`, or just `a b`")
    } else if word.starts_with("_exists_:") {
        Some("write `field:*` for the rows that have a field")
    } else if word.starts_with("_missing_:") {
        Some("write `NOT field:*` for the rows that lack a field")
    } else if word.starts_with("*:") {
        Some("a term with no field looks in every field, and `*` alone matches every row")
    } else if is_relative_time("earliest=") || is_relative_time("latest=") {
        Some("times are not part of a query: use --since and --until")
    } else if rest
        .strip_prefix('+')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || "\"(".contains(c)))
    {
        Some("every term must match already: leave out the `+`")
    } else if ahead.take("{") && term::is_at_field(&ahead) && !starts_with_quote(ahead.skip_space()) {
        Some("terms take no braces or commas: write `app=api env=prod`")
    } else if compares_call && !term::is_at_field(cursor) {
        Some("a filter cannot call a function: write `| eval n = length(message) | where n>100`")
    } else if is_call && !term::is_at_field(cursor) {
        advice_for(&OTHER_FUNCTIONS, function)
    } else {
        None
    };
    refuse(cursor, advice)
}

/// Refuses another tool's operator after `name`, which may be a field's.
pub(super) fn check_after_name(cursor: &Cursor, name: &str) -> Result<()> {
    let mut operator = cursor.clone();
    operator.skip_space();
    let name = example(name);
    let advice = symbol_advice(operator.lookahead().rest(), name)
        .or_else(|| keyword_advice(operator.lookahead(), name));
    refuse(&operator, advice)
}

fn symbol_advice(rest: &str, name: &str) -> Option<String> {
    let starts_with_any = |symbols: &[&str]| symbols.iter().any(|symbol| rest.starts_with(symbol));
    let is_before_number = |symbol| {
        rest.strip_prefix(symbol)
            .is_some_and(|rest| rest.trim_start().starts_with(|c: char| c.is_ascii_digit()))
    };
    // `home=~/a` and `home:~/a` are paths.
    let is_regex_operator =
        starts_with_any(&["=~", ":~", "~=", "~\"", "~'", "~ "]) && !starts_with_any(&["=~/", ":~/"]);
    let is_before_regex =
        rest.strip_prefix("=~").is_some_and(|rest| values::take_regex_text(&mut Cursor::new(rest)).is_some());
    let right = if is_regex_operator || is_before_regex {
        format!("{name}:/regex/")
    } else if starts_with_any(&["!~"]) {
        format!("NOT {name}:/regex/")
    } else if starts_with_any(&["<>", "!==", ":!", "=!"]) {
        format!("{name}!=value")
    } else if starts_with_any(&["=>"]) {
        format!("{name}>=number")
    } else if is_before_number("=<") && !rest.split_whitespace().next().is_some_and(|word| word.contains('>'))
    {
        format!("{name}<=number")
    } else if starts_with_any(&["===", ":="]) {
        format!("{name}=value")
    } else {
        return None;
    };
    Some(format!("there is no such operator: write `{right}`"))
}

/// These keywords are English too, so each is refused only before what SQL would put there.
fn keyword_advice(mut ahead: Cursor, name: &str) -> Option<String> {
    let mut is_negated = ahead.take_keyword("not");
    let is_upper_case = ahead.skip_space().starts_with(char::is_uppercase);
    let keyword = ahead.take_name().to_lowercase();
    let rest = ahead.skip_space();
    let is_before_pattern = starts_with_quote(rest) || values::take_regex_text(&mut ahead.clone()).is_some();
    let right = match keyword.as_str() {
        "in" if rest.starts_with(['(', '[']) => format!("{name}:(a OR b)"),
        "like" | "ilike" | "contains" | "startswith" | "endswith" | "has" | "rlike" | "regexp"
        | "matches"
            if is_before_pattern || (is_upper_case && keyword == "like" && !rest.is_empty()) =>
        {
            let not = if is_negated { "NOT " } else { "" };
            format!("{name}:*text*` or `{not}{name}:/regex/")
        }
        "between" if Number::parse(ahead.take_name()).is_some() && ahead.is_at_keyword("and") => {
            format!("{name}:[low TO high]")
        }
        "is" => {
            is_negated = !ahead.take_keyword("not");
            if !ahead.is_at_keyword("null") {
                return None;
            }
            format!("{name}:*")
        }
        _ => return None,
    };
    let not = if is_negated { "NOT " } else { "" };
    Some(format!("there is no `{keyword}`: write `{not}{right}`"))
}

/// Refuses a value without quotes that holds another tool's syntax.
pub(super) fn check_value(cursor: &Cursor, target: &Target, operator: Operator) -> Result<()> {
    let rest = cursor.rest();
    if starts_with_quote(rest.strip_prefix('*').unwrap_or(rest)) {
        return Ok(());
    }
    let word = cursor.bare_word();
    let name = example(target.name().unwrap_or("field"));
    let is_whole_value = !values::is_prose(target);
    let is_exact = matches!(operator, Operator::Equals | Operator::Differs);
    let not = if operator == Operator::Differs { "NOT " } else { "" };

    let advice = if word.starts_with('`') {
        "backticks do not quote: write `\"a b\"`".to_owned()
    } else if is_exact && word.contains('*') {
        format!("`=` takes no wildcard: write `{not}{name}:{}`", example(word))
    } else if is_exact && word.starts_with('(') {
        format!("`=` takes one value: write `{not}{name}:(a OR b)`")
    } else if is_whole_value && word.contains(',') {
        format!(
            "a comma joins nothing: write `{not}{name}:(a OR b)` for several values, and a space between terms"
        )
    } else if is_dotted_range(word) || (is_whole_value && is_range_without_to(word)) {
        format!("a range is written `{name}:[400 TO 499]`")
    } else if is_whole_value && is_network_with_wrong_prefix(word) {
        "a network's prefix is at most 32 bits, or 128 for IPv6, as in `10.0.0.0/8`".to_owned()
    } else if operator == Operator::Like
        && let Some(advice) = pattern_advice(word)
    {
        advice.to_owned()
    } else {
        return Ok(());
    };
    refuse(cursor, Some(advice))
}

fn pattern_advice(word: &str) -> Option<&'static str> {
    let is_lucene_suffix =
        |mark| word.rsplit_once(mark).is_some_and(|(_, after)| Number::parse(after).is_some());
    // A `?` in a URL has a `/` or an `=` near it.
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "_-.*?".contains(c));
    let regex_flags =
        word.strip_prefix('/').and_then(values::split_at_unescaped_slash).map(|(_, flags)| flags);
    if is_lucene_suffix('~') || word.strip_suffix('~').is_some_and(|word| word.ends_with(char::is_alphabetic))
    {
        Some("there is no fuzzy search: write `word*` or a /regex/")
    } else if is_lucene_suffix('^') {
        Some("matches are not ranked: leave out the `^` and its number")
    } else if is_plain && word.contains('?') && word.contains(char::is_alphanumeric) {
        Some("`?` is not a wildcard: write `/te.t/` for any one character, or `a OR b` for either word")
    } else if word.len() > 2 && word.starts_with('%') && word.ends_with('%') {
        Some("`%` is not a wildcard: write `*text*` or a /regex/")
    } else if regex_flags == Some("i") {
        Some("a regex's flags go inside it: write `/(?i)text/`")
    } else if ["\\:", "\\/", "\\-"].iter().any(|escape| word.contains(escape)) {
        Some("a backslash escapes nothing outside quotes: write `\"a:b\"`")
    } else {
        None
    }
}

/// As in `400..499` and `500..*`.
fn is_dotted_range(word: &str) -> bool {
    let Some((low, high)) = word.trim_matches(['[', ']']).split_once("..") else { return false };
    let is_number = |end| Number::parse(end).is_some();
    let is_open = |end| ["", "*"].contains(&end);
    match (is_number(low), is_number(high)) {
        (true, true) => !high.starts_with('.'),
        (true, false) => is_open(high),
        (false, true) => is_open(low) && !high.starts_with('.'),
        (false, false) => false,
    }
}

/// As in `[400-499]`, and the first word of `[400 499]`.
fn is_range_without_to(word: &str) -> bool {
    let Some(inside) = word.strip_prefix('[') else { return false };
    let is_number = |end| Number::parse(end).is_some();
    let ends = inside.strip_suffix(']').and_then(|inside| inside.split_once('-'));
    is_number(inside) || ends.is_some_and(|(low, high)| is_number(low) && is_number(high))
}

/// Whether `stats` and a call come next.
fn is_at_stats(cursor: &Cursor) -> bool {
    let mut ahead = cursor.lookahead();
    let has_keyword = ahead.take_keyword("stats");
    ahead.skip_space();
    has_keyword && fields::take_call(&mut ahead).is_some()
}

fn is_network_with_wrong_prefix(word: &str) -> bool {
    let Some((address, prefix)) = word.split_once('/') else { return false };
    address.parse::<IpAddr>().is_ok() && prefix.parse::<u32>().is_ok() && word.parse::<IpNet>().is_err()
}
