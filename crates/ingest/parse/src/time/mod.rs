//! Times as logs write them, and the instants that they mean.

mod clock;
mod epoch;
mod notation;
mod rule;

pub(crate) use self::clock::Clock;
pub(crate) use self::notation::{Written, leading, time_of_day};
pub use self::rule::InvalidTimeFormat;
pub(crate) use self::rule::TimeRule;
