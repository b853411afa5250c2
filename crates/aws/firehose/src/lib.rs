//! Puts records to Firehose, within its limits and through its partial failures.
//!
//! [`Writer::put`] cuts records into batches, and sends again those that Firehose turns away. If it gives up, the
//! caller is left with the records that are not known to be stored, and a [`PutError`] that says why.

use std::time::Duration;

use aws_sdk_firehose::Client;
use aws_sdk_firehose::config::retry::RetryConfig;
use aws_sdk_firehose::config::timeout::TimeoutConfig;
use aws_sdk_firehose::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_firehose::types::Record;
use backon::{BackoffBuilder, ExponentialBuilder, RetryableWithContext};
use bytes::Bytes;
use silt_s3::{AwsError, sdk_config};
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};

const MAX_BATCH_RECORDS: usize = 500;
const MAX_BATCH_BYTES: usize = 4 << 20;
/// Jitter makes each delay up to twice as long, so that senders which were throttled together do not return together.
const BACKOFF: ExponentialBuilder =
    ExponentialBuilder::new().with_jitter().with_max_delay(Duration::from_millis(2500)).without_max_times();
const MIN_DELAY: Duration = Duration::from_millis(50);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

/// Why [`Writer::put`] gave up.
#[derive(Debug, thiserror::Error)]
#[error("the Firehose stream {stream} did not take the logs: {cause}")]
pub struct PutError {
    stream: String,
    cause: Failure,
}

impl PutError {
    /// Whether the same put may succeed later. If not, someone has to mend a name or a permission first.
    pub fn is_transient(&self) -> bool {
        self.cause.is_transient()
    }
}

/// Why one request did not store its whole batch.
#[derive(Debug, thiserror::Error)]
enum Failure {
    /// The request was throttled, or Firehose or the network failed.
    #[error(transparent)]
    Unavailable(AwsError),
    /// The stream's name or the caller's permissions are wrong.
    #[error(transparent)]
    Refused(AwsError),
    /// Firehose turned some records away, the first of them with this code.
    #[error("{}", code.as_deref().unwrap_or("its reply leaves records out"))]
    Partial { code: Option<String> },
    #[error("no answer in time")]
    TimedOut,
}

impl Failure {
    fn is_transient(&self) -> bool {
        !matches!(self, Self::Refused(_))
    }
}

/// A client for any number of Firehose streams. Nothing is contacted until it is used.
#[derive(Default)]
pub struct Writer {
    client: OnceCell<Client>,
}

impl Writer {
    /// Removes from `records` each one that Firehose has stored, and gives up on the rest after `timeout`.
    pub async fn put<'a>(
        &self,
        stream: &str,
        records: &'a mut Vec<Bytes>,
        timeout: Duration,
    ) -> Result<(), PutError> {
        let deadline = Instant::now() + timeout;
        let attempt = |records: &'a mut Vec<Bytes>| async move {
            let outcome = timeout_at(deadline, Box::pin(self.put_first_batch(stream, records))).await;
            (records, outcome.unwrap_or(Err(Failure::TimedOut)))
        };
        // A third of the delay is left for the attempt that follows it.
        let leaves_time = |delay: &Duration| Instant::now() + *delay * 4 / 3 < deadline;

        let mut unsent = records;
        let mut delay = MIN_DELAY;
        while !unsent.is_empty() {
            let (rest, outcome) = attempt
                .retry(BACKOFF.with_min_delay(delay).build().take_while(leaves_time))
                .context(unsent)
                .when(Failure::is_transient)
                .notify(|_, latest| delay = latest)
                .await;
            outcome.map_err(|cause| PutError { stream: stream.to_owned(), cause })?;
            unsent = rest;
            // One success does not mean that throttling is over, so the delay shrinks by steps.
            delay = MIN_DELAY.max(delay / 2);
        }
        Ok(())
    }

    /// Sends as many of the first records as one request holds, and removes those that were stored.
    async fn put_first_batch(&self, stream: &str, records: &mut Vec<Bytes>) -> Result<(), Failure> {
        let count = batch_length(records);
        let batch = records[..count].iter().map(|data| Record::builder().data(data.to_vec().into()).build());
        let batch = batch.collect::<Result<_, _>>().expect("each record has its data");
        let request = self.client().await.put_record_batch().delivery_stream_name(stream);
        let reply = request.set_records(Some(batch)).send().await.map_err(classify)?;
        // A reply of 200 can still refuse any of the entries.
        let mut entries = reply.request_responses().iter().take(count);
        let before = records.len();
        records.retain(|_| entries.next().is_none_or(|entry| entry.error_code().is_some()));
        if before - records.len() == count {
            return Ok(());
        }
        let code = reply.request_responses().iter().find_map(|entry| entry.error_code());
        Err(Failure::Partial { code: code.map(str::to_owned) })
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

fn classify<E: ProvideErrorMetadata + std::error::Error + Send + Sync + 'static>(
    error: SdkError<E>,
) -> Failure {
    let is_refusal = error.raw_response().is_some_and(|reply| matches!(reply.status().as_u16(), 400..=404));
    let is_throttled = error.code().is_some_and(|code| {
        ["Throttl", "LimitExceeded", "ServiceUnavailable"].iter().any(|sign| code.contains(sign))
    });
    if is_refusal && !is_throttled {
        Failure::Refused(error.into())
    } else {
        Failure::Unavailable(error.into())
    }
}

/// How many of the first records one request can hold.
fn batch_length(records: &[Bytes]) -> usize {
    let mut bytes = 0;
    let mut count = 0;
    for record in records.iter().take(MAX_BATCH_RECORDS) {
        bytes += record.len();
        if bytes > MAX_BATCH_BYTES {
            break;
        }
        count += 1;
    }
    // An oversize record is sent alone, so that Firehose refuses it and the caller hears why.
    count.max(1)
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
