//! The names under which a program sees the fixed columns.

use silt_row::FixedColumn;

/// Programs written for Vector expect this name, and not the column's.
pub(crate) const TIMESTAMP: &str = "timestamp";
/// A program may also set the time under the column's own name.
pub(crate) const TS: &str = FixedColumn::Ts.name();
pub(crate) const HOST: &str = FixedColumn::Host.name();
pub(crate) const SERVICE: &str = FixedColumn::Service.name();
pub(crate) const LEVEL: &str = FixedColumn::Level.name();
pub(crate) const MESSAGE: &str = FixedColumn::Message.name();
pub(crate) const PARSE_ERROR: &str = FixedColumn::ParseError.name();

/// The columns that an event starts with.
pub(crate) const VISIBLE: [&str; 6] = [TIMESTAMP, HOST, SERVICE, LEVEL, MESSAGE, PARSE_ERROR];
