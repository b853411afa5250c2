//! Sends logs down the whole pipeline, and shows what each step left.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use jiff::SignedDuration;
use silt_compact::{Compactor, Trigger, Workers};
use silt_config::Config;
use silt_demo::{Kind, Sample};
use silt_ingest::Transformers;
use silt_ingest::files::{Input, cut_into_records};
use silt_lake::{SourceLake, system_clock};
use silt_store::{DirectoryStore, SharedStore};

use crate::firehose::Stream;

const SAMPLES: [(&str, Kind); 4] =
    [("linux", Kind::Syslog), ("app", Kind::Json), ("docker", Kind::Docker), ("windows", Kind::Windows)];
const OWN_LOGS: &str = "logs";
/// A day, with an object every five minutes.
const BATCHES: usize = 288;
const LINES_PER_BATCH: usize = 350;

pub(crate) async fn run(folder: &Path, logs: Option<&Path>) -> Result<()> {
    ensure!(!folder.exists(), "{} exists already", folder.display());
    let own_logs =
        logs.map(|path| Input::file(path).with_context(|| path.display().to_string())).transpose()?;
    let names = if logs.is_some() { vec![OWN_LOGS] } else { SAMPLES.map(|(name, _)| name).into() };
    // Naming the format is what makes `event_id` a number.
    let settings = |name| if name == "windows" { " {format: windows}" } else { "" };
    let yaml: String = names.iter().map(|name| format!("  {name}:{}\n", settings(*name))).collect();
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join(Config::DEFAULT_PATH), format!("name: demo\nsources:\n{yaml}"))?;
    let transformers = Transformers::new(Config::load(&folder.join(Config::DEFAULT_PATH))?);
    let store: SharedStore = std::sync::Arc::new(DirectoryStore::new(&folder.join("lake"))?);
    let workers = Workers::local(std::thread::available_parallelism()?.get());
    let compactor = Compactor::new(store.clone(), system_clock(), workers, Trigger::Command { seal: true });

    println!(
        "{:<9}{:>9}{:>11}   {:<28}After: Parquet",
        "Source", "Rows", "Log text", "Before: gzip from Firehose"
    );
    for (name, (_, kind)) in transformers.config.sources.keys().zip(SAMPLES) {
        let mut stream =
            Stream { lake: SourceLake::new(&store, name), transformers: &transformers, batches: 0, bytes: 0 };
        match &own_logs {
            Some(input) => {
                for record in cut_into_records(input, transformers.of(name)?)? {
                    stream.send(&record?, input.modified).await?;
                }
            }
            None => send_sample(&mut stream, kind).await?,
        }
        let report = compactor.run_source(&transformers.config, name).await?;
        ensure!(report.rows > 0, "there were no events to show");
        let files = stream.lake.live_files(&stream.lake.snapshot().await?.manifest).await?;
        let size = |bytes| ByteSize(bytes).display().si().to_string();
        let before = format!("{} objects, {}", report.objects, size(report.raw_bytes));
        let stored: u64 = files.iter().map(|file| file.size).sum();
        let plural = if files.len() == 1 { "" } else { "s" };
        let ratio = stream.bytes as f64 / stored as f64;
        let after = format!("{} file{plural}, {} (1/{ratio:.1} of the text)", files.len(), size(stored));
        println!("{name:<9}{:>9}{:>11}   {before:<28}{after}", report.rows, size(stream.bytes));
    }
    Ok(())
}

async fn send_sample(stream: &mut Stream<'_>, kind: Kind) -> Result<()> {
    let day = SignedDuration::from_hours(24);
    let mut sample = Sample::new(kind, 1, system_clock()() - day, day / (BATCHES * LINES_PER_BATCH) as i32);
    for _ in 0..BATCHES {
        let record: String = sample.by_ref().take(LINES_PER_BATCH).map(|line| line + "\n").collect();
        stream.send(record.as_bytes(), sample.time()).await?;
    }
    Ok(())
}
