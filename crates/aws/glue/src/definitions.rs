//! Tables and partitions in Glue's terms.

use aws_sdk_glue::types::{self, Column, PartitionInput, SerDeInfo, StorageDescriptor, TableInput};
use silt_catalog::{Columns, Partition, Serde, StoredTable, Table};

/// Marks a table as Silt's, and says how it is read.
const OWNER_PARAMETER: &str = "silt.files";

fn label(serde: Serde) -> &'static str {
    match serde {
        Serde::Parquet => "parquet",
        Serde::Rows => "rows",
        Serde::Json => "json",
    }
}

fn column(name: &str, kind: &str) -> Column {
    Column::builder().name(name).r#type(kind).build().expect("its name is set")
}

/// Athena reads a partition by the partition's own description, so each gets all of its table's.
fn storage(table: &Table, location: &str) -> StorageDescriptor {
    let (input, output, serde) = match table.serde {
        Serde::Parquet => (
            "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
            "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
            SerDeInfo::builder()
                .serialization_library("org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"),
        ),
        Serde::Rows | Serde::Json => (
            "org.apache.hadoop.mapred.TextInputFormat",
            "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
            SerDeInfo::builder()
                .serialization_library("org.openx.data.jsonserde.JsonSerDe")
                .parameters("ignore.malformed.json", "true")
                .parameters("case.insensitive", (table.serde == Serde::Json).to_string()),
        ),
    };
    StorageDescriptor::builder()
        .set_columns(Some(table.columns.iter().map(|(name, kind)| column(name, kind)).collect()))
        .location(location)
        .input_format(input)
        .output_format(output)
        .serde_info(serde.parameters("serialization.format", "1").build())
        .number_of_buckets(-1)
        .build()
}

pub(crate) fn table_input(table: &Table) -> TableInput {
    TableInput::builder()
        .name(&table.name)
        .table_type("EXTERNAL_TABLE")
        .parameters("EXTERNAL", "TRUE")
        .parameters("classification", if table.serde == Serde::Parquet { "parquet" } else { "json" })
        .parameters(OWNER_PARAMETER, label(table.serde))
        .set_partition_keys(Some(table.partition_keys.iter().map(|key| column(key, "string")).collect()))
        .storage_descriptor(storage(table, &table.location))
        .build()
        .expect("its name is set")
}

pub(crate) fn partition_input(table: &Table, partition: &Partition) -> PartitionInput {
    let input = PartitionInput::builder().set_values(Some(partition.values.clone()));
    input.storage_descriptor(storage(table, &partition.location)).build()
}

pub(crate) fn columns_of(storage: Option<&StorageDescriptor>) -> Columns {
    let columns = storage.into_iter().flat_map(StorageDescriptor::columns);
    columns.map(|column| (column.name().to_owned(), column.r#type().unwrap_or_default().to_owned())).collect()
}

pub(crate) fn stored_table(table: &types::Table) -> StoredTable {
    let owner = table.parameters().and_then(|parameters| parameters.get(OWNER_PARAMETER));
    let is_labelled = |serde: &Serde| owner.is_some_and(|owner| owner == label(*serde));
    let Some(serde) = [Serde::Parquet, Serde::Rows, Serde::Json].into_iter().find(is_labelled) else {
        return StoredTable::Foreign;
    };
    let storage = table.storage_descriptor();
    StoredTable::Ours(Table {
        name: table.name().to_owned(),
        location: storage.and_then(StorageDescriptor::location).unwrap_or_default().to_owned(),
        serde,
        columns: columns_of(storage),
        partition_keys: table.partition_keys().iter().map(|key| key.name().to_owned()).collect(),
    })
}
