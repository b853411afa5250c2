//! The text lines of AWS Lambda and its runtimes.

use super::reader::ReadBody;
use crate::draft::Draft;
use crate::level;
use crate::scan::{bracketed, word};
use crate::settings::Settings;
use crate::time::Clock;

pub(super) fn read(
    settings: &Settings,
    line: &str,
    clock: &Clock,
    draft: &mut Draft,
    read_body: impl ReadBody,
) -> Option<()> {
    match word(line) {
        (kind @ ("START" | "END" | "REPORT"), rest) if rest.starts_with("RequestId: ") => {
            platform(kind, rest, draft)
        }
        (kind @ ("INIT_START" | "INIT_REPORT" | "RESTORE_START" | "RESTORE_REPORT"), rest) => {
            platform(kind, rest, draft)
        }
        _ => return function(settings, line, clock, draft, read_body),
    }
    Some(())
}

/// `REPORT RequestId: …\tDuration: 1.2 ms\tMax Memory Used: 20 MB` gives `duration_ms` and `max_memory_used_mb`.
fn platform(kind: &str, pairs: &str, draft: &mut Draft) {
    draft.set_message(kind);
    let pairs =
        if kind == "START" { pairs.replacen(" Version: ", "\tVersion: ", 1) } else { pairs.to_owned() };
    for pair in pairs.split(['\t', '\n']).map(str::trim).filter(|pair| !pair.is_empty()) {
        let (label, value) = pair.split_once(": ").unwrap_or(("extra", pair));
        let name = label.replace("Id", " id").to_lowercase().split_whitespace().collect::<Vec<_>>().join("_");
        match word(value) {
            (number, "ms") => draft.number(&format!("{name}_ms"), number),
            (number, "MB") => draft.number(&format!("{name}_mb"), number),
            _ => draft.field(&name, value),
        }
    }
}

/// Node.js writes time, request, level; Python writes `[level]`, time, request. Tabs come between.
fn function(
    settings: &Settings,
    line: &str,
    clock: &Clock,
    draft: &mut Draft,
    read_body: impl ReadBody,
) -> Option<()> {
    memchr::memchr(b'\t', line.as_bytes())?;
    let mut parts = line.splitn(4, '\t');
    let first = parts.next()?;
    let second = parts.next()?;
    let third = parts.next()?;
    let body = parts.next()?;
    let (level, time, request) = match bracketed(first) {
        Some((level, "")) => (level, second, third),
        _ => (third, first, second),
    };
    let is_request = request == "undefined" || request.is_empty() || request.split('-').count() == 5;
    let level = level::from_word(level).filter(|_| is_request && time.ends_with('Z'))?;
    draft.row.level = Some(level);
    draft.set_time(clock.read(time), time);
    if request != "undefined" {
        draft.field_unless_dash("request_id", request);
    }
    read_body(settings, body, clock, draft);
    Some(())
}
