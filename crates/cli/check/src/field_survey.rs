//! What a sample's values say about its fields.

use indexmap::IndexMap;
use jiff::Timestamp;
use silt_config::ColumnType;
use silt_row::Row;

/// More would bury the file's other settings.
const MAX_TYPED: usize = 25;
/// An object with more keys than this is keyed by data, or differs with every event.
const MAX_KEYS: usize = 50;
/// Top-level objects hold the useful fields too, so they are allowed more.
const MAX_TOP_LEVEL_KEYS: usize = 4 * MAX_KEYS;
/// A field is common if at least one row in this many has it.
const COMMON_ONE_IN: usize = 20;

#[derive(Default)]
struct Field {
    rows: usize,
    /// The type of every value so far. `None` until there is one that is not blank.
    kind: Option<ColumnType>,
}

pub(crate) struct FieldSurvey<'a> {
    fields: IndexMap<&'a str, Field>,
    rows: usize,
}

impl<'a> FieldSurvey<'a> {
    pub(crate) fn of(rows: &'a [Row]) -> Self {
        use ColumnType::{Bigint, Double};
        let mut fields = IndexMap::<_, Field>::new();
        for (name, value) in rows
            .iter()
            .flat_map(|row| row.fields.iter().map(|(name, value)| (row.text(*name), row.text(*value))))
        {
            let field = fields.entry(name).or_default();
            field.rows += 1;
            field.kind = match (field.kind, kind_of(value)) {
                (known, None) | (None, known) => known,
                (Some(Bigint), Some(Double)) | (Some(Double), Some(Bigint)) => Some(Double),
                (known, new) if known == new => known,
                _ => Some(ColumnType::String),
            };
        }
        Self { fields, rows: rows.len() }
    }

    /// The deepest objects whose rarely seen keys would each take a column.
    pub(crate) fn sprawling_objects(&self) -> Vec<String> {
        let mut rare: Vec<&str> = self
            .fields
            .iter()
            .filter(|(_, field)| field.rows * COMMON_ONE_IN < self.rows)
            .map(|(name, _)| *name)
            .collect();
        let mut objects: Vec<String> = Vec::new();
        // A top-level object is chosen only for its own keys, and not for those of the objects inside it.
        for (depth, max_keys) in [(2, MAX_KEYS), (1, MAX_TOP_LEVEL_KEYS)] {
            let mut keys = IndexMap::<&str, usize>::new();
            for name in rare.iter().filter(|name| depth > 1 || name.matches('.').count() == 1) {
                if let Some((dot, _)) = name.match_indices('.').nth(depth - 1) {
                    *keys.entry(&name[..dot]).or_default() += 1;
                }
            }
            for (object, count) in keys {
                if count > max_keys {
                    objects.push(object.to_owned());
                }
            }
            rare.retain(|name| !is_inside(name, &objects));
        }
        objects
    }

    /// Common fields outside `objects` whose values are all of one type, the most common first.
    pub(crate) fn typed(&self, objects: &[String]) -> Vec<(&'a str, ColumnType)> {
        let mut common: Vec<_> =
            self.fields.iter().filter(|(_, field)| field.rows * COMMON_ONE_IN >= self.rows).collect();
        common.sort_by_key(|(_, field)| std::cmp::Reverse(field.rows));
        let typed = common.into_iter().filter_map(|(name, field)| Some((*name, field.kind?)));
        let is_wanted = |(name, kind): &(&str, _)| {
            *kind != ColumnType::String && !is_label(name) && !is_inside(name, objects)
        };
        typed.filter(is_wanted).take(MAX_TYPED).collect()
    }
}

fn is_inside(name: &str, objects: &[String]) -> bool {
    objects.iter().any(|object| name.strip_prefix(object).is_some_and(|rest| rest.starts_with('.')))
}

/// Nobody adds up ids or versions, and the next one may hold a letter.
fn is_label(name: &str) -> bool {
    let last = name.rsplit(['.', '_', '-']).next().unwrap_or(name).to_lowercase();
    let is_word = matches!(last.as_str(), "id" | "pid" | "uid" | "gid" | "v" | "account" | "zip" | "phone");
    is_word || last.ends_with("version") || name.ends_with("Id") || name.ends_with("ID")
}

fn kind_of(value: &str) -> Option<ColumnType> {
    let digits = value.strip_prefix('-').unwrap_or(value);
    let is_number = digits.starts_with(|c: char| c.is_ascii_digit())
        && serde_json::from_str::<serde_json::Number>(value).is_ok();
    Some(match value {
        "" | "-" => return None,
        "true" | "false" => ColumnType::Boolean,
        _ if is_number && value.parse::<i64>().is_ok() => ColumnType::Bigint,
        _ if is_number && value.contains('.') => ColumnType::Double,
        _ if value.parse::<Timestamp>().is_ok() => ColumnType::Timestamp,
        _ => ColumnType::String,
    })
}
