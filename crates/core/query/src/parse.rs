//! From a query's text to its expression. NOT binds tightest, then AND, which a space also means, then OR.

use std::net::Ipv6Addr;

use silt_row::Level;

use crate::pattern::Edge;
use crate::{Check, Comparison, Expr, Number, Pattern, QueryError, Target, Term};

const MAX_DEPTH: usize = 64;
const MAX_BYTES: usize = 64 << 10;

type Result<T> = std::result::Result<T, QueryError>;

#[derive(Clone, Copy, PartialEq)]
enum Operator {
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

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

/// Text, and whether a `*` stood before and after it.
struct Value {
    text: String,
    open_start: bool,
    open_end: bool,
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

    fn take(&mut self, expected: &str) -> bool {
        let found = self.rest().starts_with(expected);
        self.at += if found { expected.len() } else { 0 };
        found
    }

    fn is_at_keyword(&mut self, keyword: &str) -> bool {
        self.skip_space().strip_prefix(keyword).is_some_and(|rest| ends_term(rest) || rest.starts_with('('))
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        self.is_at_keyword(keyword) && self.take(keyword)
    }

    fn any(&mut self, target: &Target) -> Result<Expr> {
        let mut parts = vec![self.all(target)?];
        while self.take_keyword("OR") {
            parts.push(self.all(target)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::Any(parts) })
    }

    fn all(&mut self, target: &Target) -> Result<Expr> {
        let mut parts = vec![self.operand(target)?];
        while self.take_keyword("AND") || !(self.is_at_keyword("OR") || ends_term(self.rest())) {
            parts.push(self.operand(target)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::All(parts) })
    }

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

    fn term(&mut self, target: &Target) -> Result<Expr> {
        let start = self.at;
        let named = if *target == Target::Anywhere { self.field()? } else { None };
        let Some((name, operator)) = named else {
            return self.condition(target.clone(), Operator::Like, start);
        };
        if name == "ts" {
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
        let (start, word) = (self.at, self.bare_word());
        let is_mac = word.len() == 17
            && word.split(':').all(|part| part.len() == 2 && u8::from_str_radix(part, 16).is_ok());
        let is_address = is_mac || word.parse::<Ipv6Addr>().is_ok() || word.starts_with("arn:");
        let name = if word.starts_with('"') {
            self.quoted()?
        } else if word.starts_with(|c: char| c.is_alphabetic() || "_@$".contains(c)) && !is_address {
            let length =
                word.find(|c: char| !c.is_alphanumeric() && !"_.-@$/".contains(c)).unwrap_or(word.len());
            self.at += length;
            word[..length].to_owned()
        } else {
            return Ok(None);
        };
        // These begin a URL, a Windows path and a qualified name.
        let is_text = ["://", ":\\", "::"].iter().any(|text| self.rest().starts_with(text));
        let operator = OPERATORS.iter().find(|(spelling, _)| !is_text && self.take(spelling));
        if operator.is_none() {
            self.at = start;
        }
        Ok(operator.map(|(_, operator)| (name, *operator)))
    }

    fn condition(&mut self, target: Target, operator: Operator, at: usize) -> Result<Expr> {
        let value_at = self.at;
        let term = |check| Expr::Term(Term { target: target.clone(), check, at });
        if let Some(regex) = (operator == Operator::Like).then(|| self.regex()).flatten() {
            return match regex::Regex::new(&regex) {
                Ok(regex) => Ok(term(Check::Regex(regex))),
                Err(error) => {
                    self.fail(value_at, format!("in this regex, {}", last_line(&error.to_string())))
                }
            };
        }
        let Value { text, open_start, open_end } = self.value(operator == Operator::Like)?;
        if target == Target::Fixed("level") && !open_start && !open_end {
            let Some(level) = Level::from_name(&text.to_lowercase()) else {
                return self
                    .fail(value_at, format!("the levels are {}", Level::ALL.map(Level::name).join(", ")));
            };
            if let Operator::Compare(comparison) = operator {
                let levels = Level::ALL.into_iter().filter(|other| comparison.accepts(other.cmp(&level)));
                return Ok(Expr::Any(levels.map(|level| term(Check::Exact(level.name().into()))).collect()));
            }
        }
        let text = if target == Target::Fixed("level") { text.to_lowercase() } else { text };
        Ok(match operator {
            Operator::Equals => term(Check::Exact(text)),
            Operator::Differs => Expr::Not(term(Check::Exact(text)).into()),
            Operator::Compare(comparison) => match Number::parse(&text) {
                Some(number) => term(Check::Compare(comparison, number)),
                None => return self.fail(value_at, "expected a number"),
            },
            Operator::Like if text.is_empty() && open_start && target == Target::Anywhere => {
                Expr::All(Vec::new())
            }
            Operator::Like if text.is_empty() && open_start => term(Check::Exists),
            Operator::Like => {
                let is_prose = matches!(target, Target::Anywhere | Target::Fixed("message" | "parse_error"));
                let closed = if is_prose { Edge::WordEnd } else { Edge::ValueEnd };
                let edge = |is_open| if is_open { Edge::Anything } else { closed };
                term(Check::Text(Pattern::new(&text, edge(open_start), edge(open_end)).into()))
            }
        })
    }

    /// Takes `/…/` unless more follows its second slash, which makes it a path.
    fn regex(&mut self) -> Option<String> {
        let body = self.rest().strip_prefix('/')?;
        let mut is_escaped = false;
        let length = body.find(|c| {
            !std::mem::replace(&mut is_escaped, false) && {
                is_escaped = c == '\\';
                c == '/'
            }
        })?;
        let is_regex = length > 0 && ends_term(&body[length + 1..]);
        self.at += if is_regex { length + 2 } else { 0 };
        is_regex.then(|| body[..length].to_owned())
    }

    fn value(&mut self, has_wildcards: bool) -> Result<Value> {
        let open_start = has_wildcards && self.take("*");
        if self.rest().starts_with('"') {
            let (text, open_end) = (self.quoted()?, has_wildcards && self.take("*"));
            let is_whole = ends_term(self.rest());
            return if is_whole {
                Ok(Value { text, open_start, open_end })
            } else {
                self.fail(self.at, "expected a space")
            };
        }
        let word = self.bare_word();
        let text = if has_wildcards { word.strip_suffix('*').unwrap_or(word) } else { word };
        if let Some(star) = text.find('*').filter(|_| has_wildcards) {
            return self.fail(
                self.at + star,
                "a `*` can only begin or end a term: use a /regex/, or quotes for the `*` itself",
            );
        }
        self.at += word.len();
        Ok(Value { text: text.to_owned(), open_start, open_end: text.len() < word.len() })
    }

    /// Up to a space, or a `)` that it did not open itself as `main()` does.
    fn bare_word(&self) -> &'a str {
        let mut open = 0;
        let end = self.rest().find(|c: char| {
            open += i32::from(c == '(') - i32::from(c == ')');
            c.is_whitespace() || open < 0
        });
        &self.rest()[..end.unwrap_or(self.rest().len())]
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
                '\\' => {
                    text.push(chars.next_if(|(_, next)| "\"\\".contains(*next)).map_or(c, |(_, next)| next))
                }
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
