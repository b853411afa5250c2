//! A row as a document, and the mapping that takes any such document.
//!
//! Every field is a string under a name without dots, so none can be an object in one row and a value in the next.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;

use json_escape_simd::escape_into;
use serde_json::{Map, Value, json};
use silt_config::{ColumnType, Source};
use silt_lake::looks_like_data;
use silt_row::{FixedColumn, Row};

/// Lucene refuses a term over 32,766 bytes, and a character takes up to four.
const MAX_KEYWORD_CHARACTERS: usize = 8191;

/// The mapping of a source's indices. `owner` marks them as Silt's, which expiry checks before it deletes one.
pub(super) fn mappings(source: &Source, owner: &str) -> Value {
    let keyword = json!({"type": "keyword", "ignore_above": MAX_KEYWORD_CHARACTERS});
    let lenient = |kind| json!({"type": kind, "ignore_malformed": true});
    let typed = source.typed_fields().into_iter().filter_map(|(field, kind)| {
        let mapping = match kind {
            ColumnType::Int | ColumnType::Bigint => lenient("long"),
            ColumnType::Double => lenient("double"),
            ColumnType::Timestamp => lenient("date"),
            // OpenSearch cannot be told to pass over a malformed boolean.
            ColumnType::String | ColumnType::Boolean => return None,
        };
        Some((mapped_name(&field)?, mapping))
    });
    let mut properties = json!({"fields": {"type": "object", "properties": typed.collect::<Map<_, _>>()}});
    for column in FixedColumn::ALL {
        let name = if column == FixedColumn::Ts { "@timestamp" } else { column.name() };
        properties[name] = match column {
            FixedColumn::Ts => json!({"type": "date"}),
            // `@timestamp` carries the nanoseconds.
            FixedColumn::TsNs => continue,
            FixedColumn::TsGuessed => json!({"type": "boolean"}),
            FixedColumn::Seq => json!({"type": "long"}),
            FixedColumn::Message | FixedColumn::Attrs => json!({"type": "text"}),
            FixedColumn::Host
            | FixedColumn::Service
            | FixedColumn::Level
            | FixedColumn::ParseError
            | FixedColumn::Origin => keyword.clone(),
        };
    }
    json!({
        "_meta": {"silt": owner},
        "date_detection": false,
        "numeric_detection": false,
        "dynamic_templates": [{"fields": {"path_match": "fields.*", "mapping": keyword}}],
        "properties": properties,
    })
}

/// A field's name below `fields`, unless it is one that would only fill up the mapping.
fn mapped_name(field: &str) -> Option<String> {
    let is_kept = !field.is_empty() && !looks_like_data(field);
    is_kept.then(|| field.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '@'), "_"))
}

/// Writes documents, remembering the names that it has worked out.
#[derive(Default)]
pub(super) struct Documents<'a> {
    names: HashMap<&'a str, Option<String>>,
}

impl<'a> Documents<'a> {
    /// Appends one line. If the index has no room for more fields, `only` is those that it has.
    pub(super) fn write(&mut self, row: &'a Row, only: Option<&HashSet<String>>, out: &mut Vec<u8>) {
        _ = write!(out, r#"{{"@timestamp":"{}""#, row.ts);
        if row.ts_guessed {
            out.extend_from_slice(br#","ts_guessed":true"#);
        }
        if let Some(level) = row.level {
            _ = write!(out, r#","level":"{}""#, level.name());
        }
        if let Some(seq) = row.seq {
            _ = write!(out, r#","seq":{seq}"#);
        }
        for column in FixedColumn::TEXTS {
            // The level is written above.
            if column != FixedColumn::Level
                && let Some(text) = row.fixed_text(column)
            {
                out.extend_from_slice(b",\"");
                out.extend_from_slice(column.name().as_bytes());
                out.extend_from_slice(b"\":");
                escape_into(text, out);
            }
        }
        self.write_fields(row, only, out);
        out.extend_from_slice(b"}\n");
    }

    fn write_fields(&mut self, row: &'a Row, only: Option<&HashSet<String>>, out: &mut Vec<u8>) {
        let fields = || row.fields.iter().map(|(name, value)| (row.text(*name), row.text(*value)));
        for (field, _) in fields() {
            self.names.entry(field).or_insert_with(|| mapped_name(field));
        }
        let mut mapped = BTreeMap::new();
        let mut attributes = Vec::new();
        for (field, value) in fields() {
            let name =
                self.names[field].as_deref().filter(|name| only.is_none_or(|only| only.contains(*name)));
            match name {
                // Of `a.b` and `a_b`, the first gets the name.
                Some(name) if !mapped.contains_key(name) => {
                    mapped.insert(name, value);
                }
                _ => attributes.push(format!("{field}={value}")),
            }
        }
        if !mapped.is_empty() {
            out.extend_from_slice(br#","fields":"#);
            _ = serde_json::to_writer(&mut *out, &mapped);
        }
        if !attributes.is_empty() {
            out.extend_from_slice(br#","attrs":"#);
            _ = serde_json::to_writer(&mut *out, &attributes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_stays_inside_one_line_of_json_and_no_field_is_lost() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet = ['a', '_', '.', ' ', '"', '\\', '\n', '\r', '\0', '}', 'é', '\u{2028}'];
        let mut text =
            || (0..random.usize(0..4)).map(|_| random.choice(alphabet).unwrap()).collect::<String>();
        for _ in 0..500 {
            let mut row = Row::default();
            let message = text();
            let mut line = Vec::new();
            row.message = Some(row.keep(&message));
            for _ in 0..8 {
                row.push_field(&text(), &text());
            }
            Documents::default().write(&row, None, &mut line);

            assert_eq!(line.iter().position(|byte| *byte == b'\n'), Some(line.len() - 1));
            let document: Value = serde_json::from_slice(&line).unwrap();
            assert_eq!(document["message"], message);
            let fields = document["fields"].as_object().unwrap();
            assert!(fields.keys().all(|name| !name.is_empty() && !name.contains(['.', ' '])));
            assert_eq!(fields.len() + document["attrs"].as_array().map_or(0, Vec::len), 8);
        }
    }
}
