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

impl Rewritten {
    fn bare(sender: Sender, text: String) -> Self {
        Self { sender, text, is_bare: true }
    }

    fn wrapped(sender: Sender, text: String) -> Self {
        Self { sender, text, is_bare: false }
    }
}

/// The events of `body`, with neighbours that have the same sender joined.
///
/// A request with no good event is refused. In any other, what is not a HEC event is kept as it came:
/// clients answer a 400 by dropping the whole batch, or by sending it for ever.
pub(super) fn texts(body: &str, defaults: &Sender) -> Result<Vec<(Sender, Bytes)>, Answer> {
    let mut runs: Vec<Rewritten> = Vec::new();
    let mut faults = Vec::new();
    let mut has_event = false;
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
        let event = match event {
            Ok(event) => {
                has_event = true;
                event
            }
            Err(fault) => {
                faults.push(fault);
                if fault == Answer::BLANK_EVENT {
                    continue;
                }
                Rewritten::bare(defaults.clone(), sent.into())
            }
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

/// The length of the broken object at the start of `text`: as far as where another seems to start.
fn broken_length(text: &str) -> usize {
    let mut starts = text.match_indices("{\"").map(|(at, _)| at);
    starts.find(|at| text[..*at].ends_with(['}', '\n'])).unwrap_or(text.len())
}

/// Turns one HEC object into its sender and its text.
fn rewrite(mut object: Object, defaults: &Sender) -> Result<Rewritten, Answer> {
    let event = object.remove("event").ok_or(Answer::NO_EVENT)?;
    if is_blank(event) {
        return Err(Answer::BLANK_EVENT);
    }
    // The time as a last member for a JSON object, with its comma.
    let time_member = match object.remove("time") {
        Some(time) if !is_blank(time) => format!(r#","time":{}"#, quoted(time.get())),
        _ => String::new(),
    };
    let sender = sender_of(object, defaults);
    Ok(match DockerEvent::parse(event) {
        Some(docker) => rewrite_docker(sender, docker, &time_member),
        None => rewrite_plain(sender, event, &time_member),
    })
}

fn is_blank(value: &RawValue) -> bool {
    matches!(value.get(), "\"\"" | "null")
}

/// `defaults`, with the host and the fields that the rest of a HEC object gives.
fn sender_of(mut object: Object, defaults: &Sender) -> Sender {
    let mut sender = defaults.clone();
    if let Some(host) = object.remove("host").and_then(text_of) {
        sender.host = Some(host);
    }
    let is_overridden = |name: &str| METADATA.contains(&name) && object.contains_key(name);
    sender.fields.retain(|(name, _)| !is_overridden(name));
    // The members of `fields` become fields. If it is not an object, it is a field like any other key.
    let indexed = object.get("fields").and_then(|fields| serde_json::from_str::<Object>(fields.get()).ok());
    if indexed.is_some() {
        object.remove("fields");
    }
    sender.fields.extend(fields_of(object));
    sender.fields.extend(fields_of(indexed.unwrap_or_default()));
    sender
}

impl<'a> DockerEvent<'a> {
    /// `None` unless `event` has the shape that Docker's Splunk driver sends.
    fn parse(event: &'a RawValue) -> Option<Self> {
        if !event.get().starts_with('{') {
            return None;
        }
        let docker: Self = serde_json::from_str(event.get()).ok()?;
        let is_docker = docker.line.get().starts_with(['"', '{']) || docker.source.is_some();
        is_docker.then_some(docker)
    }
}

/// Writes the event as Docker's own log file has it, so that stack traces and the pieces of long lines are joined again.
fn rewrite_docker(mut sender: Sender, docker: DockerEvent, time_member: &str) -> Rewritten {
    if let Some(attrs) = docker.attrs {
        sender.fields.extend(fields_of(attrs));
    }
    if let Some(tag) = docker.tag {
        sender.fields.push(("tag".to_owned(), tag));
    }
    let stream = match docker.source {
        Some(Stream::Stdout) => "stdout",
        Some(Stream::Stderr) => "stderr",
        None => return rewrite_plain(sender, docker.line, time_member),
    };
    let line = quoted(docker.line.get());
    let is_piece = line.len() > *DOCKER_PIECE_BYTES.start()
        && docker.line.get().starts_with('"')
        && text_of(docker.line).is_some_and(|text| DOCKER_PIECE_BYTES.contains(&text.len()));
    // In that file a whole line ends in a newline, and a piece does not.
    let ending = if is_piece { "" } else { r"\n" };
    let unclosed_line = &line[..line.len() - 1];
    let text = format!(r#"{{"log":{unclosed_line}{ending}","stream":"{stream}"{time_member}}}"#);
    Rewritten::wrapped(sender, text)
}

/// Wraps `event` as `{"log": …}` if that is needed to carry its time or to keep its lines together.
fn rewrite_plain(sender: Sender, event: &RawValue, time_member: &str) -> Rewritten {
    let json = event.get();
    // Fluent Bit's records are wrappers already, and the parser takes off only one, so the time joins theirs.
    if json.contains("\"log\"")
        && let Ok(keys) = serde_json::from_str::<Object>(json)
        && keys.contains_key("log")
        && !keys.contains_key("message")
        && !keys.contains_key("msg")
    {
        let unclosed_object = &json[..json.len() - 1];
        let time_member = if keys.contains_key("time") { "" } else { time_member };
        return Rewritten::wrapped(sender, format!("{unclosed_object}{time_member}}}"));
    }
    if !time_member.is_empty() {
        return Rewritten::wrapped(sender, format!(r#"{{"log":{}{time_member}}}"#, quoted(json)));
    }
    if !json.starts_with('"') {
        return Rewritten::bare(sender, json.to_owned());
    }
    match serde_json::from_str::<String>(json) {
        Ok(line) if !line.trim_end().contains(['\n', '\r']) => Rewritten::bare(sender, line),
        // Bare, its lines could become several rows. The parser knows a wrapper only by a second key.
        _ => Rewritten::wrapped(sender, format!(r#"{{"log":{json},"multiline":true}}"#)),
    }
}

/// A JSON string as it is, and any other value as the string of its JSON.
fn quoted(json: &str) -> Cow<'_, str> {
    if json.starts_with('"') { json.into() } else { serde_json::Value::from(json).to_string().into() }
}

fn fields_of(object: Object) -> impl Iterator<Item = (String, String)> {
    object.into_iter().filter_map(|(name, value)| Some((name, text_of(value)?)))
}

/// A JSON string's content, or any other value's JSON. `None` for `null` and the empty string.
fn text_of(value: &RawValue) -> Option<String> {
    let text = serde_json::from_str(value.get()).unwrap_or_else(|_| Some(value.get().to_owned()));
    text.filter(|text: &String| !text.is_empty())
}
