//! Finds rows in the tables and in `raw/`, each once, reading as little as it can.
//!
//! A [`Search`] is planned from one reading of each source's manifest: files of plans that it has not
//! closed are ignored, and raw objects that it has not committed are read. The plan is a list of
//! parts, which are scanned here or by a [`Remote`].

mod context;
mod counts;
mod error;
mod follow;
mod hits;
mod job;
mod meter;
mod ordered;
mod plan;
mod remote;
mod scan;

pub use counts::Histogram;
pub use error::{Result, SearchError};
pub use follow::Follower;
pub use hits::{Hit, Order};
pub use job::Stats;
pub use plan::{Request, Search};
pub use remote::{Assignment, Page, Remote, WorkerError, answer};

#[cfg(test)]
mod tests;
