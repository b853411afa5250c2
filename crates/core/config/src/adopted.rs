use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{BrokenRule, require};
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
    /// Checks that Glue can hold the columns, whose names it compares in lower case.
    pub(crate) fn check_columns(&self, key: &str) -> Result<(), BrokenRule> {
        require(!self.columns.is_empty(), key, "name at least one column")?;
        let mut taken: HashSet<String> = self.path.keys().map(str::to_owned).collect();
        for column in self.columns.keys() {
            let name = column.to_lowercase();
            let advice = format!("{column:?} must start with a letter and hold only letters, digits and `_`");
            require(is_column_name(&name), key, advice)?;
            let is_new = taken.insert(name);
            require(is_new, key, format!("`{column}` is also a key of the path or another column"))?;
        }
        Ok(())
    }
}
