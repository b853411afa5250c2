//! A parsed query, and what it means for one row.

use std::collections::BTreeMap;

use silt_row::{FixedColumn, Row};

use crate::{Check, QueryError};

/// The fixed columns in which a term without a field name looks.
const SEARCHED_BY_DEFAULT: [FixedColumn; 4] =
    [FixedColumn::Host, FixedColumn::Service, FixedColumn::Level, FixedColumn::Message];

/// The names of `columns`. `map` cannot be used in a constant.
const fn names_of<const N: usize>(columns: [FixedColumn; N]) -> [&'static str; N] {
    let mut names = [""; N];
    let mut index = 0;
    while index < N {
        names[index] = columns[index].name();
        index += 1;
    }
    names
}

/// Where a term looks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// The message, host, service and level, and the value of every field.
    Anywhere,
    /// One of [`Target::FIXED`].
    Fixed(&'static str),
    /// The event's field of this name.
    Field(String),
}

impl Target {
    /// The fixed columns that a query can name: those that hold text, and `seq`.
    pub const FIXED: [&str; 7] = names_of([
        FixedColumn::Host,
        FixedColumn::Service,
        FixedColumn::Level,
        FixedColumn::Message,
        FixedColumn::ParseError,
        FixedColumn::Origin,
        FixedColumn::Seq,
    ]);
    /// The fixed columns that [`Target::Anywhere`] covers.
    pub const FIXED_IN_ANYWHERE: [&str; 4] = names_of(SEARCHED_BY_DEFAULT);

    /// What `name` refers to in a query. A fixed column wins over a field of the same name.
    pub fn named(name: &str) -> Self {
        match Self::FIXED.into_iter().find(|fixed| *fixed == name) {
            Some(fixed) => Self::Fixed(fixed),
            None => Self::Field(name.to_owned()),
        }
    }

    /// Whether this is the fixed column `column`.
    pub fn is(&self, column: FixedColumn) -> bool {
        matches!(self, Self::Fixed(name) if *name == column.name())
    }

    /// Whether `accept` holds for any of the row's values here.
    pub fn any_value(&self, row: &Row, mut accept: impl FnMut(&str) -> bool) -> bool {
        match self {
            Self::Anywhere => {
                SEARCHED_BY_DEFAULT.iter().any(|column| row.fixed_text(*column).is_some_and(&mut accept))
                    || row.fields.iter().any(|(_, value)| accept(row.text(*value)))
            }
            Self::Fixed(name) => match FixedColumn::from_name(name) {
                Some(FixedColumn::Seq) => row.seq.is_some_and(|seq| accept(&seq.to_string())),
                Some(column) => row.fixed_text(column).is_some_and(accept),
                None => false,
            },
            Self::Field(name) => row.field(name).is_some_and(accept),
        }
    }
}

/// One condition, such as `status>=500`. A row meets it if any value at the target passes the check.
#[derive(Clone, Debug)]
pub struct Term {
    /// Where in a row to look.
    pub target: Target,
    /// What a value there must be like.
    pub check: Check,
    /// The byte of the query at which the term begins, for error messages.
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

/// Terms, combined by AND, OR and NOT.
#[derive(Clone, Debug)]
pub enum Expr {
    /// Every part matches. With no parts, every row matches.
    All(Vec<Expr>),
    /// At least one part matches. With no parts, no row matches.
    Any(Vec<Expr>),
    /// The part does not match.
    Not(Box<Expr>),
    /// A single condition.
    Term(Term),
}

impl Expr {
    /// Whether `row` satisfies the expression.
    pub fn matches(&self, row: &Row) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.matches(row)),
            Self::Any(parts) => parts.iter().any(|part| part.matches(row)),
            Self::Not(part) => !part.matches(row),
            Self::Term(term) => term.target.any_value(row, |value| term.check.passes(value)),
        }
    }

    /// Every term, in the order of the query, including those under a NOT.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::terms).collect(),
            Self::Not(part) => part.terms(),
            Self::Term(term) => vec![term],
        }
    }

    /// The terms that are not under a NOT. Only these are worth highlighting, or looking up in a filter.
    pub fn wanted_terms(&self) -> Vec<&Term> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::wanted_terms).collect(),
            Self::Not(_) => Vec::new(),
            Self::Term(term) => vec![term],
        }
    }

    /// Whether a set of rows could hold a match. `may_hold` says whether a term could be true of any of them.
    ///
    /// False means that the rows can be skipped. A NOT never allows that: a term that holds for some rows may
    /// still fail for others.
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

/// A parsed query, together with its text.
#[derive(Clone, Debug)]
pub struct Query {
    /// What a row must satisfy.
    pub expr: Expr,
    text: String,
}

impl Query {
    /// Parses Silt's search syntax. An empty query matches every row.
    pub fn parse(text: &str) -> Result<Self, QueryError> {
        Ok(Self { expr: crate::parse::parse(text)?, text: text.to_owned() })
    }

    /// The query as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether `row` is one that the query asks for.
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
