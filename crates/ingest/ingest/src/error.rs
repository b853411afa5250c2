//! Why input could not be ingested.

/// The result of this crate's functions.
pub type Result<T> = std::result::Result<T, IngestError>;

/// Why input could not be ingested. Trying again is always safe.
#[derive(Debug, thiserror::Error)]
pub enum IngestError {
    /// The lake's state could not be read or written.
    #[error(transparent)]
    Lake(#[from] silt_lake::LakeError),
    /// A request to the store failed.
    #[error(transparent)]
    Store(#[from] silt_store::StoreError),
    /// The config has no valid settings for the source.
    #[error(transparent)]
    Config(#[from] silt_config::ConfigError),
    /// The source's transformer could not be built.
    #[error(transparent)]
    Transform(#[from] silt_transform::TransformError),
    /// The source may have a program that redacts, and no config says what it is.
    #[error("this needs the silt.yaml that describes `{0}`, so that its rules apply: give it with --config")]
    NeedsConfig(silt_config::Name),
    /// The config's program is not the source's current one, or that cannot be checked.
    #[error("`{name}` {why}")]
    Program {
        /// The source.
        name: silt_config::Name,
        /// The cause, and the way on.
        why: crate::Refusal,
    },
    /// Firehose sent a batch from a stream that belongs to no source.
    #[error("the stream {0:?} is not `<name>-<source>` for any source in the config")]
    UnknownStream(String),
    /// One input is missing, damaged or not text. Other inputs can still be ingested.
    #[error("{}: {cause}", input.escape_debug())]
    Unreadable {
        /// Its path or URL.
        input: String,
        /// What went wrong. The message includes it.
        cause: std::io::Error,
    },
}

impl IngestError {
    /// Whether the store failed in a way that may pass by itself.
    pub fn is_outage(&self) -> bool {
        let (Self::Store(error) | Self::Lake(silt_lake::LakeError::Store(error))) = self else {
            return false;
        };
        error.kind == silt_store::ErrorKind::Unavailable
    }
}
