//! The JSON Schema of silt.yaml, for editors.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator, json_schema};

use crate::Config;

/// The schema as the text of a file. Draft 7 is the one that every YAML editor reads.
pub fn json_schema() -> String {
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Config>();
    format!("{:#}\n", schema.as_value())
}

/// YAML's numbers and booleans are read as the text that they are written with.
pub(crate) fn map_of_scalars(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "additionalProperties": {"type": ["string", "number", "boolean", "null"]}})
}
