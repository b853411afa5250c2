use silt_parquet::TableError;

pub type Result<T> = std::result::Result<T, SearchError>;

#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error(transparent)]
    Query(#[from] silt_query::QueryError),
    #[error(transparent)]
    Lake(#[from] silt_lake::LakeError),
    #[error(transparent)]
    Store(#[from] silt_store::StoreError),
    #[error("{url}: {cause}")]
    File { url: String, cause: TableError },
    #[error("cannot sort the matches in the temporary directory (TMPDIR): {0}")]
    Spill(#[from] std::io::Error),
    #[error("{0}")]
    Other(String),
}
