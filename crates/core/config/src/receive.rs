//! `receive:`, what the receiver function takes in for a source.

use std::collections::HashSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Config;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Receive {
    /// Take Splunk HEC and plain lines at the receiver's URL, from senders that have the source's token.
    pub http: bool,
    pub kafka: Vec<KafkaTopic>,
    /// `s3://bucket/prefix` for each place whose new objects are ingested.
    pub buckets: Vec<BucketPrefix>,
    /// SNS topics that announce those objects, for buckets that do not notify EventBridge.
    pub sns_topic_arns: Vec<String>,
    /// The KMS keys that those objects, or Kafka's secrets, are encrypted with.
    pub kms_key_arns: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KafkaTopic {
    pub topic: String,
    /// An MSK cluster. For any other, give `brokers`.
    pub cluster_arn: Option<String>,
    /// `host:port` of each broker to start from.
    #[serde(default)]
    pub brokers: Vec<String>,
    /// The default is `<name>-<source>-<topic>`.
    pub consumer_group: Option<String>,
    /// Where a new consumer group starts: `earliest` (the default), `latest`, or a time.
    pub start: Option<KafkaStart>,
    /// The default is IAM on MSK, and none elsewhere.
    pub auth: Option<KafkaAuth>,
    /// The secret that holds the credentials for `auth`.
    pub secret_arn: Option<String>,
    /// The secret that holds the brokers' root certificate, if it is private.
    pub ca_secret_arn: Option<String>,
    /// From where Lambda reaches `brokers`, if they are in a VPC.
    #[serde(default)]
    pub subnets: Vec<String>,
    #[serde(default)]
    pub security_groups: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum KafkaAuth {
    #[serde(rename = "scram-sha-512")]
    ScramSha512,
    #[serde(rename = "scram-sha-256")]
    ScramSha256,
    #[serde(rename = "plain")]
    Plain,
    #[serde(rename = "mtls")]
    MutualTls,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct KafkaStart(pub String);

impl TryFrom<String> for KafkaStart {
    type Error = &'static str;

    fn try_from(start: String) -> Result<Self, Self::Error> {
        let is_valid = matches!(&*start, "earliest" | "latest") || start.parse::<Timestamp>().is_ok();
        is_valid
            .then_some(Self(start))
            .ok_or("expected earliest, latest, or a time such as 2026-01-01T00:00:00Z")
    }
}

/// A URL that every object it covers starts with.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct BucketPrefix(String);

impl BucketPrefix {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for BucketPrefix {
    type Error = &'static str;

    fn try_from(url: String) -> Result<Self, Self::Error> {
        let path = url.strip_prefix("s3://").filter(|path| path.starts_with(char::is_alphanumeric));
        let path = path
            .filter(|path| !path.contains(['*', '?']))
            .ok_or("expected s3://bucket/prefix, with no wildcard")?;
        Ok(Self(if path.contains('/') { url } else { url + "/" }))
    }
}

impl KafkaTopic {
    fn check(&self) -> Result<(), &'static str> {
        let is_msk = self.cluster_arn.is_some();
        let problems = [
            (is_msk != self.brokers.is_empty(), "give either cluster_arn or brokers"),
            (self.auth.is_some() != self.secret_arn.is_some(), "auth and secret_arn go together"),
            (
                self.subnets.is_empty() != self.security_groups.is_empty(),
                "subnets and security_groups go together",
            ),
            (
                is_msk && (!self.subnets.is_empty() || self.ca_secret_arn.is_some()),
                "MSK takes no subnets or ca_secret_arn",
            ),
            (
                is_msk && matches!(self.auth, Some(KafkaAuth::Plain | KafkaAuth::ScramSha256)),
                "MSK's auth is scram-sha-512 or mtls, or with none given, IAM",
            ),
        ];
        problems.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, problem)| Err(problem))
    }
}

impl Config {
    /// An event names only its topic or its object, so each must lead to one source.
    pub(crate) fn check_receiving(&self) -> Result<(), String> {
        let (mut topics, mut prefixes) = (HashSet::new(), HashSet::new());
        for (name, source) in &self.sources {
            let Receive { http, kafka, buckets, .. } = &source.receive;
            let problem = |problem: &str| format!("sources.{name}.receive: {problem}");
            if source.kinesis_stream_arn.is_some() && (*http || !kafka.is_empty()) {
                return Err(problem(
                    "http and kafka put to Firehose, which a source with kinesis_stream_arn refuses",
                ));
            }
            for entry in kafka {
                entry.check().map_err(problem)?;
                if !entry
                    .cluster_arn
                    .iter()
                    .chain(&entry.brokers)
                    .all(|cluster| topics.insert((cluster, &entry.topic)))
                {
                    return Err(problem(&format!("the topic {} is read twice", entry.topic)));
                }
            }
            if let Some(again) = buckets.iter().find(|prefix| !prefixes.insert(prefix.as_str())) {
                return Err(problem(&format!("{} is read twice", again.as_str())));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_not_work_is_refused() {
        for (keys, expected) in [
            ("receive: {kafka: [{topic: t}]}", "either cluster_arn or brokers"),
            ("receive: {kafka: [{topic: t, brokers: [b], auth: plain}]}", "go together"),
            ("receive: {kafka: [{topic: t, brokers: [b], start: soon}]}", "earliest, latest"),
            ("receive: {kafka: [{topic: t, brokers: [a, b]}, {topic: t, brokers: [b]}]}", "read twice"),
            ("receive: {buckets: ['s3://b', 's3://b/']}", "read twice"),
            ("receive: {buckets: ['s3://b/*.gz']}", "no wildcard"),
            ("receive: {http: true}, kinesis_stream_arn: k", "kinesis_stream_arn refuses"),
        ] {
            let yaml = format!("name: acme\nsources:\n  app: {{{keys}}}\n");
            let problem = Config::parse("silt.yaml".as_ref(), yaml.as_bytes()).unwrap_err().to_string();
            assert!(problem.contains(expected), "{problem}");
        }
    }
}
