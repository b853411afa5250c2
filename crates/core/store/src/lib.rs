//! Object storage as Silt needs it: whole objects, conditional writes and ordered listings.
//!
//! [`Store`] is the interface, and code holds one as a [`SharedStore`]. [`DirectoryStore`] keeps a lake on a local
//! disk, and the `silt-s3` crate keeps one in a bucket. [`Observed`] wraps any store to count or fail its requests.
//! Silt has no locks or database: writers agree through the conditions of [`PutMode`].
//!
//! The `testing` feature adds `MemoryStore`, and the suite `conformance::check` that every back end passes.
//!
//! ```
//! use std::sync::Arc;
//!
//! use silt_store::{DirectoryStore, ErrorKind, PutMode, SharedStore};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let store: SharedStore = Arc::new(DirectoryStore::new(folder.path())?);
//! let first = store.put("counter", "1".into(), PutMode::IfAbsent).await?;
//!
//! // Of two writers that read the same version, only one replaces it.
//! store.put("counter", "2".into(), PutMode::IfVersion(first.clone())).await?;
//! let late = store.put("counter", "3".into(), PutMode::IfVersion(first)).await;
//! assert_eq!(late.unwrap_err().kind, ErrorKind::Precondition);
//! # Ok(())
//! # }
//! ```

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
