//! The registrar: makes a catalog's tables and partitions equal the lake.
//!
//! An event is only a hint to look, so one that is lost, late or repeated does no harm. Catalogs have
//! no compare-and-swap for partitions, so registrars must run one at a time.

mod catalog;
mod error;
mod events;
mod folders;
mod registrar;
mod tables;

pub use catalog::{Catalog, Columns, Partition, Serde, StoredTable, Table};
pub use error::{RegisterError, Result};
pub use events::Hint;
pub use registrar::{Changes, Depth, Registrar};
