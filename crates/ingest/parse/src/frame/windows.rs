//! Where a Windows event ends, as XML or as Kinesis Agent's text. Both can span lines.

use std::ops::ControlFlow::{self, Continue};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::framer::Framer;
use super::lines;
use crate::limits::MAX_JOINED_BYTES;
use crate::windows::{agent_header, opens_xml};

enum Extent {
    Whole(usize),
    /// Another event starts at this offset, before the closing tag.
    Interrupted(usize),
    Unfinished,
}

/// The extent of the XML event at the start of `text`.
fn xml_event(text: &str) -> Extent {
    static EVENT: LazyLock<Finder> = LazyLock::new(|| Finder::new("Event"));
    for at in EVENT.find_iter(text.as_bytes()).skip(1) {
        if text[..at].ends_with("</") && text[at..].starts_with("Event>") {
            return Extent::Whole(at + "Event>".len());
        }
        if text[..at].ends_with('<') && opens_xml(&text[at - 1..]) {
            return Extent::Interrupted(at - 1);
        }
    }
    Extent::Unfinished
}

/// The length of the declaration or the root tag that an exported file has around its events.
fn xml_wrapping(text: &str) -> Option<usize> {
    if let Some(tag) = ["<Events>", "</Events>"].into_iter().find(|tag| text.starts_with(tag)) {
        return Some(tag.len());
    }
    let declaration = text.strip_prefix("<?xml ")?;
    let length = declaration.bytes().take(100).position(|byte| byte == b'>')? + "<?xml >".len();
    text[length..].trim_ascii_start().starts_with("<Event").then_some(length)
}

/// The end of the agent's event whose first line starts at `start`: the line that closes its brackets.
fn agent_event_end(text: &str, start: usize) -> usize {
    let mut at = start;
    let mut open = 0_isize;
    loop {
        let line = lines::line_at(text, at);
        open += line.bytes().map(|byte| isize::from(byte == b'[') - isize::from(byte == b']')).sum::<isize>();
        let end = at + line.len();
        at = lines::skip_blank(text, end);
        let is_closed = open <= 0 && line.ends_with(']');
        if is_closed
            || at == text.len()
            || at - start > MAX_JOINED_BYTES
            || agent_header(&text[at..]).is_some()
        {
            return end;
        }
    }
}

/// Handles a Windows event at `start`, if there is one, and returns its end.
#[inline]
pub(super) fn frame(framer: &mut Framer, start: usize) -> ControlFlow<(), Option<usize>> {
    let rest = &framer.text[start..];
    let end = if rest.starts_with('[') && agent_header(rest).is_some() {
        agent_event_end(framer.text, start)
    } else if !rest.starts_with('<') {
        return Continue(None);
    } else if opens_xml(rest) {
        match xml_event(rest) {
            Extent::Whole(length) => start + length,
            Extent::Interrupted(length) if !rest[..length].contains('\n') => start + length,
            Extent::Interrupted(_) => return Continue(None),
            Extent::Unfinished => {
                framer.unfinished.get_or_insert(start);
                return Continue(None);
            }
        }
    } else {
        return Continue(xml_wrapping(rest).map(|length| start + length));
    };
    framer.read(start..end)?;
    Continue(Some(end))
}
