//! CloudWatch Logs: an event a row, in one stream for each source.
//!
//! It is called without its SDK, whose own retries would hide throttling from the concurrency limit.

use std::ops::Range;

use async_trait::async_trait;
use http::Method;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::{Value, json};
use silt_config::{CloudWatchTarget, Name};
use silt_lake::{Clock, days};
use silt_row::Row;

use crate::auth::{Auth, Signer};
use crate::http::{Endpoint, failure_of};
use crate::sink::{Failure, Sink, Verdict, json_of};

const MAX_CALL_BYTES: usize = 1 << 20;
const MAX_CALL_EVENTS: usize = 10_000;
const MAX_CALL_MILLIS: i64 = 24 * 3_600_000;
const EVENT_OVERHEAD_BYTES: usize = 26;
const MAX_AGE: SignedDuration = days(14);

pub(crate) struct CloudWatch {
    endpoint: Endpoint,
    group: String,
    stream: String,
}

#[derive(Serialize)]
struct Event {
    timestamp: i64,
    message: String,
    /// The row's place in its batch.
    #[serde(skip)]
    position: usize,
}

impl Event {
    fn bytes(&self) -> usize {
        self.message.len() + EVENT_OVERHEAD_BYTES
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Put<'a> {
    log_group_name: &'a str,
    log_stream_name: &'a str,
    log_events: &'a [Event],
}

impl CloudWatch {
    /// Creates the group and the stream, and makes sure that the group does not feed the source.
    pub(crate) async fn open(
        target: &CloudWatchTarget,
        lake: &Name,
        source: &Name,
        clock: Clock,
    ) -> Result<Self, Failure> {
        let signer = Signer::new("logs", None, clock).await?;
        let domain = if signer.region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let chosen = std::env::var("AWS_ENDPOINT_URL_CLOUDWATCH_LOGS").ok();
        let url = chosen.or(silt_s3::sdk_config().await.endpoint_url().map(str::to_owned));
        let url = url.unwrap_or_else(|| format!("https://logs.{}.{domain}", signer.region));
        let endpoint = Endpoint::new(&url, None, Auth::SigV4(signer))?;
        let sink = Self { endpoint, group: target.log_group.clone(), stream: format!("{lake}-{source}") };
        sink.call("CreateLogGroup", &json!({"logGroupName": sink.group})).await?;
        sink.refuse_loop().await?;
        sink.call("CreateLogStream", &json!({"logGroupName": sink.group, "logStreamName": sink.stream}))
            .await?;
        Ok(sink)
    }

    /// Catches subscriptions made outside silt.yaml. The log stream is named like the source's Firehose stream.
    async fn refuse_loop(&self) -> Result<(), Failure> {
        let reply = self.call("DescribeSubscriptionFilters", &json!({"logGroupName": self.group})).await?;
        let own_stream = format!(":deliverystream/{}", self.stream);
        let mut filters = reply["subscriptionFilters"].as_array().into_iter().flatten();
        if filters
            .any(|filter| filter["destinationArn"].as_str().is_some_and(|arn| arn.ends_with(&own_stream)))
        {
            let Self { group, stream, .. } = self;
            return Err(Failure::Misconfigured(format!(
                "{group} is subscribed to {stream}, so its rows would loop"
            )));
        }
        Ok(())
    }

    /// Calls one action of the API. Creating something that already exists counts as success.
    async fn call(&self, action: &str, request: &(impl Serialize + Sync)) -> Result<Value, Failure> {
        let target = format!("Logs_20140328.{action}");
        let headers = [("content-type", "application/x-amz-json-1.1"), ("x-amz-target", &target)];
        let body = serde_json::to_vec(request).expect("a Vec takes every write");
        let (status, reply) = self.endpoint.call(Method::POST, "/", &headers, body).await?;
        let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
        let kind = reply["__type"].as_str().and_then(|kind| kind.rsplit('#').next()).unwrap_or_default();
        let detail = format!("{kind} for {action} on {}", self.group);
        match kind {
            _ if status.is_success() => Ok(reply),
            "ResourceAlreadyExistsException" => Ok(Value::Null),
            "ThrottlingException" | "ServiceUnavailableException" => Err(Failure::Overloaded(detail)),
            "OperationAbortedException" => Err(Failure::Unavailable(detail)),
            _ => Err(failure_of(status, &detail)),
        }
    }

    /// Sends `events` in one call, and sets the verdict of each at its row's position.
    async fn put(&self, events: &[Event], verdicts: &mut [Verdict]) {
        let put = Put { log_group_name: &self.group, log_stream_name: &self.stream, log_events: events };
        let outcome = self.call("PutLogEvents", &put).await.map(|reply| taken_range(&reply, events.len()));
        for (index, event) in events.iter().enumerate() {
            verdicts[event.position] = match &outcome {
                Ok(taken) if index < taken.start => Verdict::TooOld,
                Ok(taken) if index < taken.end => Verdict::Taken,
                Ok(_) => Verdict::Refused("its time is over two hours ahead".into()),
                Err(failure) => Verdict::Failed(failure.clone()),
            };
        }
    }
}

/// Which of a call's `count` events CloudWatch kept. Those before the range were too old, and those after too new.
fn taken_range(reply: &Value, count: usize) -> Range<usize> {
    let index = |name: &str| reply["rejectedLogEventsInfo"][name].as_u64().map(|index| index as usize);
    let start = index("tooOldLogEventEndIndex").max(index("expiredLogEventEndIndex")).unwrap_or(0);
    let end = index("tooNewLogEventStartIndex").unwrap_or(count);
    start..end
}

/// Cuts events that are in time order into what one call may hold.
fn calls(events: &[Event]) -> Vec<Range<usize>> {
    let mut calls: Vec<Range<usize>> = Vec::new();
    // The size of the last call, if the current event joins it.
    let mut bytes = 0;
    for (index, event) in events.iter().enumerate() {
        bytes += event.bytes();
        match calls.last_mut() {
            Some(call)
                if bytes <= MAX_CALL_BYTES
                    && call.len() < MAX_CALL_EVENTS
                    && event.timestamp - events[call.start].timestamp < MAX_CALL_MILLIS =>
            {
                call.end += 1;
            }
            _ => {
                calls.push(index..index + 1);
                bytes = event.bytes();
            }
        }
    }
    calls
}

#[async_trait]
impl Sink for CloudWatch {
    /// With room for escapes, so that a batch is one call as a rule.
    fn batch_bytes(&self) -> usize {
        MAX_CALL_BYTES * 3 / 4
    }

    fn oldest_kept(&self, now: Timestamp) -> Timestamp {
        now - MAX_AGE
    }

    async fn send(&self, rows: &[Row]) -> Result<Vec<Verdict>, Failure> {
        let event = |(position, row): (usize, &Row)| {
            let message = String::from_utf8(json_of(row)).expect("a row's JSON is UTF-8");
            Event { timestamp: row.split_time().0, message, position }
        };
        let mut events: Vec<Event> = rows.iter().enumerate().map(event).collect();
        let mut verdicts = vec![Verdict::Taken; rows.len()];
        for oversize in events.extract_if(.., |event| event.bytes() > MAX_CALL_BYTES) {
            verdicts[oversize.position] =
                Verdict::Refused("it is over the 1 MiB that an event may have".into());
        }
        events.sort_by_key(|event| event.timestamp);
        for call in calls(&events) {
            self.put(&events[call], &mut verdicts).await;
        }
        Ok(verdicts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(events: impl IntoIterator<Item = (i64, usize)>) -> Vec<Range<usize>> {
        let event = |(timestamp, length)| Event { timestamp, message: "x".repeat(length), position: 0 };
        calls(&events.into_iter().map(event).collect::<Vec<_>>())
    }

    #[test]
    fn a_call_keeps_to_the_limits_on_count_size_and_span() {
        assert_eq!(cut([(0, 1)].repeat(10_001)), [0..10_000, 10_000..10_001]);
        assert_eq!(cut([(0, 524_262), (0, 524_262), (0, 524_262), (0, 524_263)]), [0..2, 2..3, 3..4]);
        assert_eq!(cut([(0, 1), (86_399_999, 1), (86_400_000, 1)]), [0..2, 2..3]);
    }
}
