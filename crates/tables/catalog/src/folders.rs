//! Tables whose partitions are simply the folders that a path template describes.

use futures::{StreamExt, TryStreamExt, stream};
use silt_config::PathTemplate;
use silt_lake::PARALLEL_REQUESTS;
use silt_store::SharedStore;

use crate::catalog::{Partition, Table};
use crate::error::Result;

/// Glue's limits.
const MAX_VALUE_LENGTH: usize = 1024;
const MAX_LOCATION_LENGTH: usize = 2056;

/// A raw or adopted table, with what it takes to find its partitions.
pub(crate) struct FolderTable {
    pub table: Table,
    pub template: PathTemplate,
    pub store: SharedStore,
    /// The template's root as a prefix in `store`.
    pub root: String,
}

impl FolderTable {
    /// The partition that holds `path`, which is below the root.
    pub(crate) fn partition(&self, path: &str) -> Option<Partition> {
        let (values, folder) = self.template.partition(path)?;
        let location = format!("{}{folder}", self.table.location);
        let is_valid = |value: &String| value.len() <= MAX_VALUE_LENGTH && !value.contains(char::is_control);
        (values.iter().all(is_valid) && location.len() <= MAX_LOCATION_LENGTH)
            .then_some(Partition { values, location })
    }

    pub(crate) fn partition_at(&self, url: &str) -> Option<Partition> {
        self.partition(url.strip_prefix(&self.table.location)?)
    }

    /// Walks the folders level by level, without listing the objects in them.
    pub(crate) async fn stored_partitions(&self) -> Result<Vec<Partition>> {
        let mut paths = vec![String::new()];
        for level in 0..self.template.depth() {
            let listings: Vec<_> = paths.into_iter().map(|path| self.children(level, path)).collect();
            paths = stream::iter(listings).buffered(PARALLEL_REQUESTS).try_concat().await?;
        }
        Ok(paths.iter().filter_map(|path| self.partition(path)).collect())
    }

    async fn children(&self, level: usize, path: String) -> Result<Vec<String>> {
        let names = self.store.folders(&format!("{}{path}", self.root)).await?;
        Ok(names
            .iter()
            .filter(|name| self.template.allows(level, name))
            .map(|name| format!("{path}{name}/"))
            .collect())
    }
}
