use std::cell::Cell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};
use silt_config::{Config, Name};
use silt_firehose::Writer;
use silt_ingest::{IngestError, Transformers, deliver_envelopes, ensure_program_is_known};
use silt_lake::{SourceLake, system_clock};
use silt_ship::{Follower, Piped, Round, Settings, State, StateFile};
use silt_transform::Transformer;

use super::exit_code;
use crate::context::Context;
use crate::terminal::{complain, say, size};

/// How long an outage lasts before it is reported, which with `--once` ends the run.
const PATIENCE: Duration = Duration::from_secs(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Follow log files and send what is new to Firehose, or with --lake straight to the lake
#[derive(clap::Args)]
pub(crate) struct Ship {
    /// The source that the logs belong to
    #[arg(long)]
    source: Name,
    /// Where to remember what has been sent
    #[arg(long, value_name = "FILE")]
    state: PathBuf,
    /// Send what is new, and exit
    #[arg(long)]
    once: bool,
    /// Add a field to every row. May be repeated
    #[arg(long = "field", value_name = "NAME=VALUE", value_parser = parse_field)]
    fields: Vec<(String, String)>,
    /// The host of events that name none [default: this machine's name]
    #[arg(long)]
    host: Option<String>,
    /// The Firehose stream [default: <name>-<source>, from the config]
    #[arg(long)]
    stream: Option<String>,
    /// Seconds between looks. Each look that finds something costs a request [default: 5, or 1 for a directory]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    interval: Option<Duration>,
    /// Files, folders, or quoted patterns with `*` and `**`; `-` is standard input
    #[arg(required = true, value_name = "PATTERN")]
    patterns: Vec<String>,
}

enum Destination {
    Firehose(Writer, String),
    Lake(Box<LakeWriter>),
}

struct LakeWriter {
    lake: SourceLake,
    config: Config,
    is_program_known: Cell<bool>,
}

impl LakeWriter {
    /// Without a config this asks the lake every time, since the source may be given a program at any moment.
    async fn check_program(&self) -> silt_ingest::Result<()> {
        if !self.is_program_known.get() {
            ensure_program_is_known(&self.lake, &self.config).await?;
            self.is_program_known.set(self.config.path.is_some());
        }
        Ok(())
    }

    async fn write(&self, transformer: &Transformer, state: &mut State) -> Result<()> {
        self.check_program().await?;
        deliver_envelopes(&self.lake, transformer, &state.outbox, state.packed_at).await?;
        state.outbox.clear();
        Ok(())
    }
}

impl Ship {
    pub(crate) async fn run(mut self, context: &Context) -> Result<ExitCode> {
        let (config, clock) = (context.config()?, system_clock());
        let destination = self.destination(context, &config)?;
        // An outage is no reason not to start: each delivery checks again.
        if let Destination::Lake(writer) = &destination
            && let Err(error @ IngestError::NeedsConfig(_)) = writer.check_program().await
        {
            return Err(error.into());
        }
        let settings = Arc::new(Settings {
            transformer: Transformers::new(config).of(&self.source)?,
            host: self.host.clone().unwrap_or_else(|| gethostname::gethostname().display().to_string()),
            machine: std::fs::read_to_string("/etc/machine-id").unwrap_or_default(),
            fields: self.fields.clone(),
            is_last_look: self.once,
        });
        let (file, mut state) = StateFile::open(&self.state, &self.source)?;
        let is_piped = self.patterns.extract_if(.., |pattern| pattern == "-").count() > 0;
        ensure!(!is_piped || self.patterns.is_empty(), "standard input needs a `silt ship` of its own");
        let mut piped = is_piped.then(|| Piped::new(settings.clone(), std::io::stdin(), clock()));
        // What a pipe has given exists nowhere else, so it is sent before stopping. Files need no such care.
        if let Some(piped) = &piped {
            for signal in [SIGINT, SIGTERM] {
                signal_hook::flag::register_conditional_default(signal, piped.stop.clone())?;
                signal_hook::flag::register(signal, piped.stop.clone())?;
            }
        }
        let mut own = file.paths().to_vec();
        let is_local = context.names_lake && !context.is_on_s3();
        if is_local {
            std::fs::create_dir_all(&context.lake)?;
            let lake = Path::new(&context.lake).canonicalize()?;
            own.extend(silt_ingest::OWN_FOLDERS.map(|folder| lake.join(folder)));
        }
        let mut follower = Follower::new(settings.clone(), &self.patterns, &own)?;
        let interval = self.interval.unwrap_or(Duration::from_secs(if is_local { 1 } else { 5 }));
        follower.unmatched().for_each(|pattern| complain(format_args!("nothing matches {pattern} yet")));

        let (mut reported, mut sent, mut failed) = (HashSet::new(), 0, false);
        loop {
            self.deliver(&destination, &settings, &file, &mut state).await?;
            let mut round = follower.look(&mut state, clock());
            if let Some(piped) = &mut piped {
                piped.gather(&mut round, interval, &*clock);
            }
            let is_full = round.is_full();
            let Round { parts, is_changed, problems, unfinished, .. } = round;
            problems.iter().filter(|problem| !reported.contains(*problem)).for_each(complain);
            failed |= !problems.is_empty();
            reported = problems.into_iter().collect();
            sent += parts.iter().map(|part| part.text.len() as u64).sum::<u64>();
            (state.outbox, state.packed_at) = (silt_envelope::pack(&parts), clock());
            drop(parts);
            if is_changed {
                file.save(&state)?;
            }
            self.deliver(&destination, &settings, &file, &mut state).await?;
            piped.take_if(|piped| piped.is_finished());
            if is_full || piped.is_some() {
                continue;
            }
            if self.once || self.patterns.is_empty() {
                for path in unfinished {
                    complain(format_args!("{}: its last line has no end yet, and waits", path.display()));
                }
                say(format_args!("{}: sent {}", self.source, size(sent)));
                return Ok(exit_code(!failed));
            }
            tokio::time::sleep(interval).await;
        }
    }

    fn destination(&self, context: &Context, config: &Config) -> Result<Destination> {
        if let Some(stream) = &self.stream {
            ensure!(!context.names_lake, "give --stream or --lake (SILT_LAKE), not both");
            return Ok(Destination::Firehose(Writer::default(), stream.clone()));
        }
        if context.names_lake {
            let lake = SourceLake::new(&context.store()?, &self.source);
            let writer = LakeWriter { lake, config: config.clone(), is_program_known: Cell::new(false) };
            return Ok(Destination::Lake(Box::new(writer)));
        }
        ensure!(
            config.path.is_some(),
            "there is no silt.yaml to name the stream: give --config, --stream or --lake"
        );
        ensure!(
            config.source(&self.source)?.kinesis_stream_arn.is_none(),
            "`{}` is fed by Kinesis, so its Firehose stream takes no puts: give --lake",
            self.source
        );
        Ok(Destination::Firehose(Writer::default(), config.stream_of(&self.source)))
    }

    /// Empties the outbox, however long that takes unless `--once` was given.
    async fn deliver(
        &self,
        to: &Destination,
        settings: &Settings,
        file: &StateFile,
        state: &mut State,
    ) -> Result<()> {
        let mut pause = Duration::from_secs(1);
        while !state.outbox.is_empty() {
            let attempt: Result<()> = match to {
                Destination::Firehose(writer, stream) => {
                    writer.put(stream, &mut state.outbox, PATIENCE).await.map_err(Into::into)
                }
                Destination::Lake(writer) => writer.write(&settings.transformer, state).await,
            };
            file.save(state)?;
            match attempt {
                Err(error) if !self.once => {
                    complain(format_args!("{error:#}; trying again"));
                    tokio::time::sleep(pause).await;
                    pause = LONGEST_PAUSE.min(pause * 2);
                }
                settled => settled?,
            }
        }
        Ok(())
    }
}

fn parse_field(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.01..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number from 0.01 to 3600")
}
