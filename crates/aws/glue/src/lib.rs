//! The Glue Data Catalog as a [`Catalog`].
//!
//! [`registrar`] gives a [`Registrar`] that writes to Glue. The registrar decides which tables and partitions
//! should exist, and this crate turns its decisions into Glue's calls.

mod definitions;

use std::error::Error;
use std::sync::Arc;

use async_trait::async_trait;
use aws_sdk_glue::Client;
use aws_sdk_glue::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_glue::types::{BatchUpdatePartitionRequestEntry, DatabaseInput, ErrorDetail, PartitionValueList};
use futures::{StreamExt, TryStreamExt, stream};
use silt_catalog::{
    Catalog, Partition, RegisterError, Registrar, Result, StoredPartition, StoredTable, Table,
};
use silt_config::Config;
use silt_s3::{AwsError, open_store, sdk_config};
use silt_store::SharedStore;

use crate::definitions::{columns_of, partition_input, stored_table, table_input};

const NOT_FOUND: &str = "EntityNotFoundException";
const EXISTS: &str = "AlreadyExistsException";
const PARTITIONS_PER_WRITE: usize = 100;
const PARTITIONS_PER_DELETE: usize = 25;
/// Each partition repeats its table's columns, so a full page of a wide table would be very large.
const PARTITIONS_PER_PAGE: i32 = 250;
const PARALLEL_BATCHES: usize = 4;

/// A registrar for the Glue database that `config` names.
pub async fn registrar(store: SharedStore, config: Config) -> Result<Registrar> {
    let catalog = Glue { client: Client::new(sdk_config().await), database: config.name.in_sql() };
    Registrar::new(store, Arc::new(catalog), config, open_store)
}

struct Glue {
    client: Client,
    database: String,
}

fn failed<E: ProvideErrorMetadata + Error + Send + Sync + 'static>(
    table: &str,
    error: SdkError<E>,
) -> RegisterError {
    RegisterError::Catalog { table: table.to_owned(), cause: Box::new(AwsError::from(error)) }
}

/// A batch call succeeds even when its items fail, so each item's error is checked.
///
/// `ignored_code` is the error that means that the item was already as it should be.
fn check_items<'a>(
    table: &Table,
    items: impl Iterator<Item = (&'a [String], Option<&'a ErrorDetail>)>,
    ignored_code: Option<&str>,
) -> Result<()> {
    let mut failures = items.filter(|(_, error)| {
        ignored_code.is_none() || error.and_then(ErrorDetail::error_code) != ignored_code
    });
    let Some((values, error)) = failures.next() else { return Ok(()) };
    let words = error.into_iter().flat_map(|error| [error.error_code(), error.error_message()]).flatten();
    let cause = format!(
        "partition {values:?} and {} more: {}",
        failures.count(),
        words.collect::<Vec<_>>().join(": ")
    );
    Err(RegisterError::Catalog { table: table.name.clone(), cause: cause.into() })
}

/// Calls `send` for each batch of `size` partitions, a few at a time, until one fails.
async fn in_batches<'a, F: Future<Output = Result<()>>>(
    partitions: &'a [Partition],
    size: usize,
    send: impl Fn(&'a [Partition]) -> F,
) -> Result<()> {
    let batches: Vec<F> = partitions.chunks(size).map(send).collect();
    stream::iter(batches).buffer_unordered(PARALLEL_BATCHES).try_collect().await
}

#[async_trait]
impl Catalog for Glue {
    async fn table(&self, name: &str) -> Result<StoredTable> {
        match self.client.get_table().database_name(&self.database).name(name).send().await {
            Ok(reply) => Ok(reply.table().map_or(StoredTable::Absent, stored_table)),
            Err(error) if error.code() == Some(NOT_FOUND) => Ok(StoredTable::Absent),
            Err(error) => Err(failed(name, error)),
        }
    }

    async fn create_table(&self, table: &Table) -> Result<()> {
        let request =
            self.client.create_table().database_name(&self.database).table_input(table_input(table));
        let mut reply = request.clone().send().await;
        if reply.as_ref().is_err_and(|error| error.code() == Some(NOT_FOUND)) {
            // `silt register` also works where no stack has made the database.
            let database = DatabaseInput::builder().name(&self.database).build().ok();
            let created = self.client.create_database().set_database_input(database).send().await;
            created.map_err(|error| failed(&table.name, error))?;
            reply = request.send().await;
        }
        match reply {
            Err(error) if error.code() != Some(EXISTS) => Err(failed(&table.name, error)),
            _ => Ok(()),
        }
    }

    async fn update_table(&self, table: &Table) -> Result<()> {
        let request =
            self.client.update_table().database_name(&self.database).table_input(table_input(table));
        // Archived versions count against a quota.
        request.skip_archive(true).send().await.map(drop).map_err(|error| failed(&table.name, error))
    }

    async fn partitions(&self, table: &Table) -> Result<Vec<StoredPartition>> {
        let request = self.client.get_partitions().database_name(&self.database).table_name(&table.name);
        let mut pages = request.max_results(PARTITIONS_PER_PAGE).into_paginator().send();
        let mut partitions = Vec::new();
        while let Some(page) = pages.try_next().await.map_err(|error| failed(&table.name, error))? {
            for stored in page.partitions() {
                let storage = stored.storage_descriptor();
                let location = storage.and_then(|storage| storage.location()).unwrap_or_default().to_owned();
                let has_current_columns = columns_of(storage) == table.columns;
                let partition = Partition { values: stored.values().to_vec(), location };
                partitions.push(StoredPartition { partition, has_current_columns });
            }
        }
        Ok(partitions)
    }

    async fn create_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()> {
        in_batches(partitions, PARTITIONS_PER_WRITE, |batch| async move {
            let inputs = batch.iter().map(|partition| partition_input(table, partition)).collect();
            let request =
                self.client.batch_create_partition().database_name(&self.database).table_name(&table.name);
            let reply = request.set_partition_input_list(Some(inputs)).send().await;
            let reply = reply.map_err(|error| failed(&table.name, error))?;
            check_items(
                table,
                reply.errors().iter().map(|item| (item.partition_values(), item.error_detail())),
                Some(EXISTS),
            )
        })
        .await
    }

    async fn update_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()> {
        in_batches(partitions, PARTITIONS_PER_WRITE, |batch| async move {
            let entries = batch.iter().map(|partition| {
                let entry = BatchUpdatePartitionRequestEntry::builder()
                    .partition_input(partition_input(table, partition));
                entry
                    .set_partition_value_list(Some(partition.values.clone()))
                    .build()
                    .expect("its values are set")
            });
            let request =
                self.client.batch_update_partition().database_name(&self.database).table_name(&table.name);
            let reply = request.set_entries(Some(entries.collect())).send().await;
            let reply = reply.map_err(|error| failed(&table.name, error))?;
            check_items(
                table,
                reply.errors().iter().map(|item| (item.partition_value_list(), item.error_detail())),
                None,
            )
        })
        .await
    }

    async fn delete_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()> {
        in_batches(partitions, PARTITIONS_PER_DELETE, |batch| async move {
            let values = batch.iter().map(|partition| {
                PartitionValueList::builder()
                    .set_values(Some(partition.values.clone()))
                    .build()
                    .expect("its values are set")
            });
            let request =
                self.client.batch_delete_partition().database_name(&self.database).table_name(&table.name);
            let reply = request.set_partitions_to_delete(Some(values.collect())).send().await;
            let reply = reply.map_err(|error| failed(&table.name, error))?;
            check_items(
                table,
                reply.errors().iter().map(|item| (item.partition_values(), item.error_detail())),
                Some(NOT_FOUND),
            )
        })
        .await
    }
}
