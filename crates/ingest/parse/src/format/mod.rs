//! One reader for each format, and the choice among them. A reader that declines leaves the draft as it was.

pub(crate) mod access;
mod alb;
mod cisco;
mod lambda;
mod logfmt;
pub(crate) mod syslog;
pub(crate) mod text;
pub(crate) mod windows;

use silt_config::Format;

use crate::json::{self, Fault};
use crate::scan::{run, skip_blanks, trim_ending};
use crate::time::Clock;
use crate::{Draft, Parser};

/// Reads `event`, which is exactly one event, into the draft. Text that does not parse is kept as it is.
pub(crate) fn read(parser: &Parser, format: Format, event: &str, clock: &Clock, draft: &mut Draft) {
    let event = trim_ending(event.strip_prefix('\u{feff}').unwrap_or(event));
    let line = event.trim_ascii_start();
    let (found, cause) = match format {
        Format::Auto | Format::Docker => return detect(parser, event, clock, draft),
        Format::Raw => return draft.set_message(event),
        Format::Text => {
            return text::read(parser, event, clock, draft, Draft::set_message);
        }
        Format::Json | Format::Cloudtrail | Format::Windows if line.starts_with('{') => {
            return read_json(parser, line, clock, draft);
        }
        // Lambda writes its own lines among those of a function that logs JSON.
        Format::Json | Format::Cloudtrail => (lambda::read(parser, line, clock, draft), "not a JSON object"),
        Format::Windows => {
            // NXLog can send its JSON as the body of a syslog line.
            let relayed = |draft: &mut Draft| syslog::read(parser, line, Certainty::Guessed, clock, draft);
            (windows::read(line, clock, draft).or_else(|| relayed(draft)), "not a Windows event")
        }
        Format::Logfmt => (logfmt::read(parser, line, Certainty::Declared, clock, draft), "not logfmt"),
        Format::Syslog => (read_syslog(parser, line, Certainty::Declared, clock, draft), "not syslog"),
        Format::Access => (access::read(line, clock, draft), "not an access log line"),
        Format::Alb => (alb::read(line, clock, draft), "not a load balancer log line"),
    };
    if found.is_none() {
        draft.set_unparsed(event, cause);
    }
}

/// Whether the user named the format. If not, a reader asks for more evidence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Certainty {
    Declared,
    Guessed,
}

fn detect(parser: &Parser, event: &str, clock: &Clock, draft: &mut Draft) {
    let mut line = skip_blanks(event);
    let mut event = event;
    if let Some((service, rest)) = compose_prefix(event) {
        draft.row.service = Some(draft.keep(service));
        (event, line) = (rest, skip_blanks(rest));
    }
    if json::opens_object(line) {
        return read_json(parser, line, clock, draft);
    }
    let found = read_syslog(parser, line, Certainty::Guessed, clock, draft)
        .or_else(|| access::read(line, clock, draft))
        .or_else(|| alb::read(line, clock, draft))
        .or_else(|| logfmt::read(parser, line, Certainty::Guessed, clock, draft))
        .or_else(|| windows::read(line, clock, draft))
        .or_else(|| lambda::read(parser, line, clock, draft));
    if found.is_none() {
        text::read(parser, event, clock, draft, |draft, body| read_body(parser, body, clock, draft));
    }
}

/// Copied from a terminal, as from `journalctl`, a line may have colours around its header.
#[inline]
fn read_syslog(
    parser: &Parser,
    line: &str,
    certainty: Certainty,
    clock: &Clock,
    draft: &mut Draft,
) -> Option<()> {
    syslog::read(parser, line, certainty, clock, draft)
        .or_else(|| syslog::read(parser, &text::without_colours(line)?, certainty, clock, draft))
}

fn read_json(parser: &Parser, text: &str, clock: &Clock, draft: &mut Draft) {
    match json::read_whole(parser, text, clock, draft) {
        Ok(()) => {}
        Err(Fault::Limit(limit)) => draft.exceeded = Some(limit),
        Err(fault) => draft.set_unparsed(text, fault),
    }
}

/// What follows a header is the message, unless it is an object, whose values become fields.
#[inline]
fn read_body(parser: &Parser, body: &str, clock: &Clock, draft: &mut Draft) {
    let object = body.strip_prefix("@cee:").map_or(body, skip_blanks);
    let is_object = object.starts_with("{\"") && json::read_whole(parser, object, clock, draft).is_ok();
    if !is_object {
        draft.set_message(body);
    }
}

/// `docker compose logs` starts each line with its service: `web-1  | `.
pub(crate) fn compose_prefix(line: &str) -> Option<(&str, &str)> {
    if !line.starts_with(|c: char| c.is_ascii_lowercase()) {
        return None;
    }
    let (name, rest) =
        line.split_at(run(line, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.')));
    let is_numbered = name.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with(['-', '_']);
    let is_padded =
        rest.starts_with("  ") || is_numbered && rest.starts_with(' ') || rest.starts_with(" | {\"");
    let rest = skip_blanks(rest).strip_prefix("| ")?;
    (is_padded && crate::level::from_word(name).is_none()).then_some((name, rest))
}
