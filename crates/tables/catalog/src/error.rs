pub type Result<T> = std::result::Result<T, RegisterError>;

#[derive(Debug, thiserror::Error)]
pub enum RegisterError {
    #[error(transparent)]
    Lake(#[from] silt_lake::LakeError),
    #[error(transparent)]
    Store(#[from] silt_store::StoreError),
    #[error("table {table}: {cause}")]
    Catalog { table: String, cause: String },
    #[error("table {table} exists, but {why}: drop it (its data stays) or choose another name")]
    Taken { table: String, why: String },
    #[error("{}", .0.join("; "))]
    Several(Vec<String>),
}
