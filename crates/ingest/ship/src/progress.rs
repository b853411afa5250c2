//! How far a log has been read.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use silt_logfile::{Candidate, Fate, FileId, Fingerprint, KnownLog};

use crate::label;

/// A log: the text that one file held, wherever rotation has taken it since.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub origin: String,
    pub fields: Vec<(String, String)>,
    #[serde(flatten)]
    pub known: KnownLog,
    /// The fingerprint of the text that has been read. Its length is where reading goes on.
    #[serde(flatten)]
    pub read: Fingerprint,
    /// The fingerprint of the beginning of its text, until that much has been read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    head: Option<Fingerprint>,
    pub next_line: i64,
    /// How much of it the lake was last told has been sent.
    #[serde(default)]
    pub shared_length: u64,
    /// It was followed out of its own folder on text that can repeat, so the files around it may be a stranger's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_among_strangers: bool,
    /// All of the holder, as last seen, has been read.
    pub is_drained: bool,
    /// Since when no file has held it.
    pub lost_at: Option<Timestamp>,
}

impl Progress {
    pub(crate) fn new(origin: String, name: String, file: &Candidate) -> Self {
        Self {
            origin,
            fields: label::fields_of(&name),
            known: KnownLog::new(name, file),
            read: Fingerprint::default(),
            head: Some(Fingerprint::of(&file.head)),
            next_line: 1,
            shared_length: 0,
            is_among_strangers: false,
            is_drained: false,
            lost_at: None,
        }
    }

    /// The fingerprint of all the text that it is known to have.
    pub(crate) fn fingerprint(&self) -> &Fingerprint {
        self.head.as_ref().unwrap_or(&self.read)
    }

    pub(crate) fn advance(&mut self, text: &[u8]) {
        self.read.extend(text);
        if self.head.as_ref().is_some_and(|head| head.length <= self.read.length) {
            self.head = None;
        }
        self.next_line += silt_envelope::count_lines(text) as i64;
    }

    /// Goes back to the end of a copy that was made before the last lines were written.
    pub(crate) fn rewind(&mut self, length: u64) {
        self.read.truncate(length);
        if let Some(head) = &mut self.head {
            head.truncate(length);
        }
    }

    /// Notes that it goes on in the file at `path`, which was recognised by its text.
    pub(crate) fn note_successor(&mut self, path: &Path, has_distinctive_times: bool) {
        let is_at_home = Path::new(&self.known.name).parent().is_some_and(|folder| path.starts_with(folder));
        self.is_among_strangers |= !has_distinctive_times && !is_at_home;
    }

    /// Whatever is written to its file next is new, even if it is the same text again.
    pub(crate) fn note_truncation(&mut self) {
        self.known.holder.id = FileId::default();
    }

    /// What became of the file of a log that now has none.
    pub(crate) fn fate_of_its_file(&self) -> Fate {
        match self.lost_at {
            _ if self.known.holder.id == FileId::default() => Fate::Truncated,
            Some(_) => Fate::LongGone,
            None => Fate::Gone,
        }
    }
}
