//! The registrar: makes a catalog's tables and partitions equal the lake.
//!
//! A [`Registrar`] reads the lake, works out each [`Table`] and [`Partition`] that should exist, and changes a
//! [`Catalog`] to match. The catalog is Glue, or a fake in tests. [`Registrar::follow`] acts on the [`Hint`]s that
//! events give, and [`Registrar::reconcile`] looks at everything and returns the [`Changes`] that it made.
//!
//! An event is only a hint to look, so one that is lost, late or repeated does no harm. Catalogs have
//! no compare-and-swap for partitions, so registrars must run one at a time.

mod catalog;
mod error;
mod events;
mod folders;
mod registrar;
mod sync;
mod tables;

pub use catalog::{Catalog, Columns, Partition, Serde, StoredPartition, StoredTable, Table};
pub use error::{Conflict, RegisterError, Result};
pub use events::Hint;
pub use registrar::{Depth, Registrar};
pub use sync::Changes;
