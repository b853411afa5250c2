//! Files of any size, read as streams and cut into pieces that each transform on their own.
//!
//! An [`Ingester`] asks the `registry` which log a file holds, and that log's `ledger` which of its
//! `pieces` are stored. The `walk` goes through the file, and transforms the others.

mod ingester;
mod input;
mod judge;
mod last_line;
mod ledger;
mod legacy;
mod pieces;
mod preview;
mod registry;
mod walk;

pub use ingester::{Ingested, Ingester};
pub use input::{Arrival, Input, OnRead, arrival_of_file};
pub use preview::{cut_into_records, transform};

#[cfg(test)]
mod tests;
