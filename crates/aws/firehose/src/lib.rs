//! Puts records to Firehose, within its limits and through its partial failures.

use std::time::Duration;

use aws_sdk_firehose::Client;
use aws_sdk_firehose::config::retry::RetryConfig;
use aws_sdk_firehose::config::timeout::TimeoutConfig;
use aws_sdk_firehose::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_firehose::types::Record;
use bytes::Bytes;
use silt_s3::{describe, sdk_config};
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout_at};

const MAX_BATCH_RECORDS: usize = 500;
const MAX_BATCH_BYTES: usize = 4 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
#[error("the Firehose stream {stream} did not take the logs: {cause}")]
pub struct PutError {
    stream: String,
    cause: String,
}

enum Failure {
    Passing(String),
    /// Someone has to mend a name or a permission first.
    Lasting(String),
}

/// Nothing is contacted until it is used.
#[derive(Default)]
pub struct Writer {
    client: OnceCell<Client>,
}

impl Writer {
    /// Removes from `records` each one that Firehose has stored, and gives up on the rest after `patience`.
    pub async fn put(
        &self,
        stream: &str,
        records: &mut Vec<Bytes>,
        patience: Duration,
    ) -> Result<(), PutError> {
        let (deadline, mut pause) = (Instant::now() + patience, FIRST_PAUSE);
        let error = |cause| PutError { stream: stream.to_owned(), cause };
        while !records.is_empty() {
            match timeout_at(deadline, Box::pin(self.put_front(stream, records))).await {
                Ok(Ok(())) => pause = FIRST_PAUSE.max(pause / 2),
                Ok(Err(Failure::Passing(_))) if Instant::now() + pause < deadline => {
                    // Uneven, so that senders which were throttled together do not return together.
                    sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
                    pause = LONGEST_PAUSE.min(pause * 2);
                }
                Ok(Err(Failure::Passing(cause) | Failure::Lasting(cause))) => return Err(error(cause)),
                Err(_) => return Err(error("no answer in time".into())),
            }
        }
        Ok(())
    }

    async fn put_front(&self, stream: &str, records: &mut Vec<Bytes>) -> Result<(), Failure> {
        let count = batch_length(records);
        let batch = records[..count].iter().map(|data| Record::builder().data(data.to_vec().into()).build());
        let batch = batch.collect::<Result<_, _>>().expect("each record has its data");
        let request = self.client().await.put_record_batch().delivery_stream_name(stream);
        let reply = request.set_records(Some(batch)).send().await.map_err(|error| classify(&error))?;
        // A reply of 200 can still refuse any of the entries.
        let mut entries = reply.request_responses().iter().take(count);
        let before = records.len();
        records.retain(|_| entries.next().is_none_or(|entry| entry.error_code().is_some()));
        if before - records.len() == count {
            return Ok(());
        }
        let code = reply.request_responses().iter().find_map(|entry| entry.error_code());
        Err(Failure::Passing(code.unwrap_or("its reply leaves records out").to_owned()))
    }

    async fn client(&self) -> &Client {
        let connect = async || {
            let config = aws_sdk_firehose::config::Builder::from(sdk_config().await)
                .timeout_config(TimeoutConfig::builder().operation_attempt_timeout(REQUEST_TIMEOUT).build())
                .retry_config(RetryConfig::disabled());
            Client::from_conf(config.build())
        };
        self.client.get_or_init(connect).await
    }
}

fn classify<E: ProvideErrorMetadata + std::error::Error + 'static>(error: &SdkError<E>) -> Failure {
    let is_refusal = error.raw_response().is_some_and(|reply| matches!(reply.status().as_u16(), 400..=404));
    let is_throttled = error.code().is_some_and(|code| {
        ["Throttl", "LimitExceeded", "ServiceUnavailable"].iter().any(|sign| code.contains(sign))
    });
    if is_refusal && !is_throttled {
        Failure::Lasting(describe(error))
    } else {
        Failure::Passing(describe(error))
    }
}

/// How many of the first records one request can hold.
fn batch_length(records: &[Bytes]) -> usize {
    let mut bytes = 0;
    let fits = |record: &&Bytes| {
        bytes += record.len();
        bytes <= MAX_BATCH_BYTES
    };
    records.iter().take(MAX_BATCH_RECORDS).take_while(fits).count().max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_keeps_to_both_limits() {
        for (size, count, expected) in [(10, 3, 3), (10, 501, 500), (1_024_000, 9, 4), (1 << 14, 300, 256)] {
            assert_eq!(batch_length(&vec![Bytes::from(vec![0; size]); count]), expected);
        }
    }
}
