//! Merging and sealing: a partition's next generation is built beside the live one, and then swapped in.

mod coordinate;
mod revive;
mod split;
