//! Finds envelopes in data, and opens them.

use bytes::Bytes;

use crate::part::Heading;
use crate::{HEADER_BYTES, MAGIC, MAX_RECORD_BYTES, MAX_UNPACKED_BYTES, Part, VERSION};

/// Why an envelope cannot be opened.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damaged {
    /// A newer Silt wrote it, in this version of the format.
    #[error("the envelope is of version {0}, from a newer Silt")]
    Version(u8),
    /// Its bytes are wrong or incomplete.
    #[error("the envelope is damaged or cut short")]
    Form,
    /// It says that it holds more than any sender packs.
    #[error("the envelope unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20)]
    Size,
}

/// A stretch of data, as [`segments`] divides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment<'a> {
    /// What some other sender put.
    Plain(&'a [u8]),
    /// An envelope of its full length, which may yet turn out to be damaged.
    Envelope(&'a [u8]),
    /// An envelope whose end is beyond the data.
    Unfinished(&'a [u8]),
}

/// Tells apart records that Firehose has joined byte for byte.
pub fn segments(mut data: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    std::iter::from_fn(move || {
        let start = memchr::memmem::find(data, MAGIC).unwrap_or(data.len());
        if start > 0 || data.is_empty() {
            return data.split_off(..start).filter(|text| !text.is_empty()).map(Segment::Plain);
        }
        let stated = data.get(MAGIC.len() + 1..).and_then(<[u8]>::first_chunk);
        let length = stated.map_or(0, |length| u32::from_le_bytes(*length) as usize);
        // A wrong length must not swallow all that follows.
        let whole = data.split_off(..HEADER_BYTES + length.min(4 * MAX_RECORD_BYTES));
        match whole {
            Some(envelope) => Some(Segment::Envelope(envelope)),
            None => Some(Segment::Unfinished(std::mem::take(&mut data))),
        }
    })
}

/// How much an envelope says that it holds.
pub fn unpacked_size(envelope: &[u8]) -> Option<usize> {
    zstd::zstd_safe::get_frame_content_size(envelope.get(HEADER_BYTES..)?).ok()??.try_into().ok()
}

/// The parts in one envelope. Its checksum is verified.
pub fn unpack(envelope: &[u8]) -> Result<Vec<Part>, Damaged> {
    if let Some(version) = envelope.get(MAGIC.len()).filter(|version| **version > VERSION) {
        return Err(Damaged::Version(*version));
    }
    let size = unpacked_size(envelope).ok_or(Damaged::Form)?;
    if size > MAX_UNPACKED_BYTES {
        return Err(Damaged::Size);
    }
    let body = zstd::bulk::decompress(&envelope[HEADER_BYTES..], size).map_err(|_| Damaged::Form)?;
    let mut body = Bytes::from(body);
    let mut parts = Vec::new();
    while !body.is_empty() {
        let line = body.split_to(memchr::memchr(b'\n', &body).ok_or(Damaged::Form)? + 1);
        let heading: Option<Heading<Part>> = serde_json::from_slice(&line).ok();
        let Heading { part, bytes } =
            heading.filter(|found| found.bytes <= body.len()).ok_or(Damaged::Form)?;
        parts.push(Part { text: body.split_to(bytes), ..part });
    }
    Ok(parts)
}
