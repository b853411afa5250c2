//! A log event as Silt stores it, and the JSON line that stands for it in `raw/`.
//!
//! Parsers fill a [`Row`], the compactor turns rows into Parquet, and a search turns Parquet back into rows.
//! A row keeps all its strings in one buffer and refers to them by [`Text`] handles, so one row can be reused
//! for millions of events without allocating. [`FixedColumn`] lists the columns that every table has; all else
//! that an event says is in [`Row::fields`].
//!
//! ```
//! use silt_row::{FixedColumn, Level, Row};
//!
//! let mut row = Row::default();
//! row.level = Some(Level::Warn);
//! row.message = Some(row.keep("disk is full"));
//! row.push_field("mount", "/var");
//!
//! let mut line = Vec::new();
//! row.write_json(&mut line);
//!
//! let mut copy = Row::default();
//! copy.read_json(&line)?;
//! assert_eq!(copy.fixed_text(FixedColumn::Message), Some("disk is full"));
//! assert_eq!(copy.field("mount"), Some("/var"));
//! # Ok::<(), silt_row::MalformedRow>(())
//! ```

mod fixed;
mod level;
mod read;
mod repeated;
mod row;
mod text;
mod write;

pub use fixed::FixedColumn;
pub use level::Level;
pub use read::MalformedRow;
pub use row::Row;
pub use text::{Copied, Short, Text};
pub use write::event_part;

/// The start of 2000. An earlier time comes from a clock that was never set.
pub const EARLIEST_TIME: jiff::Timestamp = jiff::Timestamp::constant(946_684_800, 0);
