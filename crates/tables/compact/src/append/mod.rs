//! Appending: pending objects of `raw/` become files in the live generations.

mod coordinate;
mod intake;
mod work;

pub(crate) use work::{give_up, work};
