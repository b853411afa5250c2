use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::template::is_column_name;
use crate::{ColumnType, PathTemplate};

/// JSON lines that already lie in S3 in a layout of their own. Silt only registers them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AdoptedTable {
    /// Where the objects are: below the lake, or a whole `s3://` URL.
    pub path: PathTemplate,
    /// The JSON keys to expose, and their types.
    pub columns: IndexMap<String, ColumnType>,
}

impl AdoptedTable {
    pub(crate) fn check_columns(&self) -> Result<(), String> {
        if self.columns.is_empty() {
            return Err("name at least one column".into());
        }
        let mut taken: Vec<String> = self.path.keys().map(str::to_owned).collect();
        for column in self.columns.keys() {
            let name = column.to_lowercase();
            if !is_column_name(&name) {
                return Err(format!(
                    "{column:?} must start with a letter and hold only letters, digits and `_`"
                ));
            }
            if taken.contains(&name) {
                return Err(format!("`{column}` is also a key of the path or another column"));
            }
            taken.push(name);
        }
        Ok(())
    }
}
