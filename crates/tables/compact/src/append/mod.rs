//! Appending: pending objects of `raw/` become files in the live generations.

mod coordinate;

pub(crate) use crate::task::append::give_up;
