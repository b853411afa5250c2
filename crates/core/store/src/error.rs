use std::fmt::Display;
use std::io;

/// The outcome of a request to a store.
pub type Result<T> = std::result::Result<T, StoreError>;

/// What a caller can branch on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No object has the key.
    NotFound,
    /// The bucket itself does not exist.
    NoBucket,
    /// The condition of a put did not hold. After a retry this can be the caller's own earlier write.
    Precondition,
    /// The object cannot be read or written until someone changes permissions or restores it.
    Denied,
    /// Anything else. A write that ends this way may or may not have happened.
    Unavailable,
}

/// A failed request. Its message names the object and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", url.escape_debug())]
pub struct StoreError {
    /// What sort of failure it was.
    pub kind: ErrorKind,
    url: String,
    cause: String,
}

impl StoreError {
    /// An error about the object at `url`, which is what [`Store::url`](crate::Store::url) gives for its key.
    pub fn new(kind: ErrorKind, url: impl Into<String>, cause: impl Display) -> Self {
        Self { kind, url: url.into(), cause: cause.to_string() }
    }

    pub(crate) fn from_io(url: impl Into<String>, error: io::Error) -> Self {
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::AlreadyExists => ErrorKind::Precondition,
            io::ErrorKind::PermissionDenied => ErrorKind::Denied,
            _ => ErrorKind::Unavailable,
        };
        Self::new(kind, url, error)
    }
}
