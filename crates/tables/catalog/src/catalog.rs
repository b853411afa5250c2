use async_trait::async_trait;

use crate::Result;

/// Names and Hive types, in order.
pub type Columns = Vec<(String, String)>;

/// How a table's files are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Serde {
    Parquet,
    /// Silt's own rows, whose field names may differ only in case.
    Rows,
    /// Other people's JSON, whose keys match columns in any case.
    Json,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub name: String,
    pub location: String,
    pub serde: Serde,
    pub columns: Columns,
    pub partition_keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoredTable {
    Absent,
    /// Made by something other than Silt.
    Foreign,
    Ours(Table),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    pub values: Vec<String>,
    pub location: String,
}

/// One database. A call that takes many partitions fails if any one does, and may have changed the others.
#[async_trait]
pub trait Catalog: Send + Sync {
    async fn table(&self, name: &str) -> Result<StoredTable>;

    async fn create_table(&self, table: &Table) -> Result<()>;

    async fn update_table(&self, table: &Table) -> Result<()>;

    /// Every partition, and whether it has the columns of `table`.
    async fn partitions(&self, table: &Table) -> Result<Vec<(Partition, bool)>>;

    /// One that exists is left as it is.
    async fn create_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()>;

    async fn update_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()>;

    /// One that is absent counts as deleted.
    async fn delete_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()>;
}
