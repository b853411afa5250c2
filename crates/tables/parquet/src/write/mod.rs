//! Turns sorted rows into Parquet files.

pub(crate) mod cells;
pub(crate) mod encoding;
pub(crate) mod group;
pub(crate) mod schema;
pub(crate) mod tallies;
pub(crate) mod tokens;
pub(crate) mod writer;
