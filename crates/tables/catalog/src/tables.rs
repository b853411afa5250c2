//! The definitions of Silt's tables. This is the only place where a schema is spelled for a catalog.

use silt_config::{AdoptedTable, Name, PathTemplate};
use silt_lake::{Manifest, SourceLake};
use silt_row::FixedColumn;
use silt_store::SharedStore;

use crate::catalog::{Columns, Partition, Serde, Table};
use crate::folders::FolderTable;

/// The table over a source's Parquet files.
pub(crate) fn compacted(lake: &SourceLake, columns: &silt_lake::Columns) -> Table {
    let fixed = FixedColumn::ALL.into_iter().map(|column| (column.name(), column.sql_type()));
    let of_fields = columns.columns.iter().map(|column| (column.name.as_str(), column.kind.name()));
    Table {
        name: lake.source.in_sql(),
        location: lake.store.url(&lake.table_folder()),
        serde: Serde::Parquet,
        columns: fixed.chain(of_fields).map(|(name, kind)| (name.into(), kind.into())).collect(),
        partition_keys: vec!["dt".into()],
    }
}

pub(crate) fn live_partitions(lake: &SourceLake, manifest: &Manifest) -> Vec<Partition> {
    let partitions = manifest.partitions.iter().map(|(date, live)| Partition {
        values: vec![date.to_string()],
        location: lake.store.url(&lake.generation_folder(*date, live.generation)),
    });
    partitions.collect()
}

/// The table over a source's `raw/`, partitioned by the hour of arrival.
pub(crate) fn raw(lake: &SourceLake) -> FolderTable {
    let definition = |column: FixedColumn| match column {
        // AWS does not promise that the JSON reader takes ISO 8601 for a timestamp.
        FixedColumn::Ts => (column.name().into(), "string".into()),
        FixedColumn::Attrs => ("fields".into(), column.sql_type().into()),
        _ => (column.name().into(), column.sql_type().into()),
    };
    let template = "{arrival_date}/{arrival_hour}/".parse().expect("a valid template");
    let name = lake.source.in_sql() + "_raw";
    let columns = FixedColumn::ALL.map(definition).into();
    in_folders(name, Serde::Rows, columns, template, &lake.store, lake.raw_folder())
}

/// `root` is the root of the table's path as a prefix in `store`.
pub(crate) fn adopted(name: &Name, table: &AdoptedTable, store: &SharedStore, root: String) -> FolderTable {
    let columns =
        table.columns.iter().map(|(name, kind)| (name.to_lowercase(), kind.name().into())).collect();
    in_folders(name.in_sql(), Serde::Json, columns, table.path.clone(), store, root)
}

fn in_folders(
    name: String,
    serde: Serde,
    columns: Columns,
    template: PathTemplate,
    store: &SharedStore,
    root: String,
) -> FolderTable {
    let partition_keys = template.keys().map(str::to_owned).collect();
    let table = Table { name, location: store.url(&root), serde, columns, partition_keys };
    FolderTable { table, template, store: store.clone(), root }
}
