//! Silt's search syntax, and what a query matches. `docs/search.md` describes both.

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
