//! Each agent's configuration file.

use serde_json::{Value, json};
use silt_config::{Format, KafkaAuth};

use crate::{Agent, Stack, Unavailable};

/// What Kinesis Agent packs into a record. It sends a smaller one when its buffer's time is up.
const PACKED_BYTES: usize = 200_000;

impl Stack {
    /// The agent's configuration, or what the source lacks for it.
    pub fn file_for(&self, agent: Agent) -> Result<String, Unavailable> {
        match agent {
            Agent::Ship => self.ship(),
            Agent::Fargate => self.fargate().map(pretty),
            Agent::Firelens => self.firelens().map(pretty),
            Agent::FluentBit => self.fluent_bit(),
            Agent::Vector => self.vector(),
            Agent::KinesisLinux => Ok(pretty(self.kinesis_linux())),
            Agent::KinesisWindows => Ok(pretty(self.kinesis_windows())),
            Agent::Logstash => self.logstash(),
        }
    }

    fn pattern(&self) -> String {
        match self.source.format {
            Format::Docker => "/var/lib/docker/containers/*/*-json.log".into(),
            Format::Syslog => "/var/log/messages".into(),
            Format::Access => "/var/log/nginx/access.log".into(),
            _ => format!("/var/log/{}/*.log", self.name),
        }
    }

    fn kinesis_stream(&self) -> Option<&str> {
        self.source.kinesis_stream_arn.as_ref()?.rsplit('/').next()
    }

    /// With no slash at its end, which Docker refuses.
    fn url(&self) -> Result<&str, Unavailable> {
        Ok(self.receiver()?.url.trim_end_matches('/'))
    }

    fn host(&self) -> Result<&str, Unavailable> {
        Ok(self.url()?.trim_start_matches("https://"))
    }

    fn token_option(&self, name: &str) -> Result<Value, Unavailable> {
        Ok(json!([{"name": name, "valueFrom": format!("{}:current::", self.receiver()?.secret_arn)}]))
    }

    fn ship(&self) -> Result<String, Unavailable> {
        if self.kinesis_stream().is_some() {
            return Err(Unavailable::FedByKinesis);
        }
        Ok(format!(
            "AWS_REGION={}\nSHIP_ARGUMENTS=--stream {} {}*\n",
            self.region,
            self.stream,
            self.pattern()
        ))
    }

    fn fargate(&self) -> Result<Value, Unavailable> {
        let options = json!({
            "splunk-url": self.url()?,
            "splunk-format": "inline",
            // An outage of the receiver must not keep tasks from starting.
            "splunk-verify-connection": "false",
            "tag": "{{.Name}}",
        });
        let secrets = self.token_option("splunk-token")?;
        Ok(json!({"logConfiguration": {"logDriver": "splunk", "options": options, "secretOptions": secrets}}))
    }

    fn firelens(&self) -> Result<Value, Unavailable> {
        let options = json!({"Name": "splunk", "Host": self.host()?, "Port": "443", "tls": "On", "Retry_Limit": "no_limits"});
        let secrets = self.token_option("Splunk_Token")?;
        Ok(
            json!({"logConfiguration": {"logDriver": "awsfirelens", "options": options, "secretOptions": secrets}}),
        )
    }

    fn fluent_bit(&self) -> Result<String, Unavailable> {
        let pattern = self.pattern();
        let host = self.host()?;
        let name = &self.name;
        Ok(format!(
            "[INPUT]
    Name          tail
    Tag           {name}
    Path          {pattern}
    DB            /var/lib/fluent-bit/{name}.db

[OUTPUT]
    Name          splunk
    Match         {name}
    Host          {host}
    Port          443
    tls           On
    Splunk_Token  ${{SILT_TOKEN}}
    Retry_Limit   no_limits
"
        ))
    }

    fn vector(&self) -> Result<String, Unavailable> {
        let pattern = self.pattern();
        let url = self.url()?;
        Ok(format!(
            "sources:
  files:
    type: file
    include: [\"{pattern}\"]
sinks:
  silt:
    type: splunk_hec_logs
    inputs: [files]
    endpoint: {url}
    default_token: ${{SILT_TOKEN}}
    encoding: {{codec: text}}
    acknowledgements: {{enabled: true, indexer_acknowledgements_enabled: false}}
"
        ))
    }

    fn kinesis_linux(&self) -> Value {
        let (service, key, stream) = match self.kinesis_stream() {
            Some(stream) => ("kinesis", "kinesisStream", stream),
            None => ("firehose", "deliveryStream", &*self.stream),
        };
        json!({
            "cloudwatch.emitMetrics": false,
            format!("{service}.endpoint"): format!("{service}.{}.amazonaws.com", self.region),
            "flows": [{"filePattern": self.pattern() + "*", key: stream, "aggregatedRecordSizeBytes": PACKED_BYTES}],
        })
    }

    fn kinesis_windows(&self) -> Value {
        let mut sink = match self.kinesis_stream() {
            Some(stream) => json!({"SinkType": "KinesisStream", "StreamName": stream}),
            None => {
                json!({"SinkType": "KinesisFirehose", "StreamName": self.stream, "CombineRecords": "true"})
            }
        };
        sink["Id"] = "Silt".into();
        sink["Region"] = self.region.clone().into();
        sink["Format"] = "json".into();
        let logs = ["Application", "Security", "System"];
        json!({
            "Sources": logs.map(|log| json!({"Id": log, "SourceType": "WindowsEventLogSource", "LogName": log, "IncludeEventData": "true"})),
            "Sinks": [sink],
            "Pipes": logs.map(|log| json!({"Id": format!("{log}ToSilt"), "SourceRef": log, "SinkRef": "Silt"})),
        })
    }

    fn logstash(&self) -> Result<String, Unavailable> {
        let entry = self.source.receive.kafka.first().ok_or(Unavailable::NoKafkaTopic)?;
        let (note, brokers) = match &entry.cluster_arn {
            Some(arn) => (
                format!("# KAFKA_BROKERS: aws kafka get-bootstrap-brokers --cluster-arn {arn}\n"),
                "${KAFKA_BROKERS}".into(),
            ),
            None => (String::new(), entry.brokers.join(",")),
        };
        let sasl = |mechanism: &str| {
            format!(
                "    security_protocol => \"SASL_SSL\"\n    sasl_mechanism => \"{mechanism}\"\n    jaas_path => \"/etc/logstash/kafka.jaas\"\n"
            )
        };
        let security = match entry.auth {
            Some(KafkaAuth::ScramSha512) => sasl("SCRAM-SHA-512"),
            Some(KafkaAuth::ScramSha256) => sasl("SCRAM-SHA-256"),
            Some(KafkaAuth::Plain) => sasl("PLAIN"),
            Some(KafkaAuth::MutualTls) => {
                "    security_protocol => \"SSL\"\n    ssl_keystore_location => \"/etc/logstash/kafka.jks\"\n"
                    .into()
            }
            None => "    security_protocol => \"SSL\"\n".into(),
        };
        Ok(format!(
            "{note}output {{
  kafka {{
    bootstrap_servers => {brokers:?}
    topic_id => {:?}
    codec => json
    acks => \"all\"
    compression_type => \"gzip\"
{security}  }}
}}
",
            entry.topic
        ))
    }
}

fn pretty(json: Value) -> String {
    format!("{json:#}\n")
}
