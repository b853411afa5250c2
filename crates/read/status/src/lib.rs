//! The state of a source, and whether anyone needs to act on it.

mod facts;
mod shortening;
mod verdict;
mod volume;

pub use facts::{Amount, ColumnUse, GlueStatus, SourceStatus, Waiting};
pub use shortening::Shortening;
pub use verdict::{Health, ago};
pub use volume::DailyVolume;
