//! The event that a program left, as a row again.

use chrono::{DateTime, SecondsFormat, Utc};
use jiff::Timestamp;
use silt_parse::{Draft, Parser};
use silt_row::{Level, Row, Text};
use vrl::value::{ObjectMap, Value};

use crate::columns::{HOST, LEVEL, MESSAGE, PARSE_ERROR, SERVICE, TIMESTAMP, TS};
use crate::to_event::{Digits, Original};

/// Takes the columns from their own names. The parser flattens the rest, and fills the columns that
/// are still empty from it, so that `. = parse_syslog!(.message)` needs no renaming.
pub(crate) fn fill(
    event: Value,
    original: &Original,
    parser: &Parser,
    arrival: Timestamp,
    now: Timestamp,
    draft: &mut Draft,
) {
    let mut event = match event {
        Value::Object(event) => event,
        // As in Vector.
        other => ObjectMap::from([(MESSAGE.into(), other)]),
    };
    original.repeats.remove_where_changed(&mut event);
    draft.reset(arrival);
    let row = &mut draft.row;
    row.host = take_text(&mut event, HOST, row);
    row.service = take_text(&mut event, SERVICE, row);
    row.message = take_text(&mut event, MESSAGE, row);
    row.parse_error = take_text(&mut event, PARSE_ERROR, row);
    row.level = event.get(LEVEL).and_then(Value::to_str_lossy).and_then(|level| Level::from_name(&level));
    if row.level.is_some() {
        event.remove(LEVEL);
    }

    let time = take_time(&mut event, original.ts_guessed.then_some(original.ts));
    let members = time.iter().map(|time| (TIMESTAMP, time));
    let mut json = String::new();
    write_object(
        members.chain(event.iter().map(|(key, value)| (key.as_str(), value))),
        &original.digits,
        &mut json,
    );
    parser.add_object(&json, arrival, now, draft);
    // A program that builds a new event rarely copies the time, which is still the event's.
    if draft.row.ts_guessed {
        draft.row.ts = original.ts;
        draft.row.ts_guessed = original.ts_guessed;
    }
}

/// Moves the value called `name` from the event into the row, as text.
fn take_text(event: &mut ObjectMap, name: &str, row: &mut Row) -> Option<Text> {
    let text = row.keep(&event.get(name)?.to_str_lossy()?);
    event.remove(name);
    Some(text)
}

/// Removes the time to try first. A `guessed` time that the program left alone is dropped, so that a field can replace it.
fn take_time(event: &mut ObjectMap, guessed: Option<Timestamp>) -> Option<Value> {
    let time = event.remove(TIMESTAMP);
    if event.get(TS).is_some_and(Value::is_timestamp) {
        return event.remove(TS);
    }
    let nanos = |time: &DateTime<Utc>| time.timestamp_nanos_opt().map(i128::from);
    time.filter(|time| {
        guessed.is_none_or(|guessed| time.as_timestamp().and_then(nanos) != Some(guessed.as_nanosecond()))
    })
}

fn write_object<'a>(members: impl Iterator<Item = (&'a str, &'a Value)>, digits: &Digits, json: &mut String) {
    json.push('{');
    for (index, (key, value)) in members.enumerate() {
        json.extend([if index == 0 { "" } else { "," }, &json_escape_simd::escape(key), ":"]);
        write(value, digits, json);
    }
    json.push('}');
}

fn write(value: &Value, digits: &Digits, json: &mut String) {
    match value {
        Value::Object(object) => {
            write_object(object.iter().map(|(key, value)| (key.as_str(), value)), digits, json)
        }
        Value::Array(items) => {
            json.push('[');
            for (index, item) in items.iter().enumerate() {
                json.push_str(if index == 0 { "" } else { "," });
                write(item, digits, json);
            }
            json.push(']');
        }
        Value::Float(float) if digits.contains_key(&float.to_bits()) => {
            json.push_str(&digits[&float.to_bits()])
        }
        Value::Timestamp(time) => {
            json.extend(["\"", &time.to_rfc3339_opts(SecondsFormat::AutoSi, true), "\""])
        }
        Value::Null => json.push_str("null"),
        Value::Float(float) if float.is_finite() => json.push_str(&value.to_string_lossy()),
        Value::Integer(_) | Value::Boolean(_) => json.push_str(&value.to_string_lossy()),
        text => json.push_str(&json_escape_simd::escape(&text.to_string_lossy())),
    }
}
