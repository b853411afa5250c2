//! From a query's text to its expression. NOT binds tightest, then AND, which a space also means, then OR.

use std::net::Ipv6Addr;

use silt_row::{FixedColumn, Level};

use crate::pattern::Edge;
use crate::{Check, Comparison, Expr, Number, Pattern, QueryError, Target, Term};

/// Parsing and matching both recurse, so nesting is limited to protect the stack.
const MAX_DEPTH: usize = 64;
const MAX_BYTES: usize = 64 << 10;

type Result<T> = std::result::Result<T, QueryError>;

#[derive(Clone, Copy, PartialEq)]
enum Operator {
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

/// `text` as a quoted value, which a query reads back as that text and nothing else.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

pub(crate) fn parse(text: &str) -> Result<Expr> {
    let mut parser = Parser { text, at: 0, depth: 0 };
    if text.len() > MAX_BYTES {
        return parser.fail(0, format!("a query may be at most {} KiB long", MAX_BYTES >> 10));
    }
    if parser.skip_space().is_empty() {
        return Ok(Expr::All(Vec::new()));
    }
    let expr = parser.any(&Target::Anywhere)?;
    if parser.skip_space().is_empty() { Ok(expr) } else { parser.fail(parser.at, "this `)` closes nothing") }
}

/// A recursive descent parser. The `target` that its methods pass down is [`Target::Anywhere`], except inside the
/// brackets of `field:(a OR b)`.
struct Parser<'a> {
    text: &'a str,
    /// The first byte that has not been taken.
    at: usize,
    depth: usize,
}

/// Text, and whether a `*` stood before and after it.
struct Value {
    text: String,
    open_start: bool,
    open_end: bool,
}

impl Value {
    fn is_lone_star(&self) -> bool {
        self.text.is_empty() && self.open_start
    }

    /// In prose a value matches whole words. In any other column or field it must match the whole value.
    fn pattern_for(&self, target: &Target) -> Pattern {
        let is_prose = *target == Target::Anywhere
            || target.is(FixedColumn::Message)
            || target.is(FixedColumn::ParseError);
        let closed = if is_prose { Edge::WordEnd } else { Edge::ValueEnd };
        let edge = |is_open| if is_open { Edge::Anything } else { closed };
        Pattern::new(&self.text, edge(self.open_start), edge(self.open_end))
    }
}

/// Whether `word` is a MAC address, an IPv6 address or an ARN, whose first colon does not follow a field's name.
fn is_address(word: &str) -> bool {
    let is_hex_pair = |part: &str| part.len() == 2 && u8::from_str_radix(part, 16).is_ok();
    let is_mac = word.len() == "aa:bb:cc:dd:ee:ff".len() && word.split(':').all(is_hex_pair);
    is_mac || word.parse::<Ipv6Addr>().is_ok() || word.starts_with("arn:")
}

/// The text before and after the first slash that has no backslash to escape it.
fn split_at_unescaped_slash(text: &str) -> Option<(&str, &str)> {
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

fn ends_term(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with(|c: char| c.is_whitespace() || c == ')')
}

impl<'a> Parser<'a> {
    fn fail<T>(&self, at: usize, problem: impl Into<String>) -> Result<T> {
        Err(QueryError::new(self.text, at, problem))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip_space(&mut self) -> &'a str {
        self.at = self.text.len() - self.rest().trim_start().len();
        self.rest()
    }

    /// Moves past `expected` if that comes next, and tells whether it did.
    fn take(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        if found {
            self.at += expected.len();
        }
        found
    }

    fn is_at_keyword(&mut self, keyword: &str) -> bool {
        self.skip_space().strip_prefix(keyword).is_some_and(|rest| ends_term(rest) || rest.starts_with('('))
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        self.is_at_keyword(keyword) && self.take(keyword)
    }

    /// Takes parts that are joined by OR.
    fn any(&mut self, target: &Target) -> Result<Expr> {
        let mut parts = vec![self.all(target)?];
        while self.take_keyword("OR") {
            parts.push(self.all(target)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::Any(parts) })
    }

    /// Takes parts that are joined by AND, or by a space.
    fn all(&mut self, target: &Target) -> Result<Expr> {
        let mut parts = vec![self.operand(target)?];
        while self.take_keyword("AND") || !(self.is_at_keyword("OR") || ends_term(self.rest())) {
            parts.push(self.operand(target)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::All(parts) })
    }

    /// Takes a negation, an expression in brackets, or a term.
    fn operand(&mut self, target: &Target) -> Result<Expr> {
        if ends_term(self.skip_space()) || self.is_at_keyword("AND") || self.is_at_keyword("OR") {
            return self.fail(self.at, "expected something to search for");
        }
        let start = self.at;
        self.depth += 1;
        let expr = if self.depth > MAX_DEPTH {
            self.fail(start, format!("a query may nest at most {MAX_DEPTH} deep"))
        } else if self.take_keyword("NOT") {
            self.operand(target).map(|operand| Expr::Not(operand.into()))
        } else if self.take("(") {
            let inside = self.any(target)?;
            if self.take(")") { Ok(inside) } else { self.fail(start, "this `(` is never closed") }
        } else {
            self.term(target)
        };
        self.depth -= 1;
        expr
    }

    /// Takes `field`, operator and value, or a value alone.
    fn term(&mut self, target: &Target) -> Result<Expr> {
        let start = self.at;
        let named = if *target == Target::Anywhere { self.field()? } else { None };
        let Some((name, operator)) = named else {
            return self.condition(target.clone(), Operator::Like, start);
        };
        if name == FixedColumn::Ts.name() {
            return self.fail(start, "times are not part of a query: use --since and --until");
        }
        if ends_term(self.rest()) {
            return self.fail(
                self.at,
                format!("expected a value for `{name}`; to find the text itself, put it in quotes"),
            );
        }
        if operator == Operator::Like && self.rest().starts_with('(') {
            return self.operand(&Target::named(&name));
        }
        self.condition(Target::named(&name), operator, start)
    }

    /// Takes a field's name and the operator after it, if that is what comes next.
    fn field(&mut self) -> Result<Option<(String, Operator)>> {
        let start = self.at;
        let word = self.bare_word();
        let name = if word.starts_with('"') {
            self.quoted()?
        } else if word.starts_with(|c: char| c.is_alphabetic() || "_@$".contains(c)) && !is_address(word) {
            let length =
                word.find(|c: char| !c.is_alphanumeric() && !"_.-@$/".contains(c)).unwrap_or(word.len());
            self.at += length;
            word[..length].to_owned()
        } else {
            return Ok(None);
        };
        // These begin a URL, a Windows path and a qualified name.
        let is_text = ["://", ":\\", "::"].iter().any(|text| self.rest().starts_with(text));
        if !is_text {
            for (spelling, operator) in OPERATORS {
                if self.take(spelling) {
                    return Ok(Some((name, operator)));
                }
            }
        }
        self.at = start;
        Ok(None)
    }

    /// Takes the value after an operator, and makes the term that began at byte `at`.
    fn condition(&mut self, target: Target, operator: Operator, at: usize) -> Result<Expr> {
        let value_at = self.at;
        let term = |check| Expr::Term(Term { target: target.clone(), check, at });
        if operator == Operator::Like
            && let Some(regex) = self.regex()
        {
            return match regex::Regex::new(regex) {
                Ok(regex) => Ok(term(Check::Regex(regex))),
                Err(error) => {
                    self.fail(value_at, format!("in this regex, {}", last_line(&error.to_string())))
                }
            };
        }

        let mut value = self.value(operator == Operator::Like)?;
        if target.is(FixedColumn::Level) {
            value.text = value.text.to_lowercase();
            if !value.open_start && !value.open_end {
                let level = self.level(&value.text, value_at)?;
                if let Operator::Compare(comparison) = operator {
                    // Levels are stored as names, so `level>=error` becomes `level=error OR level=critical`.
                    let levels = Level::ALL.into_iter().filter(|other| comparison.accepts(other.cmp(&level)));
                    return Ok(Expr::Any(
                        levels.map(|level| term(Check::Exact(level.name().into()))).collect(),
                    ));
                }
            }
        }

        match operator {
            Operator::Equals => Ok(term(Check::Exact(value.text))),
            Operator::Differs => Ok(Expr::Not(term(Check::Exact(value.text)).into())),
            Operator::Compare(comparison) => match Number::parse(&value.text) {
                Some(number) => Ok(term(Check::Compare(comparison, number))),
                None => self.fail(value_at, "expected a number"),
            },
            Operator::Like if value.is_lone_star() && target == Target::Anywhere => Ok(Expr::All(Vec::new())),
            Operator::Like if value.is_lone_star() => Ok(term(Check::Exists)),
            Operator::Like => Ok(term(Check::Text(value.pattern_for(&target).into()))),
        }
    }

    fn level(&self, name: &str, at: usize) -> Result<Level> {
        match Level::from_name(name) {
            Some(level) => Ok(level),
            None => self.fail(at, format!("the levels are {}", Level::ALL.map(Level::name).join(", "))),
        }
    }

    /// Takes `/regex/`, unless more follows its second slash, which makes it a path.
    fn regex(&mut self) -> Option<&'a str> {
        let after_slash = self.rest().strip_prefix('/')?;
        let (body, rest) = split_at_unescaped_slash(after_slash)?;
        if body.is_empty() || !ends_term(rest) {
            return None;
        }
        self.at = self.text.len() - rest.len();
        Some(body)
    }

    /// Takes a quoted or bare value. Without `has_wildcards`, a `*` is an ordinary character.
    fn value(&mut self, has_wildcards: bool) -> Result<Value> {
        let open_start = has_wildcards && self.take("*");
        if self.rest().starts_with('"') {
            let text = self.quoted()?;
            let open_end = has_wildcards && self.take("*");
            if !ends_term(self.rest()) {
                return self.fail(self.at, "expected a space");
            }
            return Ok(Value { text, open_start, open_end });
        }
        let word = self.bare_word();
        let text = if has_wildcards { word.strip_suffix('*').unwrap_or(word) } else { word };
        if has_wildcards && let Some(star) = text.find('*') {
            return self.fail(
                self.at + star,
                "a `*` can only begin or end a term: use a /regex/, or quotes for the `*` itself",
            );
        }
        self.at += word.len();
        Ok(Value { text: text.to_owned(), open_start, open_end: text.len() < word.len() })
    }

    /// The text up to a space or an unmatched `)`, so that `main()` is one word. It is not taken.
    fn bare_word(&self) -> &'a str {
        let rest = self.rest();
        let mut open_brackets = 0;
        for (index, c) in rest.char_indices() {
            match c {
                '(' => open_brackets += 1,
                ')' if open_brackets > 0 => open_brackets -= 1,
                _ if c == ')' || c.is_whitespace() => return &rest[..index],
                _ => {}
            }
        }
        rest
    }

    /// Only a quote and a backslash are escaped, so that `"C:\Temp\new"` is what it looks like.
    fn quoted(&mut self) -> Result<String> {
        let mut text = String::new();
        let mut chars = self.rest().char_indices().skip(1).peekable();
        while let Some((index, c)) = chars.next() {
            match c {
                '"' => {
                    self.at += index + 1;
                    return Ok(text);
                }
                '\\' => match chars.next_if(|(_, next)| matches!(next, '"' | '\\')) {
                    Some((_, escaped)) => text.push(escaped),
                    None => text.push('\\'),
                },
                _ => text.push(c),
            }
        }
        self.fail(self.at, "this quote is never closed")
    }
}

/// The regex crate's own message ends with the cause, after a picture of the pattern.
fn last_line(message: &str) -> &str {
    message.lines().last().unwrap_or_default().trim_start_matches("error: ")
}
