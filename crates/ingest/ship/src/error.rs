//! Why shipping cannot start or go on.

use std::io;
use std::path::PathBuf;

use silt_config::Name;

/// What stops the shipper. A log that cannot be read does not: see [`Round::problems`](crate::Round::problems).
#[derive(Debug, thiserror::Error)]
pub enum ShipError {
    /// A pattern is not a valid glob.
    #[error("{pattern} is not a valid pattern: {}", cause.msg)]
    Pattern {
        /// The pattern, as the user gave it.
        pattern: String,
        /// What is wrong with it.
        cause: glob::PatternError,
    },
    /// The state file cannot be used.
    #[error("the state file {}: {problem}", path.display())]
    State {
        /// Where it is.
        path: PathBuf,
        /// What is wrong with it.
        problem: StateError,
    },
}

/// Why a state file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    /// It could not be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Another process holds its lock.
    #[error("another `silt ship` is using it")]
    InUse,
    /// Its content is not a state.
    #[error("it is damaged, or was not written by `silt ship`")]
    Damaged,
    /// Its format is newer than this build knows.
    #[error("it was written by a newer Silt")]
    NewerFormat,
    /// It records what was shipped to this other source.
    #[error("it belongs to the source `{0}`: give each source its own")]
    OtherSource(Name),
}
