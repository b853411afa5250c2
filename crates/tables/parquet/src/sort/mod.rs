//! Collects rows and puts them in the order of a file, in bounded memory.

pub(crate) mod dictionary;
pub(crate) mod external_sort;
mod key;
pub(crate) mod packed;
pub(crate) mod packer;
pub(crate) mod sorter;
