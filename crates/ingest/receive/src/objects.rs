//! New objects in other buckets, however they are announced.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use silt_config::Name;
use silt_ingest::files::{Ingester, Input};
use silt_ingest::{OWN_FOLDERS, Tally};
use silt_lake::SourceLake;
use silt_s3_events::created_objects;
use silt_store::Listing;

use crate::Receiver;

/// A large object holds about 100 MB while it is read.
const MESSAGES_AT_ONCE: usize = 4;
/// What AWS leaves beside the logs of CloudTrail and of load balancers, and Athena beside the lake.
const NOT_LOGS: [&str; 4] = [
    "/CloudTrail-Digest/",
    "/ELBAccessLogTestFile",
    "/aws-programmatic-access-test-object",
    "/athena-results/",
];

type Ingested = Vec<(Name, Tally)>;

impl Receiver {
    /// Ingests the objects that `event` announces, and returns the reply for Lambda.
    /// Of a batch from a queue, only the messages that failed go back.
    pub(crate) async fn receive_objects(
        &self,
        event: &Value,
        tallies: &mut BTreeMap<Name, Tally>,
    ) -> Result<Value> {
        let mut count = |ingested: Ingested| {
            for (source, tally) in ingested {
                *tallies.entry(source).or_default() += tally;
            }
        };
        if event["Records"][0]["eventSource"] != "aws:sqs" {
            count(self.ingest_announced(event).await?);
            return Ok(json!({}));
        }
        let messages = stream::iter(event["Records"].as_array().into_iter().flatten());
        let runs = messages
            .map(async |message| (&message["messageId"], self.ingest_announced(&message["body"]).await));
        let mut runs = runs.buffer_unordered(MESSAGES_AT_ONCE);
        let mut failures = Vec::new();
        while let Some((id, outcome)) = runs.next().await {
            match outcome {
                Ok(ingested) => count(ingested),
                Err(error) => {
                    tracing::error!(message_id = %id, why = format!("{error:#}"), "a message goes back to the queue");
                    failures.push(json!({"itemIdentifier": id}));
                }
            }
        }
        Ok(json!({"batchItemFailures": failures}))
    }

    /// One bad object does not keep out those announced with it.
    async fn ingest_announced(&self, event: &Value) -> Result<Ingested> {
        let mut ingested = Vec::new();
        let mut first_error = None;
        for url in announced(event).context("the event is not from S3, Kafka or a function URL")? {
            match self.ingest_object(&url).await {
                Ok(Some(counts)) => ingested.push(counts),
                Ok(None) => {}
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        match first_error {
            Some(error) => Err(error),
            None => Ok(ingested),
        }
    }

    /// Writes an object's rows to `raw/`. `None` means that it holds no logs, or that no source reads it.
    async fn ingest_object(&self, url: &str) -> Result<Option<(Name, Tally)>> {
        // The lake may lie under a watched prefix, and reading it back would never end.
        let is_own =
            OWN_FOLDERS.iter().chain(&["original/"]).any(|folder| url.starts_with(&self.store.url(folder)));
        if is_own || url.ends_with('/') || NOT_LOGS.iter().any(|sign| url.contains(sign)) {
            return Ok(None);
        }
        let prefixes = self.config().sources.iter().flat_map(|(name, source)| {
            source.receive.buckets.iter().map(move |prefix| (prefix.as_str(), name))
        });
        // Of the prefixes that match, the greatest is the longest.
        let Some((_, source)) = prefixes.filter(|(prefix, _)| url.starts_with(prefix)).max() else {
            tracing::warn!(url, "no source reads this object");
            return Ok(None);
        };
        let (bucket, key) = silt_s3::split_url(url).context("not an S3 URL")?;
        let store = silt_s3::open_store(&format!("s3://{bucket}"))?;
        // Its size and time come from a listing, as for `silt ingest`, so either can follow the other.
        let page = store.list_page(&Listing::of(key), None).await?;
        let Some(entry) = page.entries.into_iter().find(|entry| entry.key == key) else {
            bail!("{url:?} was deleted before it could be read");
        };
        let input = Input::object(&store, entry);
        let ingester = Ingester::new(
            SourceLake::new(&self.store, source),
            self.transformers.of(source)?,
            Arc::new(drop),
        )
        .without_row_hashes();
        let done = ingester.ingest(&input, Some(input.modified), input.modified).await?;
        Ok(Some((source.clone(), done.tally)))
    }
}

/// The URLs in an S3 event, which SQS and SNS each wrap as text.
fn announced(event: &Value) -> Option<Vec<String>> {
    if let Some(text) = event.as_str() {
        announced(&serde_json::from_str(text).ok()?)
    } else if event["Type"] == "Notification" {
        announced(&event["Message"])
    } else if event["Records"][0]["EventSource"] == "aws:sns" {
        let each = event["Records"].as_array()?.iter().map(|record| announced(&record["Sns"]["Message"]));
        Some(each.collect::<Option<Vec<_>>>()?.concat())
    } else if let (Some(bucket), Some(keys)) = (event["s3Bucket"].as_str(), event["s3ObjectKey"].as_array()) {
        // CloudTrail's own notice of a delivery.
        keys.iter().map(|key| Some(format!("s3://{bucket}/{}", key.as_str()?))).collect()
    } else {
        created_objects(event)
    }
}
