//! A log event as Silt stores it, and the JSON line that stands for it in `raw/`.

mod fixed;
mod level;
mod read;
mod row;
mod write;

pub use fixed::FixedColumn;
pub use level::Level;
pub use read::MalformedRow;
pub use row::{Copied, Row, Short, Text};

/// The start of 2000. An earlier time comes from a clock that was never set.
pub const EARLIEST_TIME: jiff::Timestamp = jiff::Timestamp::constant(946_684_800, 0);
