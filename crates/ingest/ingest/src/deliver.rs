//! Stores a transformer's output: rows in `raw/`, and the rest in `quarantine/`.

use bytes::Bytes;
use jiff::Timestamp;
use silt_gzip::gzip;
use silt_lake::SourceLake;
use silt_lake::quarantine::{self, Kind, Note};
use silt_store::off_thread;
use silt_transform::Output;

use crate::{Result, Tally, failed_record};

/// Rows are gathered up to about this much for one object.
pub(crate) const OBJECT_BYTES: usize = 16 << 20;
/// The limit on an object's compressed size. The compactor refuses objects of twice this.
const MAX_OBJECT_BYTES: usize = 128 << 20;

/// Stores `output` under `name`, which must stand for exactly the input that it came from.
pub(crate) async fn deliver(
    lake: &SourceLake,
    arrival: Timestamp,
    name: &str,
    mut output: Output,
) -> Result<Tally> {
    let key = lake.raw_key(arrival, name);
    let tally = Tally::of(&output);
    let mut members = output.take_compressed();
    let Output { json, rejected, .. } = output;
    let (cut_short, failed): (Vec<_>, Vec<_>) = rejected.into_iter().partition(|event| event.has_row);
    for (kind, events) in [(Kind::Oversize, cut_short), (Kind::Records, failed)] {
        if let Some(first) = events.first() {
            let note =
                Note { kind, reason: first.reason.clone(), from: key.clone(), count: events.len() as u64 };
            quarantine::add(lake, &note, gzip(&failed_record::encode(events))).await?;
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
