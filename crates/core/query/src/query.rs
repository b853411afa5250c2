//! A whole query: a filter, and the pipes that its rows then pass through.

use std::time::Duration;

use regex::Regex;

use crate::{Expr, Filter, QueryError};

/// A parsed query, together with its text.
#[derive(Clone, Debug)]
pub struct Query {
    /// Which rows go into the first pipe. Its text is that of the whole query.
    pub filter: Filter,
    /// In the order that rows pass through them.
    pub pipes: Vec<Located<Pipe>>,
}

impl Query {
    /// Parses a filter, which may be empty, and then any number of pipes.
    pub fn parse(text: &str) -> Result<Self, QueryError> {
        let (expr, pipes) = crate::parse::query(text)?;
        Ok(Self { filter: Filter::new(expr, text), pipes })
    }

    /// The query as it was written.
    pub fn text(&self) -> &str {
        self.filter.text()
    }

    /// An error that points at byte `at` of the query.
    pub fn error_at(&self, at: usize, problem: impl Into<String>) -> QueryError {
        QueryError::new(self.text(), at, problem)
    }
}

/// A part of a query, with its place for error messages.
#[derive(Clone, Debug)]
pub struct Located<T> {
    /// The part itself.
    pub value: T,
    /// The byte of the query at which it begins.
    pub at: usize,
}

/// A field's name, without any quotes that it was written in.
pub type FieldName = Located<String>;

/// One step after a `|`.
#[derive(Clone, Debug)]
pub enum Pipe {
    /// `where FILTER`
    Where(Expr),
    /// `fields a, b as c`
    Fields(Vec<Named<FieldName>>),
    /// `parse [FIELD] "text <name> text"`, or with a regex.
    Parse {
        /// The field to read, which is `message` unless the query names another.
        field: FieldName,
        /// Each named group makes a field. A template has been turned into a regex.
        regex: Regex,
    },
    /// `eval name = EXPRESSION`, with the SQL expression as it was written. Several may be joined by commas.
    Eval(Vec<Named<Located<String>>>),
    /// `stats F [if (FILTER)] [as name], … [by a, bin(5m), …]`
    Stats {
        /// What to compute for each group.
        aggregates: Vec<Named<Aggregate>>,
        /// What the rows of a group have in common.
        by: Vec<Named<GroupKey>>,
    },
    /// `top [N] a, b`
    Top {
        /// How many groups to keep. The default is 10.
        limit: usize,
        /// The fields whose values are counted together.
        by: Vec<FieldName>,
    },
    /// `sort a [desc], …`
    Sort(Vec<(FieldName, Direction)>),
    /// `limit N`
    Limit(usize),
    /// `dedup a, …`
    Dedup(Vec<FieldName>),
    /// `patterns [FIELD]`, where the field is `message` by default.
    Patterns(FieldName),
    /// `compare 1h`, which is a whole number of milliseconds, and not zero.
    Compare(Duration),
}

/// Something that becomes a field of the result.
#[derive(Clone, Debug)]
pub struct Named<T> {
    /// The name after `as`, or else the default one. No two are equal within a pipe.
    pub name: String,
    /// What the field holds.
    pub value: T,
}

/// A call such as `p95(duration_ms) if (status>=500)`. The engine knows which functions exist.
#[derive(Clone, Debug)]
pub struct Aggregate {
    /// The function's name, in lower case.
    pub function: Located<String>,
    /// The field in its brackets. `count()` and `count(*)` have none.
    pub field: Option<FieldName>,
    /// Only the rows that match this are aggregated.
    pub condition: Option<Expr>,
}

/// One item after `by`.
#[derive(Clone, Debug)]
pub enum GroupKey {
    /// A field's value.
    Field(FieldName),
    /// The time, rounded down to a multiple of this. It is a whole number of milliseconds, and not zero.
    Bin(Located<Duration>),
}

/// Which way `sort` orders a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The smallest first.
    Ascending,
    /// The largest first.
    Descending,
}
