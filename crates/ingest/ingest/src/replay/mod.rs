//! A second chance for records that failed.
//!
//! `error_objects` replays what Firehose could not process, and `quarantined` retries what Silt set aside.
//! Both kinds of object have one form, which `records` turns into rows.

mod error_objects;
mod quarantined;
mod records;

pub use error_objects::{Replayed, replay_errors};
pub use quarantined::retry_quarantined;
