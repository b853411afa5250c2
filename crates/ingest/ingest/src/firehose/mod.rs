//! Firehose's processor contract: every record id answered once, in a reply that fits.

mod event;
mod handler;
mod reply;

pub use event::Event;
pub use handler::{Handled, handle};
pub use reply::{MAX_REPLY_BYTES, Reply};

#[cfg(test)]
mod tests;
