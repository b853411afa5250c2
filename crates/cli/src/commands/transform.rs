use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use jiff::Timestamp;
use silt_config::Name;
use silt_ingest::Transformers;
use silt_ingest::files::{Input, transform};
use silt_lake::system_clock;

use super::parse_time;
use crate::context::Context;
use crate::terminal::{complain, print_json};

/// Print the rows of a file, or of standard input, as JSON lines
#[derive(clap::Args)]
pub(crate) struct Transform {
    /// The source whose settings apply
    #[arg(long)]
    source: Name,
    /// When the events arrived, which gives a missing time or year [default: the file's modification time]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    arrival: Option<Timestamp>,
    /// Plain, gzip or zstd
    file: Option<PathBuf>,
}

impl Transform {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        let transformer = Transformers::new(context.config()?).of(&self.source)?;
        let clock = system_clock();
        let file = self.file.filter(|path| path.as_os_str() != "-");
        let input = match &file {
            Some(path) => Input::file(path).with_context(|| path.display().to_string())?,
            None => Input::standard_input(self.arrival.unwrap_or_else(&*clock)),
        };
        let arrival = || {
            // A pipe may stay open for long, so its events arrive when they are read.
            let known = if file.is_none() && self.arrival.is_none() { Some(clock()) } else { self.arrival };
            input.arrival(known, clock())
        };
        let mut written = Ok(());
        transform(&input, transformer, arrival, |output| {
            for event in &output.rejected {
                complain(format_args!("event {} would go to quarantine: {}", event.seq, event.reason));
            }
            written = print_json(&output.json);
            written.is_ok()
        })?;
        written?;
        Ok(ExitCode::SUCCESS)
    }
}
