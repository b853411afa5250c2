//! Fetches the parts of a stored file, and makes rows of them again.

pub(crate) mod fetch;
pub(crate) mod file;
pub(crate) mod row_group;
pub(crate) mod rows;
