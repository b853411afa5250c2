use std::io::Read;
use std::sync::Arc;

use serde_json::{Value, json};
use silt_config::Config;
use silt_gzip::gzip;
use silt_store::{MemoryStore, SharedStore};

use super::*;
use crate::Transformers;

const ARRIVAL: i64 = 1_767_225_600_001;

fn event(payloads: &[&[u8]]) -> Value {
    let record = |(index, data)| {
        let data = base64_simd::STANDARD.encode_to_string(data);
        json!({"recordId": format!("id\"{index}"), "approximateArrivalTimestamp": ARRIVAL, "data": data})
    };
    let records: Vec<Value> = payloads.iter().enumerate().map(record).collect();
    json!({"deliveryStreamArn": "arn:aws:firehose:us-east-1:1:deliverystream/acme-app", "records": records})
}

/// The reply's answers, having checked the size that it counted for itself.
async fn answers(event: &Value, store: &SharedStore) -> Vec<Value> {
    let config = Config::parse("silt.yaml".as_ref(), b"{name: acme, sources: {app: }}").unwrap();
    let event = serde_json::from_value(event.clone()).unwrap();
    let reply = handle(event, &Transformers::new(config), store, Default::default()).await.unwrap().reply;
    let json = serde_json::to_vec(&reply).unwrap();
    assert!(json.len() == reply.size() && json.len() <= MAX_REPLY_BYTES);
    serde_json::from_slice::<Value>(&json).unwrap()["records"].as_array().unwrap().clone()
}

fn rows(text: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(text).into_iter().map(Result::unwrap).collect()
}

fn rows_in(data: &Value) -> Vec<Value> {
    rows(&base64_simd::STANDARD.decode_to_vec(data.as_str().unwrap_or_default()).unwrap())
}

fn subscription(first_id: usize, events: usize) -> Vec<u8> {
    let event = |id: usize| json!({"id": id.to_string(), "timestamp": ARRIVAL, "message": "x".repeat(1000)});
    let events: Vec<Value> = (first_id..first_id + events).map(event).collect();
    let envelope = json!({"messageType": "DATA_MESSAGE", "owner": "1", "logGroup": "g", "logStream": "s", "logEvents": events});
    gzip(envelope.to_string().as_bytes()).into()
}

fn memory() -> SharedStore {
    Arc::new(MemoryStore::default())
}

#[tokio::test]
async fn one_bad_record_does_not_spoil_its_batch() {
    let probe =
        gzip(br#"{"messageType":"CONTROL_MESSAGE","logEvents":[{"id":"","timestamp":1,"message":"probe"}]}"#);
    let mut event = event(&[b"one\ntwo\n", b"", &probe, b"to be replaced", &subscription(0, 9)[..30]]);
    event["records"][3]["data"] = "not base64!".into();
    let store = memory();
    let answers = answers(&event, &store).await;
    let results: Vec<_> = answers.iter().map(|answer| answer["result"].as_str().unwrap()).collect();
    assert_eq!(results, ["Ok", "Dropped", "Dropped", "ProcessingFailed", "Dropped"]);
    assert_eq!(rows_in(&answers[0]["data"])[1]["ts"], "2026-01-01T00:00:00.001Z");
    assert_eq!(store.list("quarantine/app/").await.unwrap().len(), 2, "the cut gzip and its note");
}

#[tokio::test]
async fn what_overflows_the_reply_lands_in_raw_once_even_on_a_retry() {
    for sizes in [vec![1000; 6], vec![7000], vec![7000, 7000, 7000, 3]] {
        let payloads: Vec<_> =
            sizes.iter().enumerate().map(|(index, size)| subscription(index * 10_000, *size)).collect();
        let event = event(&payloads.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let store = memory();
        let first = answers(&event, &store).await;
        assert!(first == answers(&event, &store).await && first.len() == sizes.len());

        let mut landed: Vec<Value> = first.iter().flat_map(|answer| rows_in(&answer["data"])).collect();
        for entry in store.list("raw/app/2026-01-01/00/").await.unwrap() {
            let mut text = Vec::new();
            flate2::read::GzDecoder::new(&store.get(&entry.key).await.unwrap().bytes[..])
                .read_to_end(&mut text)
                .unwrap();
            landed.extend(rows(&text));
        }
        let distinct: std::collections::HashSet<_> = landed.iter().map(|row| row["seq"].as_i64()).collect();
        assert_eq!((landed.len(), distinct.len()), (sizes.iter().sum(), sizes.iter().sum()));
    }
}

#[tokio::test]
async fn kafka_records_are_answered_in_their_own_form_and_keep_their_offset() {
    let place = json!({"offset": "41", "partitionId": "2", "approximateArrivalTimestamp": ARRIVAL});
    let mut event = event(&[]);
    event["records"] = json!([
        {"recordId": "a", "kafkaRecordValue": "c2FtZQpzYW1lCg==", "mskRecordMetadata": place},
        {"recordId": "tombstone", "mskRecordMetadata": place},
    ]);
    let answers = answers(&event, &memory()).await;
    let rows = rows_in(&answers[0]["kafkaRecordValue"]);
    assert_eq!((&rows[0]["seq"], &answers[1]["result"]), (&json!(41), &json!("Dropped")));
    assert_ne!(rows[0], rows[1], "a seal must not take equal lines of one record for duplicates");
}
