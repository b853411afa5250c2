//! What the registrar needs of a catalog.

use async_trait::async_trait;

use crate::error::Result;

/// Names and Hive types, in order.
pub type Columns = Vec<(String, String)>;

/// How a table's files are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Serde {
    /// The files that the compactor writes.
    Parquet,
    /// Silt's own rows, whose field names may differ only in case.
    Rows,
    /// Other people's JSON, whose keys match columns in any case.
    Json,
}

/// A table's definition, as far as Silt sets it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// Its name in SQL.
    pub name: String,
    /// The URL of the folder that holds all its partitions.
    pub location: String,
    /// The format of its files.
    pub serde: Serde,
    /// Its columns, without the partition keys.
    pub columns: Columns,
    /// The names of the partition columns, outermost first.
    pub partition_keys: Vec<String>,
}

/// What a catalog holds under a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoredTable {
    /// No table has the name.
    Absent,
    /// Made by something other than Silt.
    Foreign,
    /// Made by Silt, which may therefore change it.
    Ours(Table),
}

/// One folder of a table's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    /// A value for each of the table's partition keys.
    pub values: Vec<String>,
    /// The URL of the folder.
    pub location: String,
}

/// A partition as a catalog holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredPartition {
    /// Its values and its folder.
    pub partition: Partition,
    /// Whether it has its table's columns. A partition keeps those that it was made with, until it is updated.
    pub has_current_columns: bool,
}

/// One database. A call that takes many partitions fails if any one does, and may have changed the others.
#[async_trait]
pub trait Catalog: Send + Sync {
    /// Looks a table up by its name.
    async fn table(&self, name: &str) -> Result<StoredTable>;

    /// Makes the table, with no partitions.
    async fn create_table(&self, table: &Table) -> Result<()>;

    /// Replaces the definition of the table of that name. Its partitions keep their old columns.
    async fn update_table(&self, table: &Table) -> Result<()>;

    /// Every partition of `table`.
    async fn partitions(&self, table: &Table) -> Result<Vec<StoredPartition>>;

    /// Adds partitions. One that exists is left as it is.
    async fn create_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()>;

    /// Gives existing partitions these locations, and the columns of `table`.
    async fn update_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()>;

    /// Removes partitions, and not their files. One that is absent counts as deleted.
    async fn delete_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()>;
}
