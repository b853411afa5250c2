//! Cuts log text into events and reads each into a row. Nothing here touches a file, a socket or a clock.
//!
//! [`Parser::events`] is the way in. `frame` decides where each event ends, `json` and `format` read
//! it into a `Draft`, and `promote` finds the time, level, message and host among its fields.

mod draft;
mod event;
mod format;
mod frame;
mod json;
mod level;
pub mod limits;
mod parser;
mod promote;
mod scan;
mod time;

pub use draft::Draft;
pub use event::{CloudWatchEvent, Event};
pub use frame::{Scratch, same_length_utf8};
pub use parser::{InvalidSetting, Parser};
