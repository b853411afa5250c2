//! A checksum of all of a file's beginning, for where the samples of a fingerprint are not proof enough.

use std::io;

use serde::{Deserialize, Serialize};
use silt_logfile::{Content, Fingerprint, Found};

const READ_BYTES: usize = 1 << 20;

/// The beginning of a file's text. Its checksum can be extended without reading that beginning again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Prefix {
    pub length: u64,
    crc: u32,
}

impl Prefix {
    pub(super) fn of(text: &[u8]) -> Self {
        Self { length: text.len() as u64, crc: crc32fast::hash(text) }
    }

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
    pub(super) fn read_up_to(mut self, length: u64, content: &mut Content) -> io::Result<Self> {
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
