//! The rows of what Silt's own senders packed.

use bytes::Bytes;
use jiff::Timestamp;
use silt_envelope::{Part, Position, Segment, Sender, count_lines, pack, segments, unpack};
use silt_lake::SourceLake;
use silt_transform::limits::MAX_ROW_BYTES_PER_RECORD;
use silt_transform::{Output, Place, Rejected, Seq, Transformer};
use xxhash_rust::xxh3::xxh3_128;

use crate::deliver::{OBJECT_BYTES, deliver, transform_record};
use crate::{Result, Tally};

/// A part holds about this much, so that a record can be filled evenly and its rows stay few.
pub const PART_BYTES: usize = 256 << 10;
const PART_LINES: usize = 4096;

/// The length of a part at the front of `text` that ends between events. The last event never counts as ended.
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

/// Does for envelopes what Firehose and the transformer would. Doing it again adds nothing.
pub async fn deliver_envelopes(
    lake: &SourceLake,
    transformer: &Transformer,
    records: &[Bytes],
    arrival: Timestamp,
) -> Result<Tally> {
    let (mut tally, mut output, mut hashes) = (Tally::default(), Output::compressing(), Vec::new());
    for (index, record) in records.iter().enumerate() {
        let hash = xxh3_128(record);
        let origin = format!("{:016x}", hash as u64);
        let place = Place::new(arrival, &origin, Seq::Lines(1));
        transform_record(transformer, record, &place, &mut output);
        hashes.extend(hash.to_le_bytes());
        if output.json_bytes() >= OBJECT_BYTES || index + 1 == records.len() {
            let name = format!("ship-{:032x}", xxh3_128(&std::mem::take(&mut hashes)));
            tally +=
                deliver(lake, arrival, &name, std::mem::replace(&mut output, Output::compressing())).await?;
        }
    }
    Ok(tally)
}

/// Transforms the envelopes in `data`, and the text around them. Returns the `seq` after that text.
pub(crate) fn transform_mixed(
    transformer: &Transformer,
    data: &[u8],
    place: &Place,
    output: &mut Output,
) -> i64 {
    let mut place = *place;
    let (Seq::Lines(mut seq) | Seq::Fixed(mut seq)) = place.seq;
    for segment in segments(data) {
        match segment {
            Segment::Plain(text) => seq = transformer.text(text, &place, output),
            Segment::Envelope(envelope) | Segment::Unfinished(envelope) => match open(envelope) {
                Ok(parts) => {
                    parts.iter().for_each(|part| transform_part(transformer, part, place.now, output))
                }
                Err(reason) => {
                    let (data, arrival, origin) = (envelope.to_vec(), place.arrival, place.origin.to_owned());
                    output.rejected.push(Rejected { reason, data, arrival, origin, seq, has_row: false });
                }
            },
        }
        place.seq = Seq::Lines(seq);
    }
    seq
}

fn open(envelope: &[u8]) -> std::result::Result<Vec<Part>, String> {
    let parts = unpack(envelope).map_err(|damage| damage.to_string())?;
    if parts.iter().map(Part::weight).sum::<usize>() > MAX_ROW_BYTES_PER_RECORD {
        return Err(format!("the envelope's rows take more than {} MiB", MAX_ROW_BYTES_PER_RECORD >> 20));
    }
    Ok(parts)
}

fn transform_part(transformer: &Transformer, part: &Part, now: Timestamp, output: &mut Output) {
    let Sender { origin, host, fields } = &part.sender;
    let at = |seq| Place { arrival: part.time, now, origin, seq, host: host.as_deref(), fields };
    let before = output.mark();
    let rejected_before = output.rejected.len();
    match part.position {
        Position::Offset(offset) => transformer.record(&part.text, &at(Seq::Fixed(offset)), output),
        Position::Line(first) => {
            let place = at(Seq::Lines(first));
            // Events that share a line push the later ones up, into numbers that are the next part's.
            if transformer.text(&part.text, &place, output)
                > first.saturating_add(count_lines(&part.text) as i64)
            {
                output.rewind(before);
                transformer.text(&part.text, &Place { origin: &part.own_origin(), ..place }, output);
            }
        }
    }
    // An event that will be tried again takes along what its sender said about it.
    let says_more = host.is_some() || !fields.is_empty();
    for event in output.rejected[rejected_before..].iter_mut().filter(|event| says_more && !event.has_row) {
        let sender = Sender { origin: event.origin.clone(), ..part.sender.clone() };
        let text = std::mem::take(&mut event.data).into();
        event.data =
            pack(&[Part { sender, position: Position::Offset(event.seq), time: part.time, text }]).concat();
    }
}

/// For text that has envelopes: a length that ends between records, or 0 if more must be read first.
pub(crate) fn cut_between_records(text: &[u8], is_end: bool) -> Option<usize> {
    let (mut at, mut cut, mut unpacked) = (0, None, 0);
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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use serde_json::Value;

    use super::*;

    fn part(line: i64, text: &str) -> Part {
        let fields = vec![("role".into(), "ecs".into())];
        let sender = Sender { origin: "file".into(), host: Some("web1".into()), fields };
        let time = "2026-01-01T00:00:00Z".parse().unwrap();
        Part { sender, position: Position::Line(line), time, text: text.to_owned().into() }
    }

    /// As the transformer would see them, in records that arrive at `second`.
    fn transformed(records: &[Bytes], second: i64) -> Output {
        let (transformer, mut output) = (Transformer::new(&Default::default()).unwrap(), Output::default());
        let (arrival, origin) = (Timestamp::from_second(second).unwrap(), &second.to_string());
        let place = Place::new(arrival, origin, Seq::Lines(1));
        records.iter().for_each(|record| transform_record(&transformer, record, &place, &mut output));
        output
    }

    #[test]
    fn a_resend_gives_the_same_rows_however_it_is_cut() {
        let whole = transformed(&pack(&[part(1, "a\n\nb\n  more\nc\n")]), 1);
        let cut = transformed(&[pack(&[part(1, "a\n\n")]), pack(&[part(3, "b\n  more\nc\n")])].concat(), 2);
        assert_eq!((whole.counts.rows, &whole.json), (3, &cut.json));
        let row: Value = serde_json::Deserializer::from_slice(&cut.json).into_iter().last().unwrap().unwrap();
        assert_eq!(
            (&row["host"], &row["fields"]["role"], &row["seq"]),
            (&"web1".into(), &"ecs".into(), &5.into())
        );
    }

    #[test]
    fn equal_events_on_one_line_do_not_take_the_next_parts_numbers() {
        let event = r#"{"msg":"same"}"#;
        let output = transformed(&pack(&[part(1, &format!("{event}{event}\n")), part(2, event)]), 1);
        assert_eq!(str::from_utf8(&output.json).unwrap().lines().collect::<HashSet<_>>().len(), 3);
    }

    #[test]
    fn a_damaged_envelope_is_quarantined_and_a_refused_event_keeps_its_sender() {
        let record = pack(&[part(7, &format!("{}1{}\n", r#"{"a":"#.repeat(300), "}".repeat(300)))]).remove(0);
        let rejected = transformed(&[record.slice(..30), record.clone()], 1).rejected;
        assert_eq!(rejected[0].data, record[..30]);
        let kept = unpack(&rejected[1].data).unwrap().remove(0);
        assert_eq!((kept.sender, kept.position), (part(7, "").sender, Position::Offset(7)));
    }
}
