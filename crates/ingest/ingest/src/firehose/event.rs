//! The event that Firehose sends. The types of `aws_lambda_events` refuse the form that
//! comes from MSK, and read half of all arrival times a millisecond early.

use jiff::Timestamp;
use serde::Deserialize;
use silt_transform::Seq;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::arrival_time::{ArrivalTime, Scalar};

/// One batch of records from one delivery stream.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub(super) delivery_stream_arn: String,
    #[serde(rename = "sourceMSKArn")]
    pub(super) source_msk_arn: Option<String>,
    pub(super) records: Vec<Record>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    pub record_id: String,
    approximate_arrival_timestamp: Option<ArrivalTime>,
    /// Base64. A Kafka tombstone has none.
    #[serde(alias = "kafkaRecordValue")]
    pub data: Option<String>,
    pub msk_record_metadata: Option<KafkaPlace>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct KafkaPlace {
    partition_id: Scalar,
    offset: Scalar,
    approximate_arrival_timestamp: Option<ArrivalTime>,
}

impl Event {
    /// The name of the delivery stream.
    pub(super) fn stream(&self) -> &str {
        self.delivery_stream_arn.rsplit('/').next().unwrap_or_default()
    }
}

impl Record {
    pub(super) fn arrival(&self) -> Option<Timestamp> {
        let of_kafka =
            self.msk_record_metadata.as_ref().and_then(|place| place.approximate_arrival_timestamp);
        let arrival = self.approximate_arrival_timestamp.or(of_kafka)?.0;
        // Kafka says -1 for a record that has no time.
        (arrival >= Timestamp::UNIX_EPOCH).then_some(arrival)
    }

    /// A hash that is the same on every retry of the record, and for no other record.
    pub(super) fn fingerprint(&self, arrival: Timestamp) -> u64 {
        xxh3_64_with_seed(self.record_id.as_bytes(), arrival.as_millisecond() as u64)
    }

    /// The origin and `seq` of a record from Kafka. A stream reads one topic, so the stream and the partition
    /// name the origin.
    pub(super) fn kafka_place(&self, stream_arn: &str) -> Option<(String, Seq)> {
        let place = self.msk_record_metadata.as_ref()?;
        let origin =
            format!("kafka:{:08x}:{}", xxh3_64(stream_arn.as_bytes()) as u32, place.partition_id.number()?);
        Some((origin, Seq::Fixed(place.offset.number()?)))
    }
}
