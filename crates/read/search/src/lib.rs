//! Finds rows in the tables and in `raw/`, each once, reading as little as it can.
//!
//! [`Search::plan`] takes a [`Request`] and reads each source's manifest once. That reading decides where each row
//! is looked for: in the files of closed plans, or in the objects of `raw/` that are not yet committed. So a
//! compactor that runs meanwhile can neither hide a row nor show it twice.
//!
//! A planned [`Search`] gives its matches as [`Hit`]s through [`Search::rows`], or as numbers through
//! [`Search::count`], [`Search::count_by`] and [`Search::histogram`]. A [`Follower`] goes on to report new matches.
//!
//! Scanning happens in this process unless the search is given a [`Remote`]. Then the work is cut into
//! [`Assignment`]s, and a worker near the bucket calls [`answer`] on each and replies with [`Page`]s.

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
