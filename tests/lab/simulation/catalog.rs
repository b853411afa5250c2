//! Glue as the registrar sees it: no compare-and-swap, and batches that fail in part.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use silt_catalog::{Catalog, Columns, Partition, RegisterError, Result, StoredPartition, StoredTable, Table};

use super::faults::hazard;
use super::world::World;

pub type Partitions = BTreeMap<Vec<String>, (Partition, Columns)>;
pub type Tables = BTreeMap<String, (Table, Partitions)>;

pub struct UnreliableCatalog(pub Arc<World>);

impl UnreliableCatalog {
    async fn call<T>(&self, act: impl FnOnce(&mut Tables) -> T) -> Result<T> {
        hazard(&self.0, true).await;
        let result = act(&mut self.0.state().tables);
        hazard(&self.0, true).await;
        if self.0.strikes("lost replies", 0.5) { Err(failure("timed out")) } else { Ok(result) }
    }

    async fn batch(
        &self,
        table: &Table,
        items: &[Partition],
        act: fn(&mut Partitions, (Partition, Columns)),
    ) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let is_partial = self.0.strikes("partial batches", 3.0);
        let mut random = self.0.random();
        hazard(&self.0, true).await;
        for item in items.iter().filter(|_| !is_partial || random.bool()) {
            self.0.trace(format_args!("Glue {} {item:?}", table.name));
            let mut state = self.0.state();
            state.is_changed = true;
            act(
                &mut state.tables.get_mut(&table.name).expect("the table is made first").1,
                (item.clone(), table.columns.clone()),
            );
        }
        self.call(|_| ()).await?;
        if is_partial { Err(failure("some items failed")) } else { Ok(()) }
    }
}

fn failure(cause: &str) -> RegisterError {
    RegisterError::Catalog { table: "simulated".into(), cause: cause.into() }
}

#[async_trait]
impl Catalog for UnreliableCatalog {
    async fn table(&self, name: &str) -> Result<StoredTable> {
        self.call(|tables| {
            tables.get(name).map_or(StoredTable::Absent, |(table, _)| StoredTable::Ours(table.clone()))
        })
        .await
    }

    async fn create_table(&self, table: &Table) -> Result<()> {
        self.call(|tables| _ = tables.entry(table.name.clone()).or_insert((table.clone(), Partitions::new())))
            .await
    }

    async fn update_table(&self, table: &Table) -> Result<()> {
        self.call(|tables| {
            let stored = &mut tables.get_mut(&table.name).unwrap().0;
            assert!(table.columns.starts_with(&stored.columns), "a column was changed or removed");
            *stored = table.clone();
        })
        .await
    }

    async fn partitions(&self, table: &Table) -> Result<Vec<StoredPartition>> {
        let describe = |(partition, columns): &(Partition, Columns)| StoredPartition {
            partition: partition.clone(),
            has_current_columns: *columns == table.columns,
        };
        self.call(|tables| tables[&table.name].1.values().map(describe).collect()).await
    }

    async fn create_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()> {
        self.batch(table, partitions, |all, new| _ = all.entry(new.0.values.clone()).or_insert(new)).await
    }

    async fn update_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()> {
        self.batch(table, partitions, |all, new| assert!(all.insert(new.0.values.clone(), new).is_some()))
            .await
    }

    async fn delete_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()> {
        self.batch(table, partitions, |all, old| _ = all.remove(&old.0.values)).await
    }
}
