//! Free text, with the time and level that most loggers put before the message.

use silt_row::Level;

use crate::draft::Draft;
use crate::level;
use crate::scan::{bracketed, digits, is_number, run, skip_blanks, word};
use crate::settings::Settings;
use crate::time::{self, Clock, Written};

/// How many parts, such as a thread and a logger, may stand between the time and the level.
const MAX_CONTEXT: usize = 3;

/// Reads the header, and hands the rest to `read_body`.
pub(super) fn read(
    settings: &Settings,
    event: &str,
    clock: &Clock,
    draft: &mut Draft,
    read_body: impl FnOnce(&mut Draft, &str),
) {
    let plain = without_colours(event);
    let text = plain.as_deref().unwrap_or(event);
    let message = glog(text, clock, draft).unwrap_or_else(|| header(settings, text, clock, draft));
    read_body(draft, if message.len() == text.len() { event } else { message });
}

/// Removes the colour codes that loggers write to a terminal. `None` if there are none near the start.
#[inline]
pub(super) fn without_colours(event: &str) -> Option<String> {
    const ESCAPE: u8 = 0x1b;
    memchr::memchr(ESCAPE, &event.as_bytes()[..event.len().min(64)])?;
    let mut parts = event.split("\x1b[");
    let mut plain = parts.next()?.to_owned();
    for part in parts {
        plain.push_str(part[run(part, |byte| byte.is_ascii_digit() || byte == b';')..].strip_prefix('m')?);
    }
    Some(plain)
}

/// Whether a line starts with a time, and so with an event of its own.
#[inline]
pub(crate) fn starts_with_time(line: &str) -> bool {
    time::leading(line.strip_prefix('[').unwrap_or(line)).is_some()
}

/// Reads the header and returns the message.
fn header<'a>(settings: &Settings, event: &'a str, clock: &Clock, draft: &mut Draft) -> &'a str {
    // Ruby repeats the level's first letter before the time.
    let ruby = event.get(1..).and_then(|rest| rest.strip_prefix(", ")).filter(|rest| rest.starts_with('['));
    if let Some(rest) = stamp(settings, ruby.unwrap_or(event), clock, draft) {
        return level_after_time(rest, draft).unwrap_or_else(|| skip_separator(rest));
    }
    let Some((level, rest)) = level(event, false) else { return event };
    draft.row.level = Some(level);
    // Python's default: `WARNING:logger:message`.
    if let Some(named) = rest.strip_prefix(':').filter(|named| !named.starts_with(' '))
        && let Some(logger) = word(named).0.split_once(':').map(|(logger, _)| logger)
    {
        draft.field("logger", logger);
        return &named[logger.len() + 1..];
    }
    let rest = skip_separator(rest);
    if let Some(rest) = stamp(settings, rest, clock, draft) {
        return skip_separator(rest);
    }
    // Cassandra and others: `INFO [main] 2026-01-01 00:00:00,000 message`.
    if let Some((thread, rest)) = bracketed(rest)
        && let Some(rest) = stamp(settings, skip_blanks(rest), clock, draft)
    {
        draft.field("thread", thread);
        return skip_separator(rest);
    }
    rest
}

/// Takes a leading time, bare or in brackets, and returns what follows.
fn stamp<'a>(settings: &Settings, text: &'a str, clock: &Clock, draft: &mut Draft) -> Option<&'a str> {
    if let Some((ts, rest)) = settings.time_rule.leading(text, clock) {
        draft.set_ts(ts);
        return Some(rest);
    }
    let opened = text.strip_prefix('[');
    let stamped = opened.unwrap_or(text);
    let (written, after) = time::leading(stamped)?;
    let rest = match opened {
        Some(_) if after.starts_with(']') => &after[1..],
        // Ruby's process id, or Celery's and Serilog's level, shares the brackets.
        Some(_) => {
            let (inside, rest) = bracketed(text)?;
            let others = inside.get(stamped.len() - after.len()..)?.trim_start_matches([':', ' ']);
            let (name, process) = others.split_once('/').unwrap_or((others, ""));
            match others.strip_prefix('#') {
                Some(pid) => draft.field("pid", pid),
                None => draft.row.level = Some(level::from_word(name)?),
            }
            draft.field_unless_dash("thread", process);
            rest
        }
        None => after,
    };
    if rest.starts_with(|c: char| c.is_alphanumeric()) {
        return None;
    }
    draft.set_time(clock.resolve(written), &stamped[..stamped.len() - after.len()]);
    Some(rest)
}

/// Finds the level, and keeps what stands before it as fields. Returns the message.
fn level_after_time<'a>(text: &'a str, draft: &mut Draft) -> Option<&'a str> {
    if draft.row.level.is_some() {
        return None;
    }
    if let Some(message) = rds_prefix(text, draft).or_else(|| qualified_level(skip_blanks(text), draft)) {
        return Some(message);
    }
    let mut context = [("", ""); MAX_CONTEXT];
    let mut rest = skip_separator(text);
    for count in 0..=MAX_CONTEXT {
        if let Some((level, after)) = level(rest, count == 0).or_else(|| postgres_level(rest)) {
            draft.row.level = Some(level);
            for (name, value) in &context[..count] {
                draft.field_unless_dash(name, value);
            }
            return Some(skip_separator(after));
        }
        let (part, after) = context_part(rest)?;
        *context.get_mut(count)? = part;
        rest = skip_separator(after);
    }
    None
}

/// PostgreSQL on RDS, whose prefix cannot be changed: `:client(port):user@database:[pid]:LOG:  message`.
fn rds_prefix<'a>(text: &'a str, draft: &mut Draft) -> Option<&'a str> {
    let (context, rest) = word(text.strip_prefix(':')?).0.rsplit_once(":[")?;
    let (pid, _) = rest.split_once("]:")?;
    let (level, after) =
        postgres_level(&text[":".len() + context.len() + ":[".len() + pid.len() + "]:".len()..])?;
    draft.row.level = Some(level);
    draft.field("context", context);
    draft.field("pid", pid);
    Some(skip_separator(after))
}

/// Apache's `[module:level]` and Monolog's `channel.LEVEL:`.
fn qualified_level<'a>(text: &'a str, draft: &mut Draft) -> Option<&'a str> {
    let ((logger, name), rest) = match bracketed(text) {
        Some((inside, rest)) => (inside.split_once(':')?, rest),
        None => {
            let (first, rest) = word(text);
            let (logger, name) = first.strip_suffix(':')?.rsplit_once('.')?;
            if name.contains(char::is_lowercase) {
                return None;
            }
            ((logger, name), rest)
        }
    };
    draft.row.level = Some(level::from_word(name)?);
    draft.field_unless_dash("logger", logger);
    Some(skip_blanks(rest))
}

/// Reads one part between the time and the level. Returns its field's name and value, and the rest.
fn context_part(text: &str) -> Option<((&'static str, &str), &str)> {
    if let Some((inside, rest)) = bracketed(text) {
        return Some(((if is_number(inside) { "pid" } else { "thread" }, inside.trim_ascii()), rest));
    }
    let (part, rest) = text.split_at(run(text, |byte| byte > b' '));
    let name = match skip_blanks(rest) {
        _ if is_number(part) => "pid",
        after if after.starts_with("- ") || after.starts_with("| ") => "logger",
        // PostgreSQL's `user@database`, or a zone whose name has several meanings.
        after if postgres_level(after).is_some() => "context",
        after if after.starts_with('[') && matches!(part, "CST" | "IST") => "zone",
        _ => return None,
    };
    Some(((name, part), rest))
}

/// A level in capitals or in brackets. Only straight after a time may it be in lower case, and then
/// only if it is set apart, since `error reading file` is a sentence.
fn level(text: &str, follows_time: bool) -> Option<(Level, &str)> {
    if let Some((inside, rest)) = bracketed(text) {
        return Some((level::from_word(inside.trim_ascii())?, rest));
    }
    let (name, rest) = text.split_at(run(text, |byte| byte.is_ascii_alphabetic()));
    let is_marked = if name.bytes().all(|byte| byte.is_ascii_uppercase()) {
        rest.is_empty() || rest.starts_with([' ', '\t', ':', '|', '[', '\n', '\r'])
    } else {
        let is_apart = rest.starts_with(['\t', ':', '|']) || rest.starts_with("  ") || rest.starts_with(" [");
        follows_time && (is_apart || matches!(name, "info" | "warn" | "debug") && rest.starts_with(' '))
    };
    Some((level::from_word(name).filter(|_| is_marked)?, rest))
}

/// PostgreSQL puts two spaces after its level. The labels of follow-up lines stay in the message.
fn postgres_level(text: &str) -> Option<(Level, &str)> {
    let (name, rest) = text.split_at(run(text, |byte| byte.is_ascii_uppercase()));
    if !rest.starts_with(":  ") {
        return None;
    }
    match name {
        "LOG" => Some((Level::Info, rest)),
        "DETAIL" | "HINT" | "STATEMENT" | "CONTEXT" | "QUERY" => Some((Level::Info, text)),
        _ => Some((level::from_word(name)?, rest)),
    }
}

/// Skips blanks, and one of the marks that loggers put between the parts of a header.
fn skip_separator(text: &str) -> &str {
    let text = skip_blanks(text);
    match text.as_bytes() {
        [b'|', ..] | [b':' | b'-', b' ' | b'\t', ..] => skip_blanks(&text[1..]),
        [b'-', b'-', b' ', b':', b' ', ..] => &text[5..],
        _ => text,
    }
}

/// Kubernetes and other Go programs: `I0102 03:04:05.678901   12 main.go:34] message`.
fn glog<'a>(line: &'a str, clock: &Clock, draft: &mut Draft) -> Option<&'a str> {
    let level = level::from_letter(line.get(..1)?)?;
    let (date, rest) = digits(&line[1..]);
    let (month, day) = date.split_at_checked(2).filter(|(_, day)| day.len() == 2)?;
    let (time, after_time) = time::time_of_day(rest.strip_prefix(' ')?)?;
    let (thread, rest) = word(skip_blanks(after_time));
    let (caller, message) = word(rest);
    let caller = caller.strip_suffix(']')?;
    let written =
        Written { year: None, month: month.parse().ok()?, day: day.parse().ok()?, time, offset: None };
    draft.row.level = Some(level);
    draft.set_time(clock.resolve(written), &line[1..line.len() - after_time.len()]);
    draft.field("thread", thread);
    draft.field("caller", caller);
    Some(message)
}
