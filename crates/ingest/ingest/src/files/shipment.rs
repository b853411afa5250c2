//! What `silt ship --lake` notes in a log's ledger, so that it and `silt ingest` store each line once between them.
//!
//! The shipper notes how far it has come, and `silt ingest` leaves that much out. The note is a few minutes old,
//! so both may store the lines after it. `silt ingest` gives those the shipper's origin and fields, which makes
//! the rows equal, and a seal drops the second.

use std::io;

use serde::{Deserialize, Serialize};
use silt_envelope::Sender;
use silt_logfile::{Content, Fingerprint, Found};

const READ_BYTES: usize = 1 << 20;

/// A shipper's note on one log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Shipment {
    /// The shipper's origin for the log.
    pub origin: String,
    /// What the shipper says about each row, unless that may not be kept.
    pub sender: Option<Sender>,
    /// The text that it has stored.
    pub sent: Prefix,
    /// The ledger has had a note under another origin. A shipper knows when a file is written again with the
    /// same text, so the ledger's pieces may be of that earlier log.
    pub follows_other_log: bool,
}

/// The beginning of a file's text. Its checksum can be extended without reading that beginning again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Prefix {
    pub length: u64,
    crc: u32,
}

impl Prefix {
    /// The prefix of `file` that `sent` stands for, given this earlier one. This blocks.
    pub(super) fn extended_to(self, sent: &Fingerprint, file: &Found) -> io::Result<Self> {
        let mut content = Content::open(file)?;
        let start = if self.length <= sent.length { self } else { Self::default() };
        let prefix = start.read_up_to(sent.length, &mut content)?;
        // Checked after reading, or the text of a file that was truncated meanwhile could be noted as sent.
        Ok(if prefix.length == sent.length && sent.is_in(&mut content) { prefix } else { self })
    }

    /// Whether `file` begins with this text, and has no line that goes on across its end. This blocks.
    pub(super) fn is_in(self, file: &Found) -> io::Result<bool> {
        let mut content = Content::open(file)?;
        if self.length == 0 || Self::default().read_up_to(self.length, &mut content)? != self {
            return Ok(false);
        }
        let mut around_end = Vec::new();
        content.read_at(self.length - 1, 2, &mut around_end)?;
        Ok(matches!(around_end[..], [_] | [b'\n', _] | [_, b'\n' | b'\r']))
    }

    /// This prefix with more of `content` added, until it has `length` bytes or the file ends.
    fn read_up_to(mut self, length: u64, content: &mut Content) -> io::Result<Self> {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc);
        let mut text = Vec::new();
        while self.length < length {
            text.clear();
            content.read_at(
                self.length,
                (length - self.length).min(READ_BYTES as u64) as usize,
                &mut text,
            )?;
            if text.is_empty() {
                break;
            }
            hasher.update(&text);
            self.length += text.len() as u64;
        }
        Ok(Self { crc: hasher.finalize(), ..self })
    }
}
