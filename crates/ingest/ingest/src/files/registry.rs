//! The logs that have been ingested from files, found by how their text begins.
//!
//! A log is entered in the bucket of its first line. Where that is full, as it is for a CSV header, the log
//! goes to the bucket of its first two lines, and so on. So a lookup reads little however many logs there are.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use silt_lake::SourceLake;
use silt_logfile::{Candidate, Content, Fate, Fingerprint, Found, KnownLog, Likeness, Match, Neighbours};
use silt_store::{PutMode, off_thread};
use silt_transform::Transformer;
use tokio::sync::OnceCell;
use xxhash_rust::xxh3::xxh3_64;

use super::ledger::LedgerName;
use super::legacy;
use super::pieces::origin_of;
use crate::{IngestError, Result};

const LOGS_PER_BUCKET: usize = 16;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    ledger: LedgerName,
    host: String,
    #[serde(flatten)]
    known: KnownLog,
    /// Of the beginning of its text. The ledger checks the rest.
    head: Fingerprint,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Logs {
    logs: Vec<Entry>,
}

struct Bucket {
    key: String,
    content: Logs,
    mode: PutMode,
}

/// The log that an input holds.
pub(super) struct Identified {
    pub ledger: LedgerName,
    /// If the input ends inside a piece that the ledger has, it is a shorter copy and not other text.
    pub may_be_shorter: bool,
}

pub(super) struct Registry {
    lake: SourceLake,
    judge: Arc<Judge>,
    legacy_origins: OnceCell<Arc<HashSet<String>>>,
    /// Files of this process that keep meeting in one bucket take turns.
    turn: tokio::sync::Mutex<()>,
}

/// The part of a lookup that reads files, and so blocks.
struct Judge {
    host: String,
    transformer: Arc<Transformer>,
    neighbours: Mutex<Neighbours>,
}

/// A file being looked up.
struct Lookup {
    file: Candidate,
    head: Fingerprint,
    first_line: Vec<u8>,
}

/// An entry that a file matches, by the places of its bucket and of itself.
struct Hit {
    bucket: usize,
    entry: usize,
    kind: HitKind,
}

/// The better kind of hit comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum HitKind {
    OwnFile,
    Successor,
    Copy,
}

impl Registry {
    pub(super) fn new(lake: SourceLake, transformer: Arc<Transformer>) -> Self {
        let host = gethostname::gethostname().display().to_string();
        let judge = Arc::new(Judge { host, transformer, neighbours: Mutex::default() });
        Self { lake, judge, legacy_origins: OnceCell::new(), turn: tokio::sync::Mutex::default() }
    }

    /// Finds the log that `file` holds, or enters a new one.
    pub(super) async fn identify(&self, file: Found, first_line: Vec<u8>) -> Result<Identified> {
        let mut _turn = None;
        loop {
            match self.try_to_identify(&file, &first_line).await {
                Err(IngestError::Lake(error)) if error.is_conflict() => {}
                settled => return settled,
            }
            if _turn.is_none() {
                _turn = Some(self.turn.lock().await);
            }
        }
    }

    async fn try_to_identify(&self, found: &Found, first_line: &[u8]) -> Result<Identified> {
        let unreadable = |error: io::Error| IngestError::Unreadable {
            input: found.path.display().to_string(),
            cause: error.to_string(),
        };
        let to_open = found.clone();
        let file = off_thread(move || Candidate::open(to_open)).await.map_err(unreadable)?;
        let mut lookup = Lookup { head: Fingerprint::of(&file.head), file, first_line: first_line.to_vec() };
        let mut buckets = self.buckets_for(&lookup).await?;
        let legacy_origins =
            self.legacy_origins.get_or_try_init(async || legacy::origins(&self.lake).await.map(Arc::new));
        let legacy_origins = legacy_origins.await?.clone();

        let judge = self.judge.clone();
        let decide = move || {
            let (identified, changed) = match judge.best_hit(&mut lookup, &buckets)? {
                Some(hit) => judge.update(&lookup, &hit, &mut buckets),
                None => judge.enter(&mut lookup, &legacy_origins, &mut buckets),
            };
            io::Result::Ok((identified, changed.map(|index| buckets.swap_remove(index))))
        };
        let (identified, changed) = off_thread(decide).await.map_err(unreadable)?;
        if let Some(bucket) = changed {
            self.lake.write(&bucket.key, &bucket.content, bucket.mode).await?;
        }
        Ok(identified)
    }

    /// The buckets that the file's log could be in. A new one belongs in the last.
    async fn buckets_for(&self, lookup: &Lookup) -> Result<Vec<Bucket>> {
        let mut keys = lookup.head.keys();
        if keys.is_empty() {
            keys.push(xxh3_64(&lookup.file.head));
        }
        let mut buckets = Vec::new();
        for key in keys {
            let key = self.lake.state_key(&format!("logs/{key:016x}.json"));
            let (content, mode) = self.lake.read_for_update::<Logs>(&key).await?;
            let has_room = content.logs.len() < LOGS_PER_BUCKET;
            buckets.push(Bucket { key, content, mode });
            if has_room {
                break;
            }
        }
        Ok(buckets)
    }
}

impl Judge {
    fn best_hit(&self, lookup: &mut Lookup, buckets: &[Bucket]) -> io::Result<Option<Hit>> {
        let entries = || {
            let numbered = buckets.iter().enumerate();
            numbered.flat_map(|(bucket, stored)| {
                stored.content.logs.iter().enumerate().map(move |(entry, log)| (bucket, entry, log))
            })
        };
        let file = &mut lookup.file;
        for (bucket, entry, log) in entries() {
            if self.is_own_file(log, &file.found)
                && log.head.compare(&mut file.content)? == Likeness::Continues
            {
                return Ok(Some(Hit { bucket, entry, kind: HitKind::OwnFile }));
            }
        }
        let mut hits = Vec::new();
        for (bucket, entry, log) in entries() {
            let shared_bytes = match log.head.compare(&mut file.content)? {
                Likeness::Continues => log.head.length,
                Likeness::Shorter(agreed) => agreed,
                Likeness::Different => continue,
            };
            let fate = self.fate_of(log, &file.found);
            let kind = match log.known.recognise(&log.head, &fate, file, &self.transformer)? {
                Some(Match::Successor) => HitKind::Successor,
                Some(Match::Copy | Match::ShorterSuccessor) => HitKind::Copy,
                None => continue,
            };
            let time_apart = file.found.modified.duration_since(log.known.holder.modified).abs();
            hits.push(((Reverse(shared_bytes), kind, time_apart), Hit { bucket, entry, kind }));
        }
        Ok(hits.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, hit)| hit))
    }

    fn is_own_file(&self, log: &Entry, file: &Found) -> bool {
        let holder = &log.known.holder;
        // Without a time of birth, an equal inode may just have been used again.
        let is_proven =
            file.id.born.is_some() || file.path == holder.path || file.modified == holder.modified;
        file.id == holder.id && is_proven
    }

    fn fate_of(&self, log: &Entry, file: &Found) -> Fate {
        if self.is_own_file(log, file) {
            return Fate::Truncated;
        }
        if log.host != self.host {
            return Fate::LongGone;
        }
        let mut neighbours = self.neighbours.lock().unwrap_or_else(PoisonError::into_inner);
        let holder = neighbours.find_again(&log.known.holder).filter(|holder| holder.id != file.id);
        holder.map_or(Fate::Gone, Fate::Present)
    }

    /// Notes where the log is now. Returns the place of its bucket too, if that has changed.
    fn update(&self, lookup: &Lookup, hit: &Hit, buckets: &mut [Bucket]) -> (Identified, Option<usize>) {
        let log = &mut buckets[hit.bucket].content.logs[hit.entry];
        let before = log.clone();
        let file = &lookup.file;
        if hit.kind == HitKind::Copy {
            log.known.add_copy(&file.found);
        } else {
            log.known.holder = file.found.clone();
            log.known.is_compressed = file.content.is_compressed;
            log.host.clone_from(&self.host);
            log.head = lookup.head.clone();
        }
        // A file that has shrunk in place has been edited.
        let may_be_shorter = hit.kind != HitKind::OwnFile || file.found.size >= before.known.holder.size;
        (Identified { ledger: log.ledger.clone(), may_be_shorter }, (*log != before).then_some(hit.bucket))
    }

    /// Enters a new log in the last bucket, and returns that bucket's place too.
    fn enter(
        &self,
        lookup: &mut Lookup,
        legacy: &HashSet<String>,
        buckets: &mut [Bucket],
    ) -> (Identified, Option<usize>) {
        let identified = self.in_legacy_ledger(lookup, legacy, buckets).unwrap_or_else(|| {
            let Found { path, id, modified, .. } = &lookup.file.found;
            let origin = origin_of(&format!("{} {path:?} {id:?} {modified}", self.host), &lookup.file.head);
            Identified { ledger: LedgerName { origin, is_by_location: false }, may_be_shorter: false }
        });
        let last = buckets.len() - 1;
        buckets[last].content.logs.push(Entry {
            ledger: identified.ledger.clone(),
            host: self.host.clone(),
            known: KnownLog::new(lookup.file.found.path.to_string_lossy().into_owned(), &lookup.file),
            head: lookup.head.clone(),
        });
        (identified, Some(last))
    }

    fn in_legacy_ledger(
        &self,
        lookup: &mut Lookup,
        legacy: &HashSet<String>,
        buckets: &[Bucket],
    ) -> Option<Identified> {
        let (origin, earlier_path) =
            legacy::find(legacy, &self.host, &lookup.file.found.path, &lookup.first_line)?;
        let ledger = LedgerName { origin, is_by_location: true };
        // Format 1 took files with equal text for one. If another has this text and this ledger, this file is a second.
        let mut entries = buckets.iter().flat_map(|bucket| &bucket.content.logs);
        if entries.any(|log| log.ledger == ledger && log.head == lookup.head) {
            return None;
        }
        let was_rotated = earlier_path != lookup.file.found.path;
        let first_event = self.transformer.last_event(&lookup.first_line, 1);
        let agrees_with_original = |content: &mut Content| {
            let mut original = Content::open(&Found::at(earlier_path)?).ok()?;
            content.compare_with(&mut original).ok()?
        };
        let is_same_log = first_event.is_some_and(|event| event.has_own_time)
            || agrees_with_original(&mut lookup.file.content).is_some();
        Some(Identified { ledger, may_be_shorter: was_rotated && is_same_log })
    }
}
