use bytes::Bytes;

use crate::part::Heading;
use crate::{MAGIC, MAX_UNPACKED_BYTES, Part, VERSION};

/// Firehose's limit.
pub const MAX_RECORD_BYTES: usize = 1_024_000;
/// Firehose's steps of 5 KB are a few per cent of such a record, and its rows fit in the transformer's reply.
const RECORD_WEIGHT: usize = 3 << 20;
/// Firehose bills by the byte. Above this level, the CPU costs more than the bytes saved.
const LEVEL: i32 = 8;
/// If a part with so little text does not fit, its text is not the cause.
const SMALLEST_HALVED_BYTES: usize = 64 << 10;

/// Envelopes that hold `parts`, in order. A part is divided only if it does not fit in a record by itself.
pub fn pack(parts: &[Part]) -> Vec<Bytes> {
    let (mut records, mut first, mut weight) = (Vec::new(), 0, 0);
    for (index, part) in parts.iter().enumerate() {
        let added = part.weight();
        if weight + added > RECORD_WEIGHT {
            pack_into(&parts[first..index], &mut records);
            (first, weight) = (index, 0);
        }
        weight += added;
    }
    pack_into(&parts[first..], &mut records);
    records
}

fn pack_into(parts: &[Part], records: &mut Vec<Bytes>) {
    if parts.is_empty() {
        return;
    }
    let is_short = parts.iter().map(|part| part.text.len()).sum::<usize>() <= MAX_UNPACKED_BYTES / 2;
    match (is_short.then(|| seal(parts)).filter(|record| record.len() <= MAX_RECORD_BYTES), parts) {
        (Some(record), _) => records.push(record),
        (None, [part]) if part.text.len() < SMALLEST_HALVED_BYTES => records.push(seal(parts)),
        (None, [part]) => part.halves().into_iter().for_each(|half| pack_into(&[half], records)),
        (None, _) => parts.chunks(parts.len().div_ceil(2)).for_each(|half| pack_into(half, records)),
    }
}

fn seal(parts: &[Part]) -> Bytes {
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
