use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum ShipError {
    #[error("{pattern} is not a valid pattern: {why}")]
    Pattern { pattern: String, why: &'static str },
    #[error("the state file {}: {problem}", path.display())]
    State { path: PathBuf, problem: String },
}
