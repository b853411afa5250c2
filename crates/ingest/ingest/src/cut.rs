//! Where text can be cut without dividing an event or an envelope.

use silt_envelope::{Segment, segments};
use silt_transform::Transformer;

use crate::deliver::OBJECT_BYTES;

/// A part holds about this much, so that a record can be filled evenly and its rows stay few.
pub const PART_BYTES: usize = 256 << 10;
/// A part of very short lines ends after about this many.
const PART_LINES: usize = 4096;

/// The length of a part at the front of `text` that ends between events. The last event never counts as
/// ended, because more of it may follow.
pub fn part_length(transformer: &Transformer, text: &[u8]) -> Option<usize> {
    let near = &text[..text.len().min(PART_BYTES)];
    let mut window = memchr::memchr_iter(b'\n', near).nth(PART_LINES).map_or(near.len(), |end| end + 1);
    loop {
        let cut = transformer.safe_cut(&text[..window]).filter(|length| *length > 0);
        if cut.is_some() || window == text.len() {
            return cut;
        }
        window = text.len().min(window * 2);
    }
}

/// A length that ends after an envelope or before an unfinished one, or nothing if `text` has no envelopes.
/// It is 0 if more must be read first. `is_end` says that there is no more to read.
pub(crate) fn cut_between_records(text: &[u8], is_end: bool) -> Option<usize> {
    let mut at = 0;
    let mut cut = None;
    let mut unpacked = 0;
    for segment in segments(text) {
        match segment {
            Segment::Plain(plain) => at += plain.len(),
            Segment::Unfinished(_) => return Some(if is_end { text.len() } else { at }),
            Segment::Envelope(envelope) => {
                at += envelope.len();
                cut = Some(at);
                unpacked += silt_envelope::unpacked_size(envelope).unwrap_or_default().min(OBJECT_BYTES);
                if unpacked >= OBJECT_BYTES {
                    break;
                }
            }
        }
    }
    cut
}
