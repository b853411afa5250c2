//! The state of a source, and whether anyone needs to act on it.

mod facts;
mod verdict;
mod volume;

pub use facts::{Amount, GlueStatus, SourceStatus, Waiting};
pub use verdict::{Health, ago};
pub use volume::DailyVolume;
