//! Silt's search syntax, and what a query matches. `docs/search.md` describes both.
//!
//! [`Filter::parse`] turns text into an [`Expr`], a tree of AND, OR and NOT whose leaves are [`Term`]s. A term is
//! a [`Target`], which says where in a row to look, and a [`Check`], which says what a value there must be like.
//! [`Filter::matches`] defines the meaning of a query, one row at a time. The search crate evaluates the same tree
//! on columns, and uses [`words`] to skip files that cannot match.
//!
//! ```
//! use silt_query::Filter;
//! use silt_row::Row;
//!
//! let mut row = Row::default();
//! row.message = Some(row.keep("Upstream timed out"));
//! row.push_field("status", "504");
//!
//! assert!(Filter::parse("upstream status>=500")?.matches(&row));
//! assert!(!Filter::parse("upstream NOT status:504")?.matches(&row));
//! # Ok::<(), silt_query::QueryError>(())
//! ```

mod check;
mod error;
mod filter;
mod names;
mod number;
mod parse;
mod pattern;
mod query;
mod target;
pub mod words;

pub use check::{Check, Comparison};
pub use error::QueryError;
pub use filter::{Expr, Filter, Term};
pub use names::{Names, Place, SOURCE};
pub use number::Number;
pub use parse::quote;
pub use pattern::Pattern;
pub use query::{Aggregate, Direction, FieldName, GroupKey, Located, Named, Pipe, Query};
pub use target::{JsonPath, Target};

#[cfg(test)]
mod tests;
