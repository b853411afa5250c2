//! Makes one table of a catalog, and its partitions, equal to what is wanted.

use std::collections::BTreeMap;

use crate::catalog::{Catalog, Partition, StoredPartition, StoredTable, Table};
use crate::error::{Conflict, RegisterError, Result};

/// What was done to one table's partitions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// The table's name in SQL.
    pub table: String,
    /// Partitions that were missing.
    pub added: usize,
    /// Partitions that had an old location or old columns.
    pub updated: usize,
    /// Partitions that should no longer be read.
    pub removed: usize,
    /// How many partitions the table has now.
    pub total: usize,
}

/// Creates or updates `table`, unless another table has its name.
pub(crate) async fn ensure_table(catalog: &dyn Catalog, table: &Table) -> Result<()> {
    let taken = |why| Err(RegisterError::Taken { table: table.name.clone(), why });
    match catalog.table(&table.name).await? {
        StoredTable::Absent => catalog.create_table(table).await,
        StoredTable::Foreign => taken(Conflict::Foreign),
        StoredTable::Ours(stored) if stored == *table => Ok(()),
        StoredTable::Ours(stored) if stored.location != table.location => {
            taken(Conflict::Location { stored: stored.location, wanted: table.location.clone() })
        }
        StoredTable::Ours(stored) if stored.partition_keys != table.partition_keys => {
            taken(Conflict::PartitionKeys)
        }
        StoredTable::Ours(_) => catalog.update_table(table).await,
    }
}

/// Ensures `table`, and returns its partitions.
pub(crate) async fn prepare(catalog: &dyn Catalog, table: &Table) -> Result<Vec<StoredPartition>> {
    ensure_table(catalog, table).await?;
    catalog.partitions(table).await
}

/// Turns the partitions `present`, as [`prepare`] returns them, into those `wanted`.
pub(crate) async fn replace_partitions(
    catalog: &dyn Catalog,
    table: &Table,
    present: Vec<StoredPartition>,
    wanted: &[Partition],
) -> Result<Changes> {
    let mut present: BTreeMap<_, _> =
        present.into_iter().map(|stored| (stored.partition.values.clone(), stored)).collect();
    let mut new = Vec::new();
    let mut stale = Vec::new();
    for partition in wanted {
        match present.remove(&partition.values) {
            None => new.push(partition.clone()),
            Some(stored) if stored.partition != *partition || !stored.has_current_columns => {
                stale.push(partition.clone())
            }
            Some(_) => {}
        }
    }
    let gone: Vec<Partition> = present.into_values().map(|stored| stored.partition).collect();
    catalog.create_partitions(table, &new).await?;
    catalog.update_partitions(table, &stale).await?;
    catalog.delete_partitions(table, &gone).await?;
    Ok(Changes {
        table: table.name.clone(),
        added: new.len(),
        updated: stale.len(),
        removed: gone.len(),
        total: wanted.len(),
    })
}
