//! A row as the event that a program sees: columns and fields side by side, objects nested again,
//! and JSON's types restored.

use std::cell::LazyCell;

use chrono::DateTime;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use jiter::{Jiter, JiterError, Peek};
use silt_parse::Draft;
use silt_row::{Row, Text};
use vrl::value::{ObjectMap, Value};

use crate::columns::{HOST, LEVEL, MESSAGE, PARSE_ERROR, SERVICE, TIMESTAMP};
use crate::paths::NamedPaths;
use crate::repeats::Repeats;

/// The digits with which each fraction was written, by its bits, so that one left alone keeps them.
pub(crate) type Digits = HashMap<u64, String>;

/// What is needed, beside the program's result, to make a row again.
pub(crate) struct Original {
    pub digits: Digits,
    pub repeats: Repeats,
    pub ts: Timestamp,
    pub ts_guessed: bool,
}

/// Builds the event for the row that `draft` holds.
pub(crate) fn event(draft: &Draft, paths: &NamedPaths) -> (Value, Original) {
    let row = &draft.row;
    let mut event = ObjectMap::new();
    let mut digits = Digits::default();
    let mut repeats = Repeats::default();
    let objects: HashSet<&str> = draft.objects.iter().map(|name| row.text(*name)).collect();
    let names = LazyCell::new(|| {
        let columns = [(HOST, row.host), (SERVICE, row.service), (MESSAGE, row.message)];
        let columns = columns.into_iter().filter_map(|(name, value)| value.map(|_| name));
        let fields = row.fields.iter().map(|(name, _)| row.text(*name));
        fields.chain(columns).chain([TIMESTAMP, LEVEL, PARSE_ERROR]).collect::<HashSet<&str>>()
    });
    for (name, value) in &row.fields {
        let name = row.text(*name);
        let dots = paths.dots_to_split(name, |name| objects.contains(name), |name| names.contains(name));
        let text = row.text(*value);
        let typed = if value.is_literal() { literal(text, &mut digits) } else { None };
        insert(&mut event, name, &dots, typed.unwrap_or_else(|| text.into()), &mut repeats);
    }

    add_columns(row, &mut event, &mut repeats);
    repeats.remember(&mut event);
    (Value::Object(event), Original { digits, repeats, ts: row.ts, ts_guessed: row.ts_guessed })
}

/// Adds the row's columns to an event that already has its fields.
fn add_columns(row: &Row, event: &mut ObjectMap, repeats: &mut Repeats) {
    let ts = DateTime::from_timestamp(row.ts.as_second(), row.ts.subsec_nanosecond().unsigned_abs());
    let text = |text: Option<Text>| text.map(|text| Value::from(row.text(text)));
    // A time that could not be read stays in sight, for the program to parse.
    let is_unread = row.ts_guessed && event.contains_key(TIMESTAMP);
    for (name, value) in [
        (TIMESTAMP, ts.filter(|_| !is_unread).map(Value::Timestamp)),
        (HOST, text(row.host)),
        (SERVICE, text(row.service)),
        (LEVEL, row.level.map(|level| level.name().into())),
        (MESSAGE, text(row.message)),
        (PARSE_ERROR, text(row.parse_error)),
    ] {
        let Some(value) = value else { continue };
        let (object, parent, key) = match event.get_mut(name) {
            // As in ECS, where `host` and `service` are objects.
            Some(Value::Object(object)) if matches!(name, HOST | SERVICE) => (object, &[name][..], "name"),
            _ => (&mut *event, &[][..], name),
        };
        // A field that has the column's name gives way.
        if let Some(field) = object.insert(key.into(), value) {
            repeats.insert(object, parent, key, key, field);
        }
    }
}

/// Puts `value` at the path that `name` gives when it is split at `dots`.
fn insert(event: &mut ObjectMap, name: &str, dots: &[usize], value: Value, repeats: &mut Repeats) {
    let mut object = event;
    let mut parent = Vec::new();
    let mut start = 0;
    for &dot in dots {
        let key = &name[start..dot];
        if object.get(key).is_some_and(|taken| !taken.is_object()) {
            return repeats.insert(object, &parent, key, &name[start..], value);
        }
        let child = object.entry(key.into()).or_insert_with(|| Value::Object(ObjectMap::new()));
        object = child.as_object_mut().expect("checked or just made");
        start = dot + 1;
        parent.push(key);
    }
    let key = &name[start..];
    if object.contains_key(key) {
        repeats.insert(object, &parent, key, key, value);
    } else {
        object.insert(key.into(), value);
    }
}

/// The value of JSON text that is not a string, or `None` if it is not valid.
fn literal(text: &str, digits: &mut Digits) -> Option<Value> {
    let mut json = Jiter::new(text.as_bytes());
    let value = json.peek().and_then(|peek| read(&mut json, peek, digits)).ok()?;
    json.finish().ok().map(|()| value)
}

/// The parser has already held the text to its depth limit.
fn read(json: &mut Jiter, peek: Peek, digits: &mut Digits) -> Result<Value, JiterError> {
    Ok(match peek {
        Peek::Null => json.known_null().map(|()| Value::Null)?,
        Peek::True | Peek::False => json.known_bool(peek)?.into(),
        Peek::String => json.known_str()?.into(),
        Peek::Array => {
            let mut items = Vec::new();
            let mut next = json.known_array()?;
            while let Some(peek) = next {
                items.push(read(json, peek, digits)?);
                next = json.array_step()?;
            }
            Value::Array(items)
        }
        Peek::Object => {
            let mut object = ObjectMap::new();
            let mut next = json.known_object()?.map(str::to_owned);
            while let Some(key) = next {
                let peek = json.peek()?;
                object.insert(key.into(), read(json, peek, digits)?);
                next = json.next_key()?.map(str::to_owned);
            }
            Value::Object(object)
        }
        _ => number(&String::from_utf8_lossy(json.known_number_bytes(peek)?), digits),
    })
}

/// A number that VRL cannot hold or tell from another is given as a string.
fn number(text: &str, digits: &mut Digits) -> Value {
    if !text.contains(['.', 'e', 'E']) {
        return text.parse().map_or_else(|_| text.into(), Value::Integer);
    }
    let Some(float) = text.parse().ok().filter(|float: &f64| float.is_finite()) else { return text.into() };
    let known = digits.entry(float.to_bits()).or_insert_with(|| text.to_owned());
    let is_same = known.trim_end_matches('0') == text.trim_end_matches('0');
    if is_same { Value::from_f64_or_zero(float) } else { text.into() }
}
