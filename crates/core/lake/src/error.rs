use silt_store::{ErrorKind, StoreError};

use crate::FORMAT;

pub type Result<T> = std::result::Result<T, LakeError>;

#[derive(Debug, thiserror::Error)]
pub enum LakeError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{url} is in format {found}, and this version of Silt reads up to format {FORMAT}: upgrade Silt")]
    NewerFormat { url: String, found: u32 },
    #[error(
        "{url} has {found} of its {expected} files: restore the others, or lower `files` in the manifest"
    )]
    MissingFiles { url: String, found: usize, expected: u64 },
    #[error("the source would have over {limit} columns: declare fewer in silt.yaml")]
    TooManyColumns { limit: usize },
    #[error("{url} is damaged: {cause}")]
    Damaged { url: String, cause: String },
}

impl LakeError {
    /// Whether a conditional write lost to another writer.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Store(error) if error.kind == ErrorKind::Precondition)
    }
}
