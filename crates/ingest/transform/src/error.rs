//! Why a transformer cannot be built.

use silt_parse::InvalidSetting;

use crate::remap::CompileError;

/// A source's settings cannot be used. The message starts with the key at fault.
#[derive(Debug, thiserror::Error)]
pub enum TransformError {
    /// A setting of the parser is invalid.
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    /// The VRL program does not compile, or this build cannot run one.
    #[error("vrl: {0}")]
    Program(#[from] CompileError),
}
