//! Object storage as Silt needs it: whole objects, conditional writes and ordered listings.
//!
//! Every back end passes [`conformance::check`].

mod blocking;
#[cfg(any(test, feature = "testing"))]
pub mod conformance;
mod directory;
mod error;
#[cfg(any(test, feature = "testing"))]
mod memory;
mod observed;
mod store;

pub use blocking::off_thread;
pub use directory::DirectoryStore;
pub use error::{ErrorKind, Result, StoreError};
#[cfg(any(test, feature = "testing"))]
pub use memory::MemoryStore;
pub use observed::{Call, Observed, Observer};
pub use store::{Entry, Listing, Object, Page, PutMode, SharedStore, Store, Version};
