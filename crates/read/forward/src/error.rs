use silt_config::{ConfigError, Name};
use silt_lake::LakeError;
use silt_store::StoreError;

pub type Result<T> = std::result::Result<T, ForwardError>;

#[derive(Debug, thiserror::Error)]
pub enum ForwardError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Lake(#[from] LakeError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the source `{of}` has no forward target `{target}`")]
    UnknownTarget { of: Name, target: String },
    /// The target takes nothing for now. Some rows may have reached it.
    #[error("cannot forward to {target}: {cause}")]
    Target { target: String, cause: String },
    #[error("{url} does not hold rows: {cause}")]
    NotRows { url: String, cause: silt_lake::NotRows },
}
