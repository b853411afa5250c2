//! Plays Firehose for a local lake: batches records, calls the transformer's handler, and stores its reply.

use anyhow::Result;
use base64_simd::STANDARD as BASE64;
use jiff::Timestamp;
use serde_json::{Value, json};
use silt_gzip::gzip;
use silt_ingest::Transformers;
use silt_ingest::firehose::handle;
use silt_lake::SourceLake;

pub(crate) struct Stream<'a> {
    pub lake: SourceLake,
    pub transformers: &'a Transformers,
    pub batches: u64,
    pub bytes: u64,
}

impl Stream<'_> {
    /// Sends one record, as one invocation and one object.
    pub(crate) async fn send(&mut self, record: &[u8], arrival: Timestamp) -> Result<()> {
        let stream = format!("{}-{}", self.transformers.config.name, self.lake.source);
        let id = format!("{stream}-{:06}", self.batches);
        let event = json!({
            "deliveryStreamArn": format!("arn:aws:firehose:us-east-1:123456789012:deliverystream/{stream}"),
            "records": [{"recordId": id, "approximateArrivalTimestamp": arrival.as_millisecond(), "data": BASE64.encode_to_string(record)}],
        });
        let handled =
            handle(serde_json::from_value(event)?, self.transformers, &self.lake.store, arrival).await?;
        if let Value::String(rows) = &json!(handled.reply)["records"][0]["data"] {
            self.lake
                .store
                .put_once(&self.lake.raw_key(arrival, &id), gzip(&BASE64.decode_to_vec(rows)?))
                .await?;
        }
        self.batches += 1;
        self.bytes += record.len() as u64;
        Ok(())
    }
}
