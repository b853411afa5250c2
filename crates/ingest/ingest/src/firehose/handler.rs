use jiff::Timestamp;
use silt_config::Name;
use silt_lake::SourceLake;
use silt_store::SharedStore;
use silt_transform::{Output, Place, Seq};
use xxhash_rust::xxh3::xxh3_128;

use super::{Event, Reply};
use crate::deliver::{OBJECT_BYTES, deliver, transform_record};
use crate::{IngestError, Result, Tally, Transformers};

pub struct Handled {
    pub reply: Reply,
    pub source: Name,
    pub tally: Tally,
    /// How many records went straight to `raw/` because the reply had no room for them.
    pub overflowed: u64,
}

/// What Firehose will not carry: rows that overflow the reply, and events for quarantine.
#[derive(Default)]
struct SideLoad {
    output: Output,
    /// Of the records that it came from. They name its object, so a retry writes the same key.
    fingerprints: Vec<u8>,
    oldest: Option<Timestamp>,
}

impl SideLoad {
    fn size(&self) -> usize {
        self.output.json.len() + self.output.rejected.last().map_or(0, |event| event.data.len())
    }

    async fn store(self, lake: &SourceLake) -> Result<Tally> {
        let name = format!("overflow-{:032x}", xxh3_128(&self.fingerprints));
        deliver(lake, self.oldest.unwrap_or_default(), &name, self.output).await
    }
}

/// Transforms one batch. An error means that Firehose should try all of it again.
pub async fn handle(
    event: Event,
    transformers: &Transformers,
    store: &SharedStore,
    now: Timestamp,
) -> Result<Handled> {
    let source = transformers.config.source_of_stream(event.stream());
    let source = source.ok_or_else(|| IngestError::UnknownStream(event.stream().to_owned()))?;
    let (transformer, lake) = (transformers.of(source)?, SourceLake::new(store, source));
    let mut reply = Reply::new(event.records.iter().map(|record| record.record_id.clone()));
    let is_base64 = |data: &str| base64_simd::STANDARD.check(data.as_bytes()).is_ok();
    // Settled first, as failures also take room in the reply.
    let (sound, broken): (Vec<_>, Vec<_>) = event
        .records
        .iter()
        .enumerate()
        .partition(|(_, record)| record.data.as_deref().is_none_or(is_base64));
    broken.iter().for_each(|(index, _)| reply.fail(*index));

    let (mut side, mut tally, mut overflowed) = (SideLoad::default(), Tally::default(), 0);
    let mut data = Vec::new();
    for (index, record) in sound {
        data.clear();
        _ = base64_simd::STANDARD.decode_append(record.data.as_deref().unwrap_or_default(), &mut data);
        let arrival = record.arrival().unwrap_or(now);
        let fingerprint = record.fingerprint(arrival);
        let (origin, seq) = record
            .kafka_place(&event.delivery_stream_arn)
            .unwrap_or_else(|| (format!("{fingerprint:016x}"), Seq::Lines(1)));
        let (start, rejected) = (side.output.json.len(), side.output.rejected.len());
        let place = Place::new(arrival, &origin, seq);
        transform_record(&transformer, &data, &place, &mut side.output);

        let rows = &side.output.json[start..];
        let is_kafka = event.source_msk_arn.is_some() || record.msk_record_metadata.is_some();
        let fits = rows.is_empty() || reply.try_deliver(index, rows, is_kafka);
        if fits {
            side.output.json.truncate(start);
        }
        if !fits || side.output.rejected.len() > rejected {
            overflowed += u64::from(!fits);
            side.fingerprints.extend(fingerprint.to_le_bytes().into_iter().chain([u8::from(fits)]));
            side.oldest = Some(side.oldest.map_or(arrival, |oldest| oldest.min(arrival)));
        }
        if side.size() >= OBJECT_BYTES {
            tally += std::mem::take(&mut side).store(&lake).await?;
        }
    }
    tally += side.store(&lake).await?;
    Ok(Handled { reply, source: source.clone(), tally, overflowed })
}
