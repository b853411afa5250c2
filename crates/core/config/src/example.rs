//! `tests:`, the examples that `silt check` runs.

use std::fmt;

use indexmap::IndexMap;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::Name;

/// An input, and the rows that it must give.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Example {
    /// What to call the test if it fails.
    pub name: Option<String>,
    /// The source whose settings the input goes through.
    pub source: Name,
    /// One record: a line, or several.
    pub input: String,
    /// When the input arrives, which settles a missing year. The default is now.
    #[schemars(with = "Option<String>")]
    pub arrival: Option<Timestamp>,
    /// A row, or a list of rows. `[]` means that the input is dropped or quarantined.
    #[serde(deserialize_with = "one_or_list")]
    #[schemars(schema_with = "one_or_list_schema")]
    pub expect: Vec<ExpectedRow>,
    /// How many of the input's events go to quarantine.
    #[serde(default)]
    pub quarantined: usize,
}

/// Only what is named is compared, and `null` means absent. A `parse_error` must be named to be accepted.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExpectedRow {
    /// The event's time.
    #[schemars(with = "Option<String>")]
    pub ts: Option<Timestamp>,
    /// Whether the time is the arrival, because the event gave none that could be used.
    pub ts_guessed: Option<bool>,
    /// The machine that the event came from.
    #[serde(deserialize_with = "named")]
    pub host: Option<Option<String>>,
    /// The program that wrote the event.
    #[serde(deserialize_with = "named")]
    pub service: Option<Option<String>>,
    /// The level, in lower case, such as `warn`.
    #[serde(deserialize_with = "named")]
    pub level: Option<Option<String>>,
    /// The event's text.
    #[serde(deserialize_with = "named")]
    pub message: Option<Option<String>>,
    /// Why the event could not be parsed.
    pub parse_error: Option<String>,
    /// Other fields, by dotted name.
    #[schemars(schema_with = "crate::schema::map_of_scalars")]
    pub fields: IndexMap<String, Option<String>>,
}

/// Tells `null` from a key that is left out.
fn named<'de, D: Deserializer<'de>>(yaml: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(yaml).map(Some)
}

/// Unlike an untagged enum, this keeps the place and the suggestion in an error.
fn one_or_list<'de, D: Deserializer<'de>>(yaml: D) -> Result<Vec<ExpectedRow>, D::Error> {
    struct OneOrList;
    impl<'de> Visitor<'de> for OneOrList {
        type Value = Vec<ExpectedRow>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a row or a list of rows")
        }

        fn visit_map<A: MapAccess<'de>>(self, row: A) -> Result<Self::Value, A::Error> {
            Ok(vec![ExpectedRow::deserialize(MapAccessDeserializer::new(row))?])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, rows: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(rows))
        }
    }
    yaml.deserialize_any(OneOrList)
}

fn one_or_list_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let row = generator.subschema_for::<ExpectedRow>();
    schemars::json_schema!({"anyOf": [row, {"type": "array", "items": row}]})
}
