//! Whether a file holds a log that is already known.
//!
//! First the text must agree. If it has distinctive times, that settles it. Other text can
//! repeat, as a nightly job's does, so then the files' names and times must also fit a rotation.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::io;
use std::path::Path;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use silt_transform::Transformer;

use crate::names::{extends, extends_anywhere, pattern_of};
use crate::{Content, Fingerprint, Found, Likeness};

/// How much of a file's beginning is looked at.
pub const HEAD_BYTES: usize = 64 << 10;
/// Tools that keep a file's time may round it by this much.
const SAME_TIME: SignedDuration = SignedDuration::from_secs(2);
/// How long a rotation may take from its copy to its truncation.
const COPYING_TIME: SignedDuration = SignedDuration::from_mins(1);
/// A network file system can move a file's time by a minute or so after the last write.
const NEXT_RUN_AFTER: SignedDuration = SignedDuration::from_mins(2);
/// This much equal text is more than a header or a banner.
const LONG_TEXT_BYTES: u64 = 1024;
/// How many copies of one log are remembered.
const MAX_COPIES: usize = 8;

/// Where a log was last seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownLog {
    /// The path that it was written to, as far as is known.
    pub name: String,
    /// The file that holds it, as last seen.
    pub holder: Found,
    /// Whether the holder is an archive.
    #[serde(default)]
    pub is_compressed: bool,
    /// Other files that were found to hold it, or a part of it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<Found>,
}

/// What has become of the file that held a log.
#[derive(Clone, Debug)]
pub enum Fate {
    /// It is still there, as this file.
    Present(Found),
    /// It is there, and has other text now.
    Truncated,
    /// It was there at the last look.
    Gone,
    /// It was not even there at the last look, or is on another machine.
    LongGone,
}

/// A file that holds a known log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    /// The log goes on in it: the earlier holder has gone, or has less.
    Successor,
    /// The same, but it was copied before the last lines that were read.
    ShorterSuccessor,
    /// It has nothing that the log's holder does not have, or is an archive that is still being written.
    Copy,
}

/// An open file, to be compared with known logs.
pub struct Candidate {
    /// The file as it was listed.
    pub found: Found,
    /// The file, open.
    pub content: Content,
    /// The beginning of its text.
    pub head: Vec<u8>,
    /// Saves parsing the head again for each log that it is compared with.
    is_distinctive_by_length: HashMap<usize, bool>,
}

impl Candidate {
    /// Opens `found` and reads its head. Fails with `NotFound` if it has moved since it was listed.
    pub fn open(found: Found) -> io::Result<Self> {
        let mut content = Content::open(&found)?;
        let mut head = Vec::new();
        content.read_at(0, HEAD_BYTES, &mut head)?;
        Ok(Self { found, content, head, is_distinctive_by_length: HashMap::new() })
    }

    /// Whether the times in its first `length` bytes tell its log from every other.
    pub fn has_distinctive_times(&mut self, length: u64, transformer: &Transformer) -> bool {
        let head = &self.head[..self.head.len().min(length as usize)];
        *self
            .is_distinctive_by_length
            .entry(head.len())
            .or_insert_with(|| transformer.has_distinctive_times(head))
    }
}

impl KnownLog {
    /// A log that `file` holds, and that was written to the path `name`.
    pub fn new(name: String, file: &Candidate) -> Self {
        Self {
            name,
            holder: file.found.clone(),
            is_compressed: file.content.is_compressed,
            copies: Vec::new(),
        }
    }

    /// Remembers that `file` holds this log too. Only the latest few copies are kept.
    pub fn add_copy(&mut self, file: &Found) {
        self.copies.retain(|copy| copy.id != file.id);
        self.copies.push(file.clone());
        self.copies.drain(..self.copies.len().saturating_sub(MAX_COPIES));
    }

    /// Whether `file`, which begins with the holder's text, was written clearly later and yet has no more.
    ///
    /// Without distinctive times, that is taken for the next run of a job that prints the same. `touch` looks no
    /// different, but to double a log is better than to lose one.
    pub fn is_written_again(&self, file: &Found) -> bool {
        // An append sets a file's time just before its size, so the file is looked at a second time.
        let has_grown_since =
            || Found::at(file.path.clone()).is_some_and(|now| now.id == file.id && now.size > file.size);
        file.size == self.holder.size
            && file.modified.duration_since(self.holder.modified) > NEXT_RUN_AFTER
            && !has_grown_since()
    }

    /// Whether `file` cannot hold this log, whatever their texts are. That is so if the log's file is as it was,
    /// and neither times nor names could make `file` a copy. It reads nothing, unlike [`Self::recognise`].
    pub fn is_apart_from(&self, file: &mut Candidate, transformer: &Transformer) -> bool {
        let holder = &self.holder;
        !file.has_distinctive_times(HEAD_BYTES as u64, transformer)
            && !self.copies.iter().any(|copy| file.found.is_unchanged(copy))
            && !self.is_related_to(file)
            && !extends(&holder.path, &file.found.path)
            && Found::at(holder.path.clone()).is_some_and(|found| found.is_unchanged(holder))
    }

    /// Whether `file` may be another program's, even if it has this log's text. Equal text without distinctive
    /// times proves little in another folder, where the same job may run for someone else.
    pub fn may_be_a_strangers(&self, file: &Found) -> bool {
        let name = Path::new(&self.name);
        if file.path.parent() == self.holder.path.parent() {
            return false;
        }
        // A copy may keep its original's time, so its creation counts as a change too.
        let changed = file.id.born.map_or(file.modified, |born| born.max(file.modified));
        let has_fitting_name =
            extends_anywhere(&file.path, name) || extends_anywhere(&file.path, &self.holder.path);
        let namesake = file.path.with_file_name(name.file_name().unwrap_or_default());
        let has_other_original = namesake != name && namesake != file.path && namesake.is_file();
        changed < self.holder.modified || !has_fitting_name || has_other_original
    }

    /// Whether `file` holds this log, whose text began as `fingerprint` says and whose file has met `fate`.
    /// The caller has already ruled out that `file` is the log's own file, still holding it.
    pub fn recognise(
        &self,
        fingerprint: &Fingerprint,
        fate: &Fate,
        file: &mut Candidate,
        transformer: &Transformer,
    ) -> io::Result<Option<Match>> {
        let likeness = fingerprint.compare(&mut file.content)?;
        let shared_bytes = match likeness {
            Likeness::Continues if fingerprint.length > 0 => fingerprint.length,
            Likeness::Shorter(agreed) => agreed,
            _ => return Ok(None),
        };
        let is_certain = self.copies.iter().any(|copy| file.found.is_unchanged(copy))
            || file.has_distinctive_times(shared_bytes, transformer);

        let Fate::Present(holder) = fate else {
            return Ok(self.match_without_holder(file, fate, likeness, shared_bytes, is_certain));
        };
        // The holder can be rotated at any moment, even since it was listed.
        let mut original = match Content::open(holder) {
            Ok(original) => original,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(self.match_without_holder(file, &Fate::Gone, likeness, shared_bytes, is_certain));
            }
            Err(error) => return Err(error),
        };
        let length = file.content.compare_with(&mut original)?;
        // Checked after the comparison, which a truncation in the middle of it would have spoiled.
        if !fingerprint.is_in(&mut original) {
            return Ok(self.match_without_holder(file, &Fate::Truncated, likeness, shared_bytes, is_certain));
        }
        let Some(length) = length else { return Ok(None) };
        if !is_certain && !self.is_copy_beside(holder, file, length) {
            return Ok(None);
        }
        Ok(Some(if length.is_gt() { Match::Successor } else { Match::Copy }))
    }

    /// Decides for a log that has left its file, so that only its fingerprint could be compared with `file`.
    /// `is_certain` says that the text settles it, whatever the names and times are.
    fn match_without_holder(
        &self,
        file: &Candidate,
        fate: &Fate,
        likeness: Likeness,
        shared_bytes: u64,
        is_certain: bool,
    ) -> Option<Match> {
        match likeness {
            Likeness::Continues => {
                (is_certain || self.moved_to(file, fate, shared_bytes)).then_some(Match::Successor)
            }
            _ if file.content.damage.is_some() => {
                (is_certain || self.is_related_to(file)).then_some(Match::Copy)
            }
            Likeness::Shorter(0) => None,
            _ => (is_certain || self.was_copied_early_to(file)).then_some(Match::ShorterSuccessor),
        }
    }

    /// Whether one of two files that both exist is a copy of the other. `length` is that of `file` against `holder`'s.
    fn is_copy_beside(&self, holder: &Found, file: &Candidate, length: Ordering) -> bool {
        let is_its_archive =
            self.is_newly_compressed_in(file) && pattern_of(&file.found.path) == pattern_of(&holder.path);
        if extends(&file.found.path, &holder.path) || is_its_archive {
            return times_fit_a_copy(holder, &file.found, length.is_ge());
        }
        // A new file under the name that the log was rotated away from is the next log.
        let is_archived_as_holder = self.is_compressed && holder.path.with_extension("") == file.found.path;
        let took_its_name = file.found.path == Path::new(&self.name) && !is_archived_as_holder;
        !took_its_name
            && extends(&holder.path, &file.found.path)
            && times_fit_a_copy(&file.found, holder, length.is_le())
    }

    /// Whether a log that has left its file is now in `file`, which has all its text.
    fn moved_to(&self, file: &Candidate, fate: &Fate, shared_bytes: u64) -> bool {
        let found = &file.found;
        if found.path == self.holder.path {
            // Editors and rsync replace a file. After a gap, it is the same only if its disk was merely away.
            let has_same_birth = found.id.born.is_some() && found.id.born == self.holder.id.born;
            let is_replacement =
                matches!(fate, Fate::Gone) || (matches!(fate, Fate::LongGone) && has_same_birth);
            return is_replacement && !self.is_written_again(found);
        }
        let newer_by = found.modified.duration_since(self.holder.modified);
        if newer_by < -SAME_TIME {
            return false;
        }
        let is_long = shared_bytes >= LONG_TEXT_BYTES;
        let is_renumbered = pattern_of(&found.path) == pattern_of(&self.holder.path);
        let has_fitting_time = newer_by <= SAME_TIME || self.is_newly_compressed_in(file);
        extends_anywhere(&found.path, &self.holder.path)
            || (has_fitting_time && (is_renumbered || is_long))
            || (matches!(fate, Fate::Truncated) && is_long)
    }

    /// Whether `file`, which lacks the log's last lines, is the copy that was made before they were written.
    fn was_copied_early_to(&self, file: &Candidate) -> bool {
        self.is_related_to(file)
            && times_fit_a_copy(&self.holder, &file.found, false)
            && file.found.modified.duration_since(self.holder.modified) <= COPYING_TIME
    }

    /// Whether the name of `file` is one that rotation could have made of the holder's.
    fn is_related_to(&self, file: &Candidate) -> bool {
        let path = &file.found.path;
        extends_anywhere(path, &self.holder.path)
            || (self.is_newly_compressed_in(file) && pattern_of(path) == pattern_of(&self.holder.path))
    }

    fn is_newly_compressed_in(&self, file: &Candidate) -> bool {
        file.content.is_compressed && !self.is_compressed
    }
}

/// A copy is not older than its original's creation, nor than the last of the text that it has.
fn times_fit_a_copy(original: &Found, copy: &Found, has_all_its_text: bool) -> bool {
    let predates_it = original.born().is_some_and(|born| copy.modified < born);
    let predates_its_text = has_all_its_text && original.modified.duration_since(copy.modified) > SAME_TIME;
    !predates_it && !predates_its_text
}
