//! Windows events. Whichever agent sent one, its id, channel and event data get the same field names.

mod description;
mod json;
mod templates;
mod xml;

pub(crate) use self::json::from_json;
use crate::scan::{bracketed, is_number};
use crate::time::Clock;
use crate::{Draft, level};

/// The provider whose events people query by name, and whose layouts are known here.
const SECURITY_AUDITING: &str = "Microsoft-Windows-Security-Auditing";

#[inline]
pub(super) fn read(event: &str, clock: &Clock, draft: &mut Draft) -> Option<()> {
    if opens_xml(event) || event.starts_with("<EventData>") {
        xml::read(event, clock, draft);
        draft.is_windows_event = true;
        return Some(());
    }
    let ([channel, level, id, provider, host], description) = agent_header(event)?;
    let description = description.strip_suffix(']').unwrap_or(description);
    draft.row.host = Some(draft.keep(host));
    draft.row.service = Some(draft.keep(provider));
    draft.row.level = level::from_word(level);
    if draft.row.level.is_none() {
        draft.field_unless_dash("level", level);
    }
    draft.number("event_id", id);
    draft.field("channel", channel);
    draft.set_message(description);
    if provider == SECURITY_AUDITING {
        description::add_fields(id, description, draft);
    }
    Some(())
}

#[inline]
pub(crate) fn opens_xml(text: &str) -> bool {
    text.strip_prefix("<Event").is_some_and(|rest| rest.starts_with([' ', '>', '\r', '\n', '\t']))
}

/// Kinesis Agent's text: `[log] [level] [id] [provider] [machine] [` and the description.
#[inline]
pub(crate) fn agent_header(text: &str) -> Option<([&str; 5], &str)> {
    let mut rest = Some(text).filter(|text| text.as_bytes().get(1).is_some_and(u8::is_ascii_alphabetic))?;
    let mut parts = [""; 5];
    for part in &mut parts {
        (*part, rest) = bracketed(rest)?;
        rest = rest.strip_prefix(' ')?;
    }
    Some((parts, rest.strip_prefix('[').filter(|_| is_number(parts[2]))?))
}

/// Adds the value at `index`, from 0, of event data that has no names.
fn add_unnamed(index: usize, value: &str, draft: &mut Draft) {
    draft.field(&format!("param{}", index + 1), value);
}
