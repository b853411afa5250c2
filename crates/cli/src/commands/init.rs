use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use jiff::Timestamp;
use silt_check::Proposal;
use silt_config::{Config, Name, Source};
use silt_ingest::files::{Input, cut_into_records};
use silt_transform::Transformer;

use crate::context::Context;
use crate::terminal::{counted, say};

/// How much of the start of each file is read.
const SAMPLE_BYTES: usize = 4 << 20;

/// Write a starting silt.yaml from sample logs, proposing formats and typed columns
#[derive(clap::Args)]
pub(crate) struct Init {
    /// The lake's name, which also names its Glue database and Firehose streams
    #[arg(long, default_value = "logs")]
    name: Name,
    /// Treat all samples as this one source [default: a source for each file name]
    #[arg(long)]
    source: Option<Name>,
    /// Print the file and do not write it
    #[arg(long)]
    print: bool,
    /// Log files: plain, gzip or zstd
    #[arg(required = true, value_name = "SAMPLE")]
    samples: Vec<PathBuf>,
}

impl Init {
    pub(crate) fn run(self, context: &Context) -> Result<ExitCode> {
        let mut samples = BTreeMap::<Name, Vec<_>>::new();
        for path in &self.samples {
            let sample = read_sample(path).with_context(|| path.display().to_string())?;
            let source = self.source.clone().unwrap_or_else(|| source_name(path));
            samples.entry(source).or_default().push(sample);
        }
        let mut yaml = format!("name: {}\nsources:\n", silt_check::yaml_string(self.name.as_str()));
        let mut summary = String::new();
        for (name, samples) in &samples {
            let proposal = Proposal::from_samples(samples);
            ensure!(proposal.events > 0, "the sample for `{name}` holds no events");
            write!(yaml, "  {}:\n{proposal}", silt_check::yaml_string(name.as_str()))?;
            writeln!(
                summary,
                "{name}: {}, from {}",
                proposal.format.name(),
                counted(proposal.events as u64, "event")
            )?;
        }
        let path = context.config_path();
        Config::parse(path, yaml.as_bytes()).context("rename a sample, or give --source")?;
        if self.print {
            io::stdout().write_all(yaml.as_bytes())?;
            return Ok(ExitCode::SUCCESS);
        }
        match File::create_new(path).and_then(|mut file| file.write_all(yaml.as_bytes())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!("{} exists already; --print shows the proposal without writing it", path.display())
            }
            written => written.with_context(|| format!("cannot write {}", path.display()))?,
        }
        say(format_args!(
            "{summary}Wrote {}. See the rows with `silt transform --source NAME FILE`.",
            path.display()
        ));
        Ok(ExitCode::SUCCESS)
    }
}

fn read_sample(path: &Path) -> Result<(Vec<u8>, Timestamp)> {
    let input = Input::file(path)?;
    let transformer = Arc::new(Transformer::new(&Source::default())?);
    let mut text = Vec::new();
    for record in cut_into_records(&input, transformer.clone())? {
        text.extend(record?);
        if text.len() > SAMPLE_BYTES {
            text.truncate(transformer.safe_cut(&text[..SAMPLE_BYTES]).unwrap_or(text.len()));
            break;
        }
    }
    Ok((text, input.modified))
}

/// `Access.log.2.gz` and `access-2026-01-01.log` are both `access`.
fn source_name(path: &Path) -> Name {
    let file = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = file.split('.').next().unwrap_or_default().split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase())).collect();
    words.join("_").parse().or_else(|_| "app".parse()).expect("a valid name")
}
