//! Appending: pending objects of `raw/` become files in the live generations.

mod coordinate;
mod queue;

pub(crate) use coordinate::append;
pub(crate) use queue::PendingQueue;
