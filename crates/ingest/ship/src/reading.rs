//! How much of a file's new text can be sent without splitting an event.

use std::io;

use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};
use silt_envelope::{Part, Position};
use silt_ingest::files::arrival_of_file;
use silt_ingest::{PART_BYTES, part_length};
use silt_logfile::{Content, Found};

use crate::progress::Progress;
use crate::{Round, Settings};

/// With no end of an event in this much, the text is cut anyway.
pub(crate) const MAX_EVENT_BYTES: usize = 4 << 20;
/// After this much quiet, no more lines will join the last event.
pub(crate) const SETTLED: SignedDuration = SignedDuration::from_secs(2);
/// After this much, a last line is taken as it is. Programs that buffer leave half a line for long.
const ABANDONED: SignedDuration = SignedDuration::from_hours(1);

/// Adds a part to `round` if one is ready, and says whether it did. The file has not changed for `quiet`.
pub(crate) fn read_part(
    settings: &Settings,
    log: &mut Progress,
    content: &mut Content,
    quiet: SignedDuration,
    now: Timestamp,
    round: &mut Round,
) -> io::Result<bool> {
    let (mut text, mut wanted) = (Vec::with_capacity(PART_BYTES), PART_BYTES);
    let length = loop {
        text.clear();
        content.read_at(log.read.length, wanted, &mut text)?;
        let whole_lines = memchr::memrchr(b'\n', &text).map(|last| last + 1);
        match part_length(&settings.transformer, &text) {
            Some(length) => break length,
            None if text.len() < wanted => {
                let is_final =
                    content.is_compressed || quiet >= ABANDONED || quiet >= SETTLED && is_superseded(log);
                if is_final && content.damage.is_none() {
                    break text.len();
                }
                break whole_lines.filter(|_| settings.is_last_look || quiet >= SETTLED).unwrap_or_default();
            }
            None if wanted >= MAX_EVENT_BYTES => break whole_lines.unwrap_or(wanted),
            None => wanted *= 4,
        }
    };
    // Checked after reading, or a file that was truncated and refilled meanwhile could pass for the old one.
    if !content.is_decoding() && !log.fingerprint().is_in(content) {
        return Ok(false);
    }
    if length == 0 {
        log.is_drained = text.is_empty() && (content.damage.is_none() || quiet >= SETTLED);
        round.unfinished.extend((!text.is_empty()).then(|| log.known.holder.path.clone()));
        return Ok(false);
    }
    let (sender, position) = (settings.sender(&log.origin, &log.fields), Position::Line(log.next_line));
    let text = Bytes::copy_from_slice(&text[..length]);
    log.advance(&text);
    round.add(Part { sender, position, time: arrival_of_file(log.known.holder.modified, now), text });
    Ok(true)
}

/// Another file has taken its name, or it has been deleted.
fn is_superseded(log: &Progress) -> bool {
    Found::at(log.known.name.clone().into())
        .map_or_else(|| !log.known.holder.path.exists(), |live| live.id != log.known.holder.id)
}
