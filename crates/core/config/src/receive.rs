//! `receive:`, what the receiver function takes in for a source.

use std::collections::HashSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Config;
use crate::error::{BrokenRule, require};

/// What the receiver takes in for a source.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Receive {
    /// Take Splunk HEC and plain lines at the receiver's URL, from senders that have the source's token.
    pub http: bool,
    /// Kafka topics to read.
    pub kafka: Vec<KafkaTopic>,
    /// `s3://bucket/prefix` for each place whose new objects are ingested.
    pub buckets: Vec<BucketPrefix>,
    /// SNS topics that announce those objects, for buckets that do not notify EventBridge.
    pub sns_topic_arns: Vec<String>,
    /// The KMS keys that those objects, or Kafka's secrets, are encrypted with.
    pub kms_key_arns: Vec<String>,
}

/// A topic, and how Lambda reaches its cluster.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KafkaTopic {
    /// The topic's name.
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
    /// The security groups that Lambda uses in those subnets.
    #[serde(default)]
    pub security_groups: Vec<String>,
}

/// How Lambda logs in to a Kafka cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum KafkaAuth {
    /// SASL/SCRAM with SHA-512.
    #[serde(rename = "scram-sha-512")]
    ScramSha512,
    /// SASL/SCRAM with SHA-256.
    #[serde(rename = "scram-sha-256")]
    ScramSha256,
    /// SASL/PLAIN.
    #[serde(rename = "plain")]
    Plain,
    /// A client certificate.
    #[serde(rename = "mtls")]
    MutualTls,
}

/// `earliest`, `latest`, or a time.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct KafkaStart(pub String);

#[derive(Debug, thiserror::Error)]
#[error("expected earliest, latest, or a time such as 2026-01-01T00:00:00Z")]
pub struct InvalidStart;

impl TryFrom<String> for KafkaStart {
    type Error = InvalidStart;

    fn try_from(start: String) -> Result<Self, InvalidStart> {
        let is_valid = matches!(&*start, "earliest" | "latest") || start.parse::<Timestamp>().is_ok();
        if is_valid { Ok(Self(start)) } else { Err(InvalidStart) }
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

#[derive(Debug, thiserror::Error)]
#[error("expected s3://bucket/prefix, with no wildcard")]
pub struct InvalidPrefix;

impl TryFrom<String> for BucketPrefix {
    type Error = InvalidPrefix;

    fn try_from(url: String) -> Result<Self, InvalidPrefix> {
        let path = url.strip_prefix("s3://").ok_or(InvalidPrefix)?;
        if !path.starts_with(char::is_alphanumeric) || path.contains(['*', '?']) {
            return Err(InvalidPrefix);
        }
        // Without its slash, `s3://logs` would also cover the bucket `logs-old`.
        Ok(Self(if path.contains('/') { url } else { url + "/" }))
    }
}

impl KafkaTopic {
    fn check(&self, key: &str) -> Result<(), BrokenRule> {
        let is_msk = self.cluster_arn.is_some();
        require(is_msk == self.brokers.is_empty(), key, "give either cluster_arn or brokers")?;
        require(self.auth.is_some() == self.secret_arn.is_some(), key, "auth and secret_arn go together")?;
        require(
            self.subnets.is_empty() == self.security_groups.is_empty(),
            key,
            "subnets and security_groups go together",
        )?;
        if is_msk {
            require(
                self.subnets.is_empty() && self.ca_secret_arn.is_none(),
                key,
                "MSK takes no subnets or ca_secret_arn",
            )?;
            require(
                !matches!(self.auth, Some(KafkaAuth::Plain | KafkaAuth::ScramSha256)),
                key,
                "MSK's auth is scram-sha-512 or mtls, or with none given, IAM",
            )?;
        }
        Ok(())
    }
}

impl Config {
    /// An event names only its topic or its object, so each must lead to one source.
    pub(crate) fn check_receiving(&self) -> Result<(), BrokenRule> {
        let mut topics = HashSet::new();
        let mut prefixes = HashSet::new();
        for (name, source) in &self.sources {
            let key = format!("sources.{name}.receive");
            let Receive { http, kafka, buckets, .. } = &source.receive;
            let puts_to_firehose = *http || !kafka.is_empty();
            require(
                !puts_to_firehose || source.kinesis_stream_arn.is_none(),
                &key,
                "http and kafka put to Firehose, which a source with kinesis_stream_arn refuses",
            )?;
            for entry in kafka {
                entry.check(&key)?;
                for cluster in entry.cluster_arn.iter().chain(&entry.brokers) {
                    let is_new = topics.insert((cluster, &entry.topic));
                    require(is_new, &key, format!("the topic {} is read twice", entry.topic))?;
                }
            }
            for prefix in buckets {
                let is_new = prefixes.insert(prefix.as_str());
                require(is_new, &key, format!("{} is read twice", prefix.as_str()))?;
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
