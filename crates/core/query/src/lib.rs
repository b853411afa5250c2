//! Silt's search syntax, and what a query matches. `docs/search.md` describes both.
//!
//! [`Query::parse`] turns text into an [`Expr`], a tree of AND, OR and NOT whose leaves are [`Term`]s. A term is
//! a [`Target`], which says where in a row to look, and a [`Check`], which says what a value there must be like.
//! [`Query::matches`] defines the meaning of a query, one row at a time. The search crate evaluates the same tree
//! on columns, and uses [`words`] to skip files that cannot match.
//!
//! ```
//! use silt_query::Query;
//! use silt_row::Row;
//!
//! let mut row = Row::default();
//! row.message = Some(row.keep("Upstream timed out"));
//! row.push_field("status", "504");
//!
//! assert!(Query::parse("upstream status>=500")?.matches(&row));
//! assert!(!Query::parse("upstream NOT status:504")?.matches(&row));
//! # Ok::<(), silt_query::QueryError>(())
//! ```

mod check;
mod error;
mod number;
mod parse;
mod pattern;
mod query;
pub mod words;

pub use check::{Check, Comparison};
pub use error::QueryError;
pub use number::Number;
pub use parse::quote;
pub use pattern::Pattern;
pub use query::{Aliases, Expr, Query, Target, Term};

#[cfg(test)]
mod tests;
