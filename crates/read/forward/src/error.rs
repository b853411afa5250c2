//! The ways that forwarding fails.

use silt_config::{ConfigError, Name};
use silt_lake::LakeError;
use silt_store::StoreError;

use crate::Failure;

/// The result of forwarding.
pub type Result<T> = std::result::Result<T, ForwardError>;

/// Why rows were not forwarded.
#[derive(Debug, thiserror::Error)]
pub enum ForwardError {
    /// silt.yaml does not describe the source.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The source's columns could not be read, or its quarantine could not be changed.
    #[error(transparent)]
    Lake(#[from] LakeError),
    /// The object to forward could not be read.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// silt.yaml gives the source no target of this name.
    #[error("the source `{of}` has no forward target `{target}`")]
    UnknownTarget {
        /// The source.
        of: Name,
        /// The name that was asked for.
        target: String,
    },
    /// The target takes nothing for now. Some rows may have reached it.
    #[error("cannot forward to {target}: {cause}")]
    Target {
        /// The target, as `<source>.<target>`.
        target: String,
        /// How its last attempt failed.
        cause: Failure,
    },
    /// The object is damaged or in another format, so trying again would not help.
    #[error("{url} does not hold rows: {cause}")]
    NotRows {
        /// The object.
        url: String,
        /// What is wrong with it.
        cause: silt_lake::NotRows,
    },
}
