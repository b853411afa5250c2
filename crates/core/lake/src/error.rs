use silt_store::{ErrorKind, StoreError};

use crate::FORMAT;

/// The outcome of reading or changing a lake's state.
pub type Result<T> = std::result::Result<T, LakeError>;

/// Why a lake's state could not be read or changed.
#[derive(Debug, thiserror::Error)]
pub enum LakeError {
    /// A request to the store failed. Only this kind may pass if it is tried again.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A later version of Silt wrote the object, and this one could misread it.
    #[error("{url} is in format {found}, and this version of Silt reads up to format {FORMAT}: upgrade Silt")]
    NewerFormat {
        /// Where the object is.
        url: String,
        /// The format that it is in.
        found: u32,
    },
    /// A day has fewer files than the manifest counts, so reading it would silently miss rows.
    #[error(
        "{url} has {found} of its {expected} files: restore the others, or lower `files` in the manifest"
    )]
    MissingFiles {
        /// The folder of the day's generation.
        url: String,
        /// How many files are there.
        found: usize,
        /// How many the manifest counts.
        expected: u64,
    },
    /// A change would give the source more columns than can be numbered.
    #[error("the source would have over {limit} columns: declare fewer in silt.yaml")]
    TooManyColumns {
        /// The most that a source can have.
        limit: usize,
    },
    /// An object cannot be decoded, or is absent though other state refers to it.
    #[error("{url} is damaged: {cause}")]
    Damaged {
        /// Where the object is, or should be.
        url: String,
        /// What is wrong with it.
        cause: String,
    },
}

impl LakeError {
    /// Whether a conditional write lost to another writer.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Store(error) if error.kind == ErrorKind::Precondition)
    }

    /// Whether the caller lacks the right to a request.
    pub fn is_denied(&self) -> bool {
        matches!(self, Self::Store(error) if error.kind == ErrorKind::Denied)
    }
}
