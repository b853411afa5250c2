//! HEC's events, rewritten as lines that the parser reads as an event and the time of its wrapper.
//!
//! Values are passed on as the JSON text that they came in, so that digits and odd escapes stay as they are.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;
use silt_envelope::Sender;

use super::Answer;
use super::request::METADATA;

/// Docker cuts a line at 16 KiB and does not say so. A character that it cuts in two grows by a few bytes.
const DOCKER_PIECE_BYTES: std::ops::RangeInclusive<usize> = 16_384..=16_396;
/// Each run of events repeats its sender, so a request of tiny ones takes many times its size.
const MAX_RUNS: usize = 200_000;
/// Each broken object may be read to the end of the body. After this many, the rest is kept in one piece.
const MAX_FAULTS: usize = 32;

type Object<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DockerEvent<'a> {
    #[serde(borrow)]
    line: &'a RawValue,
    source: Option<Stream>,
    tag: Option<String>,
    attrs: Option<Object<'a>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Stream {
    Stdout,
    Stderr,
}

/// An event as text for the parser.
struct Rewritten {
    sender: Sender,
    text: String,
    /// It is not wrapped, so it could be taken for the rest of a neighbour.
    is_bare: bool,
}

/// The events of `body`, with neighbours that have the same sender joined.
///
/// A request with no good event is refused. In any other, what is not a HEC event is kept as it came:
/// clients answer a 400 by dropping the whole batch, or by sending it for ever.
pub(super) fn texts(body: &str, defaults: &Sender) -> Result<Vec<(Sender, Bytes)>, Answer> {
    let (mut runs, mut faults, mut has_event) = (Vec::<Rewritten>::new(), Vec::new(), false);
    let mut rest = body.trim_start_matches('\u{feff}');
    loop {
        // Most clients glue their objects together, and some send a list.
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '[', ',', ']']);
        let mut objects = serde_json::Deserializer::from_str(rest).into_iter::<Object>();
        let Some(object) = objects.next() else { break };
        let length = match object {
            Ok(_) => objects.byte_offset(),
            Err(_) if faults.len() < MAX_FAULTS => broken_length(rest),
            Err(_) => rest.len(),
        };
        let (sent, after) = rest.split_at(length);
        rest = after;
        let event = object.map_err(|_| Answer::BAD_FORMAT).and_then(|object| rewrite(object, defaults));
        has_event |= event.is_ok();
        let event = match event.inspect_err(|fault| faults.push(*fault)) {
            Err(Answer::BLANK_EVENT) => continue,
            event => event.unwrap_or_else(|_| Rewritten {
                sender: defaults.clone(),
                text: sent.into(),
                is_bare: true,
            }),
        };
        match runs.last_mut().filter(|run| !run.is_bare && !event.is_bare && run.sender == event.sender) {
            Some(run) => run.text.extend(["\n", &event.text]),
            None => runs.push(event),
        }
        if runs.len() > MAX_RUNS {
            return Err(Answer::TOO_LARGE);
        }
    }
    if !has_event {
        return Err(faults.first().copied().unwrap_or(Answer::NO_DATA));
    }
    Ok(runs.into_iter().map(|run| (run.sender, run.text.into())).collect())
}

/// As far as where another object seems to start.
fn broken_length(text: &str) -> usize {
    let mut starts = text.match_indices("{\"").map(|(at, _)| at);
    starts.find(|at| text[..*at].ends_with(['}', '\n'])).unwrap_or(text.len())
}

fn rewrite(mut object: Object, defaults: &Sender) -> Result<Rewritten, Answer> {
    let event = object.remove("event").ok_or(Answer::NO_EVENT)?;
    if matches!(event.get(), "\"\"" | "null") {
        return Err(Answer::BLANK_EVENT);
    }
    let time = object.remove("time").map(RawValue::get).filter(|time| !matches!(*time, "\"\"" | "null"));
    let time = time.map_or(String::new(), |time| format!(r#","time":{}"#, quoted(time)));
    let mut sender = defaults.clone();
    sender.host = object.remove("host").and_then(text_of).or(sender.host);
    sender
        .fields
        .retain(|(name, _)| !(METADATA.contains(&name.as_str()) && object.contains_key(name.as_str())));
    let indexed = object.get("fields").and_then(|fields| serde_json::from_str::<Object>(fields.get()).ok());
    object.retain(|name, _| name != "fields" || indexed.is_none());
    sender.fields.extend([object, indexed.unwrap_or_default()].into_iter().flat_map(fields_of));

    let docker =
        event.get().starts_with('{').then(|| serde_json::from_str::<DockerEvent>(event.get()).ok()).flatten();
    let Some(docker) =
        docker.filter(|docker| docker.line.get().starts_with(['"', '{']) || docker.source.is_some())
    else {
        return Ok(wrapped(sender, event, &time));
    };
    sender.fields.extend(docker.attrs.into_iter().flat_map(fields_of));
    sender.fields.extend(docker.tag.map(|tag| ("tag".to_owned(), tag)));
    let line = quoted(docker.line.get());
    let stream = match docker.source {
        Some(Stream::Stdout) => "stdout",
        Some(Stream::Stderr) => "stderr",
        None => return Ok(wrapped(sender, docker.line, &time)),
    };
    // As Docker's own log file has it, so that stack traces and the pieces of long lines are joined again.
    let is_piece = line.len() > *DOCKER_PIECE_BYTES.start()
        && docker.line.get().starts_with('"')
        && text_of(docker.line).is_some_and(|text| DOCKER_PIECE_BYTES.contains(&text.len()));
    let (open, ending) = (&line[..line.len() - 1], if is_piece { "" } else { r"\n" });
    let text = format!(r#"{{"log":{open}{ending}","stream":"{stream}"{time}}}"#);
    Ok(Rewritten { sender, text, is_bare: false })
}

fn wrapped(sender: Sender, event: &RawValue, time: &str) -> Rewritten {
    let json = event.get();
    // Fluent Bit's records are wrappers already, and only one is ever taken off.
    let keys = json.contains("\"log\"").then(|| serde_json::from_str::<Object>(json).ok()).flatten();
    let has = |key: &str| keys.as_ref().is_some_and(|keys| keys.contains_key(key));
    let (text, is_bare) = if has("log") && !has("message") && !has("msg") {
        (format!("{}{}}}", &json[..json.len() - 1], if has("time") { "" } else { time }), false)
    } else if !time.is_empty() {
        (format!(r#"{{"log":{}{time}}}"#, quoted(json)), false)
    } else if !json.starts_with('"') {
        (json.to_owned(), true)
    } else {
        match serde_json::from_str::<String>(json) {
            Ok(line) if !line.trim_end().contains(['\n', '\r']) => (line, true),
            // Bare, its lines could become several rows. The parser knows a wrapper only by a second key.
            _ => (format!(r#"{{"log":{json},"multiline":true}}"#), false),
        }
    };
    Rewritten { sender, text, is_bare }
}

/// A JSON string as it is, and any other value as the string of its JSON.
fn quoted(json: &str) -> Cow<'_, str> {
    if json.starts_with('"') { json.into() } else { serde_json::Value::from(json).to_string().into() }
}

fn fields_of(object: Object) -> impl Iterator<Item = (String, String)> {
    object.into_iter().filter_map(|(name, value)| Some((name, text_of(value)?)))
}

fn text_of(value: &RawValue) -> Option<String> {
    let text = serde_json::from_str(value.get()).unwrap_or_else(|_| Some(value.get().to_owned()));
    text.filter(|text: &String| !text.is_empty())
}
