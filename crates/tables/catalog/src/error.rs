//! Why the catalog could not be brought in step.

/// The result of a call to the registrar or to a catalog.
pub type Result<T> = std::result::Result<T, RegisterError>;

/// A failure to bring one table, or several, in step with the lake.
#[derive(Debug, thiserror::Error)]
pub enum RegisterError {
    /// A source's state could not be read or written.
    #[error(transparent)]
    Lake(#[from] silt_lake::LakeError),
    /// A table's store could not be opened or listed.
    #[error(transparent)]
    Store(#[from] silt_store::StoreError),
    /// The catalog failed a request, or a part of a batch.
    #[error("table {table}: {cause}")]
    Catalog {
        /// The table that the request was about.
        table: String,
        /// What the catalog answered.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// Another table has the name. Trying again does not help.
    #[error("table {table} exists, but {why}: drop it (its data stays) or choose another name")]
    Taken {
        /// The name that both want.
        table: String,
        /// Why the existing table cannot be updated.
        why: Conflict,
    },
    /// The failures of one reconciliation, which goes on past each of them.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    Several(Vec<RegisterError>),
}

/// Why an existing table cannot become the one that Silt wants.
#[derive(Debug, thiserror::Error)]
pub enum Conflict {
    /// It belongs to something else.
    #[error("Silt did not make it")]
    Foreign,
    /// It describes other data.
    #[error("it is over {stored}, not {wanted}")]
    Location {
        /// The existing table's location.
        stored: String,
        /// The location that Silt would give it.
        wanted: String,
    },
    /// Its partitions would lose their meaning.
    #[error("it has other partition keys")]
    PartitionKeys,
}
