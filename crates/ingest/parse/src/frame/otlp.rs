//! OpenTelemetry's JSON export, in which many records share a resource and every value is wrapped in its type.

use std::ops::ControlFlow::{self, Continue};
use std::ops::Range;

use serde_json::{Map, Value};

use super::framer::{Framer, Unbatched};
use crate::event::Event;
use crate::limits::MAX_REPEATED_BYTES;
use crate::promote;

/// The records of one scope.
struct Group {
    /// The members of the scope and the resource, as JSON.
    shared: String,
    records: Vec<String>,
}

/// `None` if `resource_logs` is not laid out as the protocol says, holds no record, or would grow too much.
fn groups(resource_logs: &str) -> Option<Vec<Group>> {
    let resources: Vec<Map<String, Value>> = serde_json::from_str(resource_logs).ok()?;
    let mut groups = Vec::new();
    let mut repeated = 0;
    for resource in &resources {
        let of_resource = members(resource, "scopeLogs");
        for scope in children(resource, "scopeLogs")? {
            let shared = join(&members(scope, "logRecords"), &of_resource);
            let records: Vec<String> =
                children(scope, "logRecords")?.into_iter().map(|record| members(record, "")).collect();
            repeated += shared.len() * (records.len() + 1);
            if repeated > MAX_REPEATED_BYTES {
                return None;
            }
            groups.push(Group { shared, records });
        }
    }
    groups.iter().any(|group| !group.records.is_empty()).then_some(groups)
}

fn children<'a>(parent: &'a Map<String, Value>, key: &str) -> Option<Vec<&'a Map<String, Value>>> {
    parent.get(key).map_or(Some(Vec::new()), |list| list.as_array()?.iter().map(Value::as_object).collect())
}

/// The inside of `object` as ordinary JSON, without its list of children.
fn members(object: &Map<String, Value>, children: &str) -> String {
    let own =
        object.iter().filter(|(key, value)| (children.is_empty() || *key != children) && !is_unset(value));
    pairs(own.map(|(key, value)| (key.as_str(), value)))
}

fn join(first: &str, second: &str) -> String {
    [first, if first.is_empty() || second.is_empty() { "" } else { "," }, second].concat()
}

/// Protocol buffers have no null, so exporters write these for what is absent.
fn is_unset(value: &Value) -> bool {
    value == "" || value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}

fn object<'a>(members: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    format!("{{{}}}", pairs(members))
}

fn pairs<'a>(members: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    let members: Vec<String> =
        members.map(|(key, value)| format!("{}:{}", Value::from(key), plain(value))).collect();
    members.join(",")
}

/// A value without its type wrappers, and a list of keys and values as an object.
fn plain(value: &Value) -> String {
    match value {
        Value::Object(members) => match members.iter().next().map(|(key, inner)| (key.as_str(), inner)) {
            Some(("intValue", Value::String(digits))) if members.len() == 1 => digits
                .parse::<i64>()
                .map_or_else(|_| Value::from(&**digits).to_string(), |number| number.to_string()),
            Some((key, inner)) if members.len() == 1 && (key.ends_with("Value") || key == "values") => {
                plain(inner)
            }
            _ => object(members.iter().map(|(key, value)| (key.as_str(), value))),
        },
        Value::Array(items) => match items.iter().map(pair).collect::<Option<Vec<_>>>() {
            Some(pairs) if !pairs.is_empty() => object(pairs.into_iter()),
            _ => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(",")),
        },
        scalar => scalar.to_string(),
    }
}

fn pair(item: &Value) -> Option<(&str, &Value)> {
    let item = item.as_object().filter(|item| item.len() == 2)?;
    Some((item.get("key")?.as_str()?, item.get("value")?))
}

/// Emits the records of the export that the draft holds.
pub(super) fn emit_records(framer: &mut Framer, span: Range<usize>) -> ControlFlow<(), Unbatched> {
    let Some(groups) = framer.draft.row.field("resourceLogs").and_then(groups) else {
        return Continue(Unbatched::NotABatch);
    };
    for group in &groups {
        for own in &group.records {
            let record = format!("{{{}}}", join(own, &group.shared));
            framer.draft.reset(framer.clock.arrival);
            promote::add_object(framer.settings, &record, &framer.clock, framer.draft);
            (framer.visit)(Event {
                span: span.clone(),
                raw: &record,
                cloudwatch: None,
                draft: framer.draft,
            })?;
        }
    }
    Continue(Unbatched::Emitted)
}
