//! The layout of a lake and the state that it stores. `docs/storage.md` describes both for outside readers.

mod clock;
mod columns;
mod data_file;
mod document;
mod error;
mod inputs;
mod layout;
mod manifest;
mod naming;
mod partition;
pub mod quarantine;
mod raw_rows;
mod records;
mod settings;
mod withdrawn;

pub use clock::{Clock, days, has_waited, is_from_a_wrong_clock, system_clock};
pub use columns::{Column, Columns, FIXED_COLUMNS};
pub use data_file::{DataFile, FileName, Stage};
pub use document::FORMAT;
pub use error::{LakeError, Result};
pub use inputs::{Backlog, Committed, NO_HOUR, RawObject, Scan};
pub use layout::{SourceLake, known_sources};
pub use manifest::{InputList, Manifest, OpenPlan, Retired, RetiredItem, Revivable, Snapshot};
pub use naming::{looks_like_data, natural_name};
pub use partition::{Partition, end_of_day};
pub use raw_rows::{NotRows, RawRows};
pub use records::{GlueRecord, RunRecord};
pub use settings::RecordedSettings;
pub use withdrawn::Withdrawn;

/// How many small requests one job keeps in flight.
pub const PARALLEL_REQUESTS: usize = 32;
