use silt_parquet::TableError;

/// The outcome of planning or running a search.
pub type Result<T> = std::result::Result<T, SearchError>;

/// Why a search failed. Any matches that it has already given may be incomplete.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    /// The query is malformed, or names a field that no source has.
    #[error(transparent)]
    Query(#[from] silt_query::QueryError),
    /// A source's state could not be read, or shows that files are missing.
    #[error(transparent)]
    Lake(#[from] silt_lake::LakeError),
    /// A request to the store failed.
    #[error(transparent)]
    Store(#[from] silt_store::StoreError),
    /// A Parquet file could not be read.
    #[error("{url}: {cause}")]
    File {
        /// Where the file is.
        url: String,
        /// What is wrong with it.
        cause: TableError,
    },
    /// Matches could not be written to, or read from, a temporary file.
    #[error("cannot sort the matches in the temporary directory (TMPDIR): {0}")]
    Spill(#[from] std::io::Error),
    /// Anything else, such as a worker that kept failing. The text is for the user.
    #[error("{0}")]
    Other(String),
}
