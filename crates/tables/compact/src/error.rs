use serde::{Deserialize, Serialize};
use silt_lake::{LakeError, SourceLake};
use silt_parquet::TableError;
use silt_store::{ErrorKind, StoreError};

/// The result of a run or of a task.
pub type Result<T> = std::result::Result<T, CompactError>;

/// A failure, sorted by who is to blame. It crosses from remote workers as JSON.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CompactError {
    /// The surroundings: the store, the disk, permissions. The same work will be tried again.
    #[error("{0}")]
    Unavailable(String),
    /// Perhaps the task's inputs. If it keeps happening, the task is abandoned.
    #[error("{0}")]
    Broken(String),
    /// The manifest has moved on, so the work in hand is someone else's or done.
    #[error("another compactor has changed the manifest")]
    Overtaken,
}

impl From<StoreError> for CompactError {
    fn from(error: StoreError) -> Self {
        match error.kind {
            ErrorKind::NotFound => Self::Broken(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl From<LakeError> for CompactError {
    fn from(error: LakeError) -> Self {
        match error {
            LakeError::MissingFiles { .. } => Self::Broken(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl From<TableError> for CompactError {
    fn from(error: TableError) -> Self {
        match error {
            TableError::Store(error) => error.into(),
            TableError::Spill(_) => Self::Unavailable(error.to_string()),
            _ => Self::Broken(error.to_string()),
        }
    }
}

/// Converts `error`, and names the file at `key` if the file may be to blame and is not named yet.
pub(crate) fn error_in_file(lake: &SourceLake, key: &str, error: TableError) -> CompactError {
    match error.into() {
        CompactError::Broken(why) if !why.contains(key) => {
            CompactError::Broken(format!("{}: {why}", lake.store.url(key)))
        }
        other => other,
    }
}
