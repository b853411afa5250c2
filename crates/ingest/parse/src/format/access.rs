//! The common and combined log formats of Apache, nginx and others.

use crate::Draft;
use crate::scan::{digits, quoted, skip_blanks, word};
use crate::time::{self, Clock};

pub(super) fn read(line: &str, clock: &Clock, draft: &mut Draft) -> Option<()> {
    let bracket = memchr::memchr(b'[', line.as_bytes())?;
    let (who, stamped) = (line[..bracket].strip_suffix(' ')?, &line[bracket + 1..]);
    let (written, rest) = time::leading(stamped)?;
    let time_text = &stamped[..stamped.len() - rest.len()];
    let (request, rest) = quoted(rest.strip_prefix("] \"")?)?;
    let (status, rest) = word(rest.strip_prefix(' ')?);
    let (bytes, rest) = rest.strip_prefix('-').map_or_else(|| digits(rest), |rest| ("-", rest));
    let is_status = status == "-" || status.len() == 3 && digits(status).1.is_empty();
    if !is_status || bytes.is_empty() || !(rest.is_empty() || rest.starts_with([' ', '\n', '\r'])) {
        return None;
    }

    read_who(who, draft)?;
    draft.set_time(clock.resolve(written), time_text);
    read_request(request, draft);
    draft.number("status", status);
    draft.number("bytes", bytes);
    let mut rest = rest;
    for name in ["referer", "user_agent"] {
        let Some(opened) = rest.strip_prefix(" \"") else { break };
        // Servers cut a long line short, closing quote and all.
        let (value, after) = quoted(opened).unwrap_or((opened, ""));
        draft.field_unless_dash(name, value);
        rest = after;
    }
    if rest != " \"-\"" {
        draft.field_unless_dash("extra", skip_blanks(rest));
    }
    Some(())
}

/// `[vhost] client[, proxy…] ident user`, where only the user's name may hold a space.
fn read_who(who: &str, draft: &mut Draft) -> Option<()> {
    let (first, rest) = word(who);
    let (second, after_second) = word(rest);
    let is_address = |text: &str| text.trim_end_matches(',').parse::<std::net::IpAddr>().is_ok();
    let has_vhost =
        second != "-" && !first.ends_with(',') && after_second.contains(' ') && is_address(second);
    let (vhost, clients) = if has_vhost { (first, rest) } else { ("", who) };
    let (mut client, mut rest) = word(clients);
    while client.ends_with(',') && !rest.is_empty() {
        let (proxy, after) = word(rest);
        (client, rest) = (&clients[..clients.len() - rest.len() + proxy.len()], after);
    }
    let (ident, user) = word(rest);
    // Anything else is an access line behind some other header.
    if user.is_empty() || ident != "-" && user.contains(' ') {
        return None;
    }
    draft.field_unless_dash("vhost", vhost);
    draft.field_unless_dash("client_ip", client);
    draft.field_unless_dash("ident", ident);
    draft.field_unless_dash("user", user);
    Some(())
}

/// `GET /path HTTP/1.1`. What scanners send in its place is kept whole.
pub(super) fn read_request(request: &str, draft: &mut Draft) {
    let (method, rest) = word(request);
    if rest.is_empty() || method.is_empty() || !method.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return draft.field_unless_dash("request", request);
    }
    let (path, protocol) = match rest.bytes().rposition(|byte| byte == b' ') {
        Some(space) if rest[space..].starts_with(" HTTP/") => (&rest[..space], &rest[space + 1..]),
        _ => (rest, ""),
    };
    draft.field("method", method);
    draft.field("path", path);
    draft.field_unless_dash("protocol", protocol);
}

/// Turns the fields of Kinesis Agent's `LOGTOJSON` into those of a line read here.
pub(crate) fn from_agent(first: usize, draft: &mut Draft) {
    for (name, value) in draft.row.fields.split_off(first) {
        let text = draft.row.text(value).to_owned();
        match draft.row.text(name) {
            "host" => draft.field_unless_dash("client_ip", &text),
            "authuser" => draft.field_unless_dash("user", &text),
            "request" => read_request(&text, draft),
            "response" => draft.number("status", &text),
            "bytes" => draft.number("bytes", &text),
            "referer" | "referrer" => draft.field_unless_dash("referer", &text),
            "agent" => draft.field_unless_dash("user_agent", &text),
            _ => draft.push(name, value),
        }
    }
}
