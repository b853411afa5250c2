//! Ready configuration for the agents that send logs to Silt. Each packs many lines into a record,
//! since Firehose bills a short one as 5 KB.

mod files;

use clap::ValueEnum;
use serde::Deserialize;
use silt_config::{Name, Source};

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Agent {
    Ship,
    Fargate,
    Firelens,
    FluentBit,
    Vector,
    KinesisLinux,
    KinesisWindows,
    Logstash,
}

/// What an agent must know of the deployed stack to reach one source.
pub struct Stack {
    pub name: Name,
    pub source: Source,
    pub stream: String,
    pub region: String,
    pub receiver: Option<Receiver>,
}

/// `state/<source>/receiver.json`, which the stack writes since AWS chooses these names.
#[derive(Deserialize)]
pub struct Receiver {
    url: String,
    secret_arn: String,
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
        sections.extend(self.receiver().ok().map(|receiver| {
            format!(
                "## The token. The source is closed until it has one\n\n\
                 printf '{{\"current\":\"%s\"}}' \"$(openssl rand -hex 24)\" | aws secretsmanager put-secret-value \\\n  \
                 --region {} --secret-id '{}' --secret-string file:///dev/stdin\n",
                self.region, receiver.secret_arn
            )
        }));
        sections.join("\n")
    }

    fn receiver(&self) -> Result<&Receiver, &'static str> {
        if !self.source.receive.http {
            return Err("the source needs `receive: {http: true}`");
        }
        self.receiver.as_ref().ok_or("the lake does not name the receiver's URL: deploy, and give --lake")
    }
}
