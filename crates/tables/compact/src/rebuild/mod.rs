//! Merging and sealing: a partition's next generation is built beside the live one, and then swapped in.

mod coordinate;
mod publish;
mod revive;
mod split;

pub(crate) use coordinate::Rebuilder;
