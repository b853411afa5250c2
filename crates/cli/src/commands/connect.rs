use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use silt_config::Name;
use silt_connect::{Agent, Stack};
use silt_lake::SourceLake;

use crate::context::Context;

/// Print ready configuration for the agents that can send a source its logs
#[derive(clap::Args)]
pub(crate) struct Connect {
    source: Name,
    /// Print only this agent's file, with nothing around it
    #[arg(value_enum)]
    agent: Option<Agent>,
    /// The stack's region [default: that of your AWS settings]
    #[arg(long, env = "AWS_REGION")]
    region: Option<String>,
}

impl Connect {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        let config = context.config()?;
        ensure!(config.path.is_some(), "there is no silt.yaml to take the stack's names from: give --config");
        let source = config.source(&self.source)?;
        let region = match self.region {
            Some(region) => Some(region),
            None => silt_s3::sdk_config().await.region().map(ToString::to_string),
        };
        let region = region.context("no AWS region is set: give --region")?;
        let lake = SourceLake::new(&context.store()?, &self.source);
        let published = lake.store.get_if_present(&lake.state_key("receiver.json")).await?;
        let receiver = published.map(|object| serde_json::from_slice(&object.bytes)).transpose()?;
        let stack =
            Stack { stream: config.stream_of(&self.source), name: self.source, source, region, receiver };
        let text = match self.agent {
            Some(agent) => stack.file_for(agent)?,
            None => stack.overview(),
        };
        std::io::stdout().write_all(text.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
