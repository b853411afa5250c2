use std::collections::BTreeMap;

use silt_row::Row;

use crate::{Check, QueryError};

/// Where a term looks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// The message, host, service and level, and the value of every field.
    Anywhere,
    /// One of [`Target::FIXED`].
    Fixed(&'static str),
    Field(String),
}

impl Target {
    pub const FIXED: [&str; 7] = ["host", "service", "level", "message", "parse_error", "origin", "seq"];
    pub const FIXED_IN_ANYWHERE: [&str; 4] = ["host", "service", "level", "message"];

    pub fn named(name: &str) -> Self {
        Self::FIXED
            .into_iter()
            .find(|fixed| *fixed == name)
            .map_or_else(|| Self::Field(name.to_owned()), Self::Fixed)
    }

    /// Whether `accept` holds for any of the row's values here.
    pub fn any_value(&self, row: &Row, mut accept: impl FnMut(&str) -> bool) -> bool {
        let text = match self {
            Self::Anywhere => {
                return Self::FIXED_IN_ANYWHERE
                    .iter()
                    .any(|name| fixed_text(row, name).is_some_and(&mut accept))
                    || row.fields.iter().any(|(_, value)| accept(row.text(*value)));
            }
            Self::Fixed("seq") => return row.seq.is_some_and(|seq| accept(&seq.to_string())),
            Self::Fixed(name) => fixed_text(row, name),
            Self::Field(name) => row.field(name),
        };
        text.is_some_and(accept)
    }
}

fn fixed_text<'a>(row: &'a Row, name: &str) -> Option<&'a str> {
    let text = match name {
        "level" => return row.level.map(|level| level.name()),
        "host" => row.host,
        "service" => row.service,
        "message" => row.message,
        "parse_error" => row.parse_error,
        _ => row.origin,
    };
    text.map(|text| row.text(text))
}

#[derive(Clone, Debug)]
pub struct Term {
    pub target: Target,
    pub check: Check,
    /// Where in the query it begins.
    pub(crate) at: usize,
}

impl Term {
    /// This term's check, applied to the first of `fields` that a row has.
    fn on_first_present(&self, fields: &[String]) -> Expr {
        let on = |field: &String, check| {
            Expr::Term(Self { target: Target::Field(field.clone()), check, at: self.at })
        };
        match fields {
            [] => Expr::Any(Vec::new()),
            [only] => on(only, self.check.clone()),
            [first, rest @ ..] => {
                let first_is_absent = Expr::Not(Box::new(on(first, Check::Exists)));
                let on_the_rest = Expr::All(vec![first_is_absent, self.on_first_present(rest)]);
                Expr::Any(vec![on(first, self.check.clone()), on_the_rest])
            }
        }
    }
}

/// The names in a query that are not simply a field's own, such as a column's. Each stands for the first
/// of its fields that a row has.
pub type Aliases = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug)]
pub enum Expr {
    All(Vec<Expr>),
    Any(Vec<Expr>),
    Not(Box<Expr>),
    Term(Term),
}

impl Expr {
    pub fn matches(&self, row: &Row) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.matches(row)),
            Self::Any(parts) => parts.iter().any(|part| part.matches(row)),
            Self::Not(part) => !part.matches(row),
            Self::Term(term) => term.target.any_value(row, |value| term.check.passes(value)),
        }
    }

    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::terms).collect(),
            Self::Not(part) => part.terms(),
            Self::Term(term) => vec![term],
        }
    }

    /// The terms whose presence, rather than absence, makes a match.
    pub fn wanted_terms(&self) -> Vec<&Term> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::wanted_terms).collect(),
            Self::Not(_) => Vec::new(),
            Self::Term(term) => vec![term],
        }
    }

    /// False only if no row can match, given which terms `may_hold` for some row.
    pub fn may_match(&self, may_hold: &impl Fn(&Term) -> bool) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.may_match(may_hold)),
            Self::Any(parts) => parts.iter().any(|part| part.may_match(may_hold)),
            Self::Not(_) => true,
            Self::Term(term) => may_hold(term),
        }
    }

    fn resolved(&self, aliases: &Aliases) -> Self {
        let each = |parts: &[Self]| parts.iter().map(|part| part.resolved(aliases)).collect();
        match self {
            Self::All(parts) => Self::All(each(parts)),
            Self::Any(parts) => Self::Any(each(parts)),
            Self::Not(part) => Self::Not(Box::new(part.resolved(aliases))),
            Self::Term(term) => match &term.target {
                Target::Field(name) if aliases.contains_key(name) => term.on_first_present(&aliases[name]),
                _ => self.clone(),
            },
        }
    }
}

#[derive(Clone, Debug)]
pub struct Query {
    pub expr: Expr,
    text: String,
}

impl Query {
    pub fn parse(text: &str) -> Result<Self, QueryError> {
        Ok(Self { expr: crate::parse::parse(text)?, text: text.to_owned() })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, row: &Row) -> bool {
        self.expr.matches(row)
    }

    /// The names of fields that the query uses.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.expr.terms().into_iter().filter_map(|term| match &term.target {
            Target::Field(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The query with each alias replaced by its fields.
    pub fn resolved(&self, aliases: &Aliases) -> Self {
        Self { expr: self.expr.resolved(aliases), text: self.text.clone() }
    }

    /// An error that points at `term`.
    pub fn error_at(&self, term: &Term, problem: String) -> QueryError {
        QueryError::new(&self.text, term.at, problem)
    }
}
