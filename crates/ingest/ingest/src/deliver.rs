//! Stores a transformer's output: rows in `raw/`, and the rest in `quarantine/`.

use std::ops::AddAssign;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use silt_gzip::gzip;
use silt_lake::SourceLake;
use silt_lake::quarantine::{self, Kind, Note};
use silt_store::off_thread;
use silt_transform::{Counts, Output, Place, Rejected, Seq, Transformer};

use crate::Result;
use crate::envelopes::transform_mixed;
use crate::firehose::Arrival;

/// Rows are gathered up to about this much for one object.
pub(crate) const OBJECT_BYTES: usize = 16 << 20;
/// Compressed, and half of what the compactor refuses.
const MAX_OBJECT_BYTES: usize = 128 << 20;

/// What became of some input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub rows: u64,
    pub parse_errors: u64,
    /// Rows whose time is their arrival.
    pub guessed_times: u64,
    /// Events that a rule of the user's dropped.
    pub dropped: u64,
    pub quarantined: u64,
}

impl Tally {
    pub fn of(output: &Output) -> Self {
        let Counts { rows, parse_errors, guessed_times, dropped, .. } = output.counts;
        Self { rows, parse_errors, guessed_times, dropped, quarantined: output.rejected.len() as u64 }
    }

    /// Under the names that the stack's alarms watch.
    pub fn metrics(&self) -> [(&'static str, u64); 3] {
        [("Rows", self.rows), ("ParseErrors", self.parse_errors), ("Quarantined", self.quarantined)]
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.parse_errors += other.parse_errors;
        self.guessed_times += other.guessed_times;
        self.dropped += other.dropped;
        self.quarantined += other.quarantined;
    }
}

/// One line of a Firehose error object. Quarantine uses the same form, with the event's place added.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FailedRecord {
    pub arrival_timestamp: Option<Arrival>,
    pub error_message: Option<String>,
    /// Base64.
    pub raw_data: String,
    pub origin: Option<String>,
    pub seq: Option<i64>,
}

/// Transforms one record. A fault of Silt's own costs that record a stay in quarantine, not its batch.
pub(crate) fn transform_record(transformer: &Transformer, data: &[u8], place: &Place, output: &mut Output) {
    let before = output.mark();
    let transform = || {
        if data.starts_with(silt_envelope::MAGIC) {
            transform_mixed(transformer, data, place, output);
        } else {
            transformer.record(data, place, output);
        }
    };
    if catch_unwind(AssertUnwindSafe(transform)).is_err() {
        output.rewind(before);
        let (Seq::Lines(seq) | Seq::Fixed(seq)) = place.seq;
        let (reason, origin) = ("the transformer panicked".to_owned(), place.origin.to_owned());
        output.rejected.push(Rejected {
            reason,
            data: data.to_vec(),
            arrival: place.arrival,
            origin,
            seq,
            has_row: false,
        });
    }
}

/// Stores `output` under `name`, which must stand for exactly the input that it came from.
pub(crate) async fn deliver(
    lake: &SourceLake,
    arrival: Timestamp,
    name: &str,
    mut output: Output,
) -> Result<Tally> {
    let (key, tally) = (lake.raw_key(arrival, name), Tally::of(&output));
    let mut members = output.take_compressed();
    let Output { json, rejected, .. } = output;
    let (cut_short, failed): (Vec<_>, Vec<_>) = rejected.into_iter().partition(|event| event.has_row);
    for (kind, events) in [(Kind::Oversize, cut_short), (Kind::Records, failed)] {
        if let Some(first) = events.first() {
            let note =
                Note { kind, reason: first.reason.clone(), from: key.clone(), count: events.len() as u64 };
            quarantine::add(lake, &note, gzip(&as_failed_records(events))).await?;
        }
    }
    if !json.is_empty() {
        members.push(off_thread(move || gzip(&json)).await);
    }
    for (index, object) in into_objects(members).into_iter().enumerate() {
        let key = if index == 0 { key.clone() } else { lake.raw_key(arrival, &format!("{name}-{index}")) };
        lake.store.put_once(&key, object).await?;
    }
    Ok(tally)
}

/// Joins gzip members into as few objects as the compactor can take, which is nearly always one.
fn into_objects(members: Vec<Bytes>) -> Vec<Bytes> {
    if members.len() == 1 {
        return members;
    }
    let mut objects: Vec<Vec<u8>> = Vec::new();
    for member in members {
        match objects.last_mut() {
            Some(object) if object.len() + member.len() <= MAX_OBJECT_BYTES => {
                object.extend_from_slice(&member)
            }
            _ => objects.push(member.into()),
        }
    }
    objects.into_iter().map(Bytes::from).collect()
}

fn as_failed_records(events: Vec<Rejected>) -> Vec<u8> {
    let mut lines = Vec::new();
    for event in events {
        let record = FailedRecord {
            arrival_timestamp: Some(Arrival(event.arrival)),
            error_message: Some(event.reason),
            raw_data: base64_simd::STANDARD.encode_to_string(event.data),
            origin: Some(event.origin),
            seq: Some(event.seq),
        };
        serde_json::to_writer(&mut lines, &record).expect("a Vec takes every write");
        lines.push(b'\n');
    }
    lines
}
