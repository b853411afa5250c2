//! A second chance for records that Firehose could not process, and for what is in quarantine.
//!
//! These records may be why a process died, so each attempt at an error object is noted in the lake first.
//! One that keeps ending its process goes to quarantine, and holds up nothing.

use std::io::Read;
use std::sync::Arc;

use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use silt_lake::quarantine::{self, Item, Kind, Note};
use silt_lake::{Clock, SourceLake, has_waited};
use silt_logfile::decompress;
use silt_store::{Entry, PutMode, off_thread};
use silt_transform::{Output, Place, Seq, Transformer};
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

use crate::deliver::{FailedRecord, OBJECT_BYTES, deliver, transform_record};
use crate::{IngestError, Result, Tally, Transformers};

/// Firehose's buffer holds at most 128 MiB, which base64 makes a third larger.
const MAX_UNPACKED_BYTES: u64 = 512 << 20;
const MAX_ATTEMPTS: usize = 3;
/// Attempts that left no word may be rivals still at work, so they count only once they go back this far.
const MIN_TIME_FAILING: SignedDuration = SignedDuration::from_mins(15);
/// Stopping a program takes seconds, so after this many the progress so far is saved.
const MAX_STOPPED_PER_STEP: u64 = 4;

/// What became of a source's error objects.
#[derive(Debug, Default)]
pub struct Replayed {
    pub tally: Tally,
    /// Why some were left for the next run.
    pub failures: Vec<IngestError>,
}

/// How far the replay of one error object has come.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    /// The records before this one are in `raw/` or in quarantine.
    next_record: usize,
    /// When each attempt at the rest began that never came to an end.
    attempts: Vec<Timestamp>,
}

/// Moves the records of Firehose's error objects into `raw/`, for as long as `has_time` says.
/// An object is deleted once its records are there or in quarantine.
pub async fn replay_errors(
    lake: &SourceLake,
    transformers: &Transformers,
    clock: &Clock,
    has_time: impl Fn() -> bool,
) -> Replayed {
    let mut replayed = Replayed::default();
    let start = async {
        let objects = lake.store.list(&lake.errors_folder()).await?;
        let transformer =
            (!objects.is_empty()).then(|| configured_transformer(lake, transformers)).transpose()?;
        Result::Ok(transformer.map(|transformer| (objects, transformer)))
    };
    let (objects, transformer) = match start.await {
        Ok(Some(work)) => work,
        Ok(None) => return replayed,
        Err(error) => return Replayed { failures: vec![error], ..replayed },
    };
    for object in objects.iter().take_while(|_| has_time()) {
        let replay = ErrorObject { lake, transformer: &transformer, clock, object };
        if let Err(error) = replay.run(&has_time, &mut replayed.tally).await {
            replayed.failures.push(error);
        }
    }
    replayed
}

/// These records have not been through the source's program, which may be what redacts them.
fn configured_transformer(lake: &SourceLake, transformers: &Transformers) -> Result<Arc<Transformer>> {
    if !transformers.config.sources.contains_key(&lake.source) {
        return Err(IngestError::NeedsConfig(lake.source.clone()));
    }
    transformers.of(&lake.source)
}

struct ErrorObject<'a> {
    lake: &'a SourceLake,
    transformer: &'a Arc<Transformer>,
    clock: &'a Clock,
    object: &'a Entry,
}

impl ErrorObject<'_> {
    fn progress_key(&self) -> String {
        self.lake.replay_key(&format!("{:032x}", xxh3_128(self.object.key.as_bytes())))
    }

    async fn save(&self, progress: &Progress) -> Result<()> {
        self.lake.write(&self.progress_key(), progress, PutMode::Overwrite).await?;
        Ok(())
    }

    async fn run(&self, has_time: impl Fn() -> bool, tally: &mut Tally) -> Result<()> {
        let stored = self.lake.read_or(&self.progress_key(), Progress::default()).await?;
        let mut progress = stored.map(|(progress, _)| progress).unwrap_or_default();
        let now = (self.clock)();
        let is_hopeless = progress.attempts.len() >= MAX_ATTEMPTS
            && progress.attempts.iter().any(|at| has_waited(*at, MIN_TIME_FAILING, now));
        let is_finished = if is_hopeless {
            self.set_aside("the compactor died each time that it replayed this".into(), tally).await?;
            true
        } else {
            progress.attempts.push(now);
            self.save(&progress).await?;
            let outcome = self.attempt(&mut progress, has_time, tally).await;
            if !matches!(outcome, Ok(true)) {
                // The process has lived, so the attempt does not count.
                progress.attempts.pop();
                _ = self.save(&progress).await;
            }
            outcome?
        };
        if is_finished {
            self.lake.store.delete(std::slice::from_ref(&self.object.key)).await?;
            self.lake.store.delete(&[self.progress_key()]).await?;
        }
        Ok(())
    }

    /// Returns false if time ran out first.
    async fn attempt(
        &self,
        progress: &mut Progress,
        has_time: impl Fn() -> bool,
        tally: &mut Tally,
    ) -> Result<bool> {
        let key = &self.object.key;
        let Some(object) = self.lake.store.get_if_present(key).await? else { return Ok(true) };
        let records = match Records::read(key, self.object.modified, object.bytes).await {
            Ok(records) => records,
            Err(why) => {
                self.set_aside(format!("it is not a Firehose error object: {why}"), tally).await?;
                return Ok(true);
            }
        };
        while progress.next_record < records.all.len() {
            if !has_time() {
                return Ok(false);
            }
            progress.next_record =
                records.replay_step(self.lake, self.transformer, progress.next_record, tally).await?;
            if progress.next_record < records.all.len() {
                progress.attempts = vec![(self.clock)()];
                self.save(progress).await?;
            }
        }
        Ok(true)
    }

    async fn set_aside(&self, reason: String, tally: &mut Tally) -> Result<()> {
        let note = Note { kind: Kind::Records, reason, from: self.object.key.clone(), count: 1 };
        quarantine::add_copy(self.lake, &note).await?;
        tally.quarantined += 1;
        Ok(())
    }
}

/// Sends `item` through again and takes it out of quarantine. What fails again comes back as a new item.
/// Whole copies of cut events, and what a forward target refused, already have their rows and are left alone.
pub async fn retry_quarantined(lake: &SourceLake, transformers: &Transformers, item: &Item) -> Result<Tally> {
    let key = quarantine::data_key(lake, &item.id);
    let mut tally = Tally::default();
    match item.note.kind {
        Kind::Oversize | Kind::Refused => return Ok(tally),
        Kind::Rows => lake.store.copy(&key, &lake.raw_key(item.at, &format!("retry-{}", item.id))).await?,
        Kind::Records => {
            // A whole error object keeps its name, so that what was replayed before it was set aside is not doubled.
            let name = if item.note.from.starts_with(&lake.errors_folder()) { &item.note.from } else { &key };
            let records = Records::read(name, item.at, lake.store.get(&key).await?.bytes).await;
            let records =
                records.map_err(|cause| IngestError::Unreadable { input: lake.store.url(&key), cause })?;
            let transformer = configured_transformer(lake, transformers)?;
            let mut next = 0;
            while next < records.all.len() {
                next = records.replay_step(lake, &transformer, next, &mut tally).await?;
            }
        }
    }
    quarantine::remove(lake, &item.id).await?;
    Ok(tally)
}

/// The records of an object in Firehose's error form.
struct Records {
    /// Follows from the object's name, and gives the origins and keys of its rows.
    id: u128,
    written_at: Timestamp,
    /// Each with its data decoded. Data that is not base64 is kept as the text that it is.
    all: Vec<(FailedRecord, Vec<u8>)>,
}

impl Records {
    async fn read(
        name: &str,
        written_at: Timestamp,
        object: Bytes,
    ) -> std::result::Result<Arc<Self>, String> {
        let all = off_thread(move || decode(object)).await?;
        Ok(Arc::new(Self { id: xxh3_128(name.as_bytes()), written_at, all }))
    }

    fn arrival_of(&self, index: usize) -> Timestamp {
        self.all[index].0.arrival_timestamp.map_or(self.written_at, |arrival| arrival.0)
    }

    /// Stores an object's worth of rows, from the record `first` on. Returns the record to go on with.
    async fn replay_step(
        self: &Arc<Self>,
        lake: &SourceLake,
        transformer: &Arc<Transformer>,
        first: usize,
        tally: &mut Tally,
    ) -> Result<usize> {
        let records = self.clone();
        let transformer = transformer.clone();
        let (output, end) = off_thread(move || records.transform(&transformer, first)).await;
        // Both ends are in the name, as a new config can move the cuts between two attempts.
        let name = format!("replay-{:032x}-{first}-{end}", self.id);
        *tally += deliver(lake, self.arrival_of(first), &name, output).await?;
        Ok(end)
    }

    fn transform(&self, transformer: &Transformer, first: usize) -> (Output, usize) {
        let mut output = Output::compressing();
        let mut next = first;
        while output.json_bytes() < OBJECT_BYTES
            && output.counts.stopped < MAX_STOPPED_PER_STEP
            && let Some((record, data)) = self.all.get(next)
        {
            let by_position = || format!("{:016x}", xxh3_64_with_seed(&self.id.to_le_bytes(), next as u64));
            let origin = record.origin.clone().unwrap_or_else(by_position);
            let seq = record.seq.map_or(Seq::Lines(1), Seq::Fixed);
            let place = Place { now: self.written_at, ..Place::new(self.arrival_of(next), &origin, seq) };
            transform_record(transformer, data, &place, &mut output);
            next += 1;
        }
        (output, next)
    }
}

fn decode(object: Bytes) -> std::result::Result<Vec<(FailedRecord, Vec<u8>)>, String> {
    let text = decompress(Box::new(std::io::Cursor::new(object))).map_err(|error| error.to_string())?;
    let mut text = std::io::BufReader::new(text.take(MAX_UNPACKED_BYTES));
    let records =
        serde_json::Deserializer::from_reader(&mut text).into_iter::<FailedRecord>().map(|record| {
            // serde's own message could quote the log.
            let mut record =
                record.map_err(|error| format!("line {} is not a failed record", error.line()))?;
            let text = std::mem::take(&mut record.raw_data);
            Ok((record, base64_simd::STANDARD.decode_to_vec(&text).unwrap_or_else(|_| text.into())))
        });
    let records = records.collect();
    if text.get_ref().limit() == 0 {
        return Err(format!("it unpacks to over {} MiB", MAX_UNPACKED_BYTES >> 20));
    }
    records
}
