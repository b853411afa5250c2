//! Ready configuration for the agents that send logs to Silt. Each packs many lines into a record,
//! since Firehose bills a short one as 5 KB.
//!
//! A [`Stack`] describes one deployed source. [`Stack::file_for`] gives the file for one [`Agent`], or says why
//! that is [`Unavailable`], and [`Stack::overview`] gives them all.

mod files;

use clap::ValueEnum;
use serde::Deserialize;
use silt_config::{Name, Source};

/// A program that can send logs to Silt.
// Clap would print variants' doc comments in `--help`, so each has `help = None`.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Agent {
    /// `silt ship`, as a systemd service.
    #[value(help = None::<&str>)]
    Ship,
    /// ECS's own Splunk log driver, with no sidecar.
    #[value(help = None::<&str>)]
    Fargate,
    /// ECS with a FireLens sidecar.
    #[value(help = None::<&str>)]
    Firelens,
    /// Fluent Bit, through the HTTP receiver.
    #[value(help = None::<&str>)]
    FluentBit,
    /// Vector, through the HTTP receiver.
    #[value(help = None::<&str>)]
    Vector,
    /// Kinesis Agent for Linux.
    #[value(help = None::<&str>)]
    KinesisLinux,
    /// Kinesis Agent for Windows.
    #[value(help = None::<&str>)]
    KinesisWindows,
    /// Logstash, through Kafka.
    #[value(help = None::<&str>)]
    Logstash,
}

/// What an agent must know of the deployed stack to reach one source.
pub struct Stack {
    /// The source's name.
    pub name: Name,
    /// The source's settings in silt.yaml.
    pub source: Source,
    /// The name of its Firehose stream.
    pub stream: String,
    /// The AWS region that the stack is in.
    pub region: String,
    /// Its HTTP endpoint, if one has been deployed.
    pub receiver: Option<Receiver>,
}

/// `state/<source>/receiver.json`, which the stack writes since AWS chooses these names.
#[derive(Deserialize)]
pub struct Receiver {
    url: String,
    secret_arn: String,
}

/// What a source lacks for an agent to reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    /// The agent sends over HTTP, which the source does not accept.
    #[error("the source needs `receive: {{http: true}}`")]
    HttpNotEnabled,
    /// The source accepts HTTP, but the lake has no [`Receiver`] for it.
    #[error("the lake does not name the receiver's URL: deploy, and give --lake")]
    ReceiverUnknown,
    /// The agent puts records to Firehose, which a stream that reads from Kinesis refuses.
    #[error("the source is fed by Kinesis, so `silt ship` needs --lake")]
    FedByKinesis,
    /// The agent sends through Kafka, and the source reads no topic.
    #[error("the source needs a topic under `receive: {{kafka: …}}`")]
    NoKafkaTopic,
}

impl Agent {
    fn title(self) -> &'static str {
        match self {
            Self::Ship => {
                "silt ship: /etc/silt/ship/SOURCE.env, then `systemctl enable --now silt-ship@SOURCE`"
            }
            Self::Fargate => "ECS with no sidecar: in the container's definition",
            Self::Firelens => "ECS with FireLens: in the container's definition",
            Self::FluentBit => "Fluent Bit, with the token in SILT_TOKEN",
            Self::Vector => "Vector, with the token in SILT_TOKEN",
            Self::KinesisLinux => "Kinesis Agent for Linux: /etc/aws-kinesis/agent.json",
            Self::KinesisWindows => "Kinesis Agent for Windows: appsettings.json",
            Self::Logstash => "Logstash, through Kafka",
        }
    }
}

impl Stack {
    /// Every agent's file under a heading, or why it has none.
    pub fn overview(&self) -> String {
        let section = |agent: &Agent| {
            let name = agent.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
            let file = self.file_for(*agent).unwrap_or_else(|why| format!("Not available: {why}.\n"));
            format!("## {} ({name})\n\n{file}", agent.title().replace("SOURCE", self.name.as_str()))
        };
        let mut sections: Vec<String> = Agent::value_variants().iter().map(section).collect();
        if let Ok(receiver) = self.receiver() {
            sections.push(format!(
                "## The token. The source is closed until it has one\n\n\
                 printf '{{\"current\":\"%s\"}}' \"$(openssl rand -hex 24)\" | aws secretsmanager put-secret-value \\\n  \
                 --region {} --secret-id '{}' --secret-string file:///dev/stdin\n",
                self.region, receiver.secret_arn));
        }
        sections.join("\n")
    }

    fn receiver(&self) -> Result<&Receiver, Unavailable> {
        if !self.source.receive.http {
            return Err(Unavailable::HttpNotEnabled);
        }
        self.receiver.as_ref().ok_or(Unavailable::ReceiverUnknown)
    }
}
