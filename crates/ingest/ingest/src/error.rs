pub type Result<T> = std::result::Result<T, IngestError>;

#[derive(Debug, thiserror::Error)]
pub enum IngestError {
    #[error(transparent)]
    Lake(#[from] silt_lake::LakeError),
    #[error(transparent)]
    Store(#[from] silt_store::StoreError),
    #[error(transparent)]
    Config(#[from] silt_config::ConfigError),
    #[error(transparent)]
    Transform(#[from] silt_transform::TransformError),
    #[error("this needs the silt.yaml that describes `{0}`, so that its rules apply: give it with --config")]
    NeedsConfig(silt_config::Name),
    #[error("the stream {0:?} is not `<name>-<source>` for any source in the config")]
    UnknownStream(String),
    #[error("{}: {cause}", input.escape_debug())]
    Unreadable { input: String, cause: String },
}
