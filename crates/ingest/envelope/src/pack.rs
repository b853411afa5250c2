//! Puts parts into envelopes that each fit in a Firehose record.

use bytes::Bytes;

use crate::part::Heading;
use crate::{MAGIC, MAX_UNPACKED_BYTES, Part, VERSION};

/// The largest record that Firehose takes.
pub const MAX_RECORD_BYTES: usize = 1_024_000;
/// The [`Part::weight`] that one record is filled to. Firehose bills in steps of 5 KB, which are a few per
/// cent of such a record, and its rows still fit in the transformer's reply.
const RECORD_WEIGHT: usize = 3 << 20;
/// The zstd level. Firehose bills by the byte, but above this level the CPU costs more than the bytes saved.
const LEVEL: i32 = 8;
/// A part with less text is not divided: if it does not fit, its text is not the cause.
const SMALLEST_HALVED_BYTES: usize = 64 << 10;

/// Envelopes that hold `parts`, in order. A part is divided only if it does not fit in a record by itself.
pub fn pack(parts: &[Part]) -> Vec<Bytes> {
    let mut records = Vec::new();
    let mut first = 0;
    let mut weight = 0;
    for (index, part) in parts.iter().enumerate() {
        let added = part.weight();
        if weight + added > RECORD_WEIGHT {
            pack_into(&parts[first..index], &mut records);
            first = index;
            weight = 0;
        }
        weight += added;
    }
    pack_into(&parts[first..], &mut records);
    records
}

/// Adds `parts` to `records` as one envelope, or halves them until each half fits in one.
fn pack_into(parts: &[Part], records: &mut Vec<Bytes>) {
    if parts.is_empty() {
        return;
    }
    let is_short = parts.iter().map(|part| part.text.len()).sum::<usize>() <= MAX_UNPACKED_BYTES / 2;
    if is_short {
        let record = envelope_of(parts);
        if record.len() <= MAX_RECORD_BYTES {
            records.push(record);
            return;
        }
    }
    match parts {
        [part] if part.text.len() < SMALLEST_HALVED_BYTES => records.push(envelope_of(parts)),
        [part] => {
            for half in part.halves() {
                pack_into(&[half], records);
            }
        }
        _ => {
            for half in parts.chunks(parts.len().div_ceil(2)) {
                pack_into(half, records);
            }
        }
    }
}

fn envelope_of(parts: &[Part]) -> Bytes {
    let mut body = Vec::with_capacity(parts.iter().map(|part| part.text.len() + 256).sum());
    for part in parts {
        let heading = Heading { part, bytes: part.text.len() };
        serde_json::to_writer(&mut body, &heading).expect("a Vec takes every write");
        body.push(b'\n');
        body.extend_from_slice(&part.text);
    }
    let compress = |mut compressor: zstd::bulk::Compressor| {
        compressor.include_checksum(true)?;
        compressor.compress(&body)
    };
    let frame = zstd::bulk::Compressor::new(LEVEL).and_then(compress).expect("zstd takes any bytes");
    [MAGIC, &[VERSION][..], &(frame.len() as u32).to_le_bytes(), &frame].concat().into()
}
