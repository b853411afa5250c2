//! Times the transformer's library beside the `vrl` crate, Vector's engine, on the lines of one file.

use std::fs;
use std::hint::black_box;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use cpu_time::ThreadTime;
use jiff::Timestamp;
use serde_json::json;
use silt_config::Source;
use silt_transform::{Output, Place, Seq, Transformer};
use vrl::compiler::runtime::Runtime;
use vrl::compiler::{Program, TargetValue, TimeZone};
use vrl::value::{ObjectMap, Secrets, Value};

/// About one of Firehose's batches.
const BATCH_BYTES: usize = 209_715;
const ROUNDS: usize = 5;

#[derive(clap::Args)]
pub struct Race {
    log: PathBuf,
    /// The VRL that parses `.message`
    program: String,
    #[arg(long)]
    arrival: Timestamp,
    /// Print VRL's events as JSON lines, and time nothing
    #[arg(long)]
    print: bool,
}

impl Race {
    /// Prints each side's CPU seconds. They take turns, and each keeps its best round.
    pub fn run(&self) -> Result<()> {
        let text = fs::read_to_string(&self.log)?;
        let compiled = vrl::compiler::compile(&self.program, &vrl::stdlib::all());
        let program = compiled.map_err(|problems| anyhow!("{problems:?}"))?.program;
        if self.print {
            return remap(&program, &text, |event| {
                println!("{}", json!(event));
                Ok(())
            });
        }
        let transformer = Transformer::new(&Source::default())?;
        let batches = batches(&text);
        let mut line = Vec::new();
        let mut write = |event: &Value| {
            line.clear();
            Ok(serde_json::to_writer(&mut line, event)?)
        };
        let mut best = [f64::MAX; 3];
        for _ in 0..ROUNDS {
            let round = [
                seconds(|| self.transform(&transformer, &batches))?,
                seconds(|| remap(&program, &text, |_| Ok(())))?,
                seconds(|| remap(&program, &text, &mut write))?,
            ];
            for (best, time) in best.iter_mut().zip(round) {
                *best = best.min(time);
            }
        }
        println!("{}", json!({"silt": best[0], "vrl": best[1], "vrl_and_json": best[2]}));
        Ok(())
    }

    fn transform(&self, transformer: &Transformer, batches: &[&str]) -> Result<()> {
        let origin = "5f0c2a9e41d7b386";
        let seq = Seq::Lines(1);
        let place = Place::new(self.arrival, origin, seq);
        let mut output = Output::default();
        let empty = output.mark();
        for batch in batches {
            transformer.record(batch.as_bytes(), &place, &mut output);
            black_box(&mut output).rewind(empty);
        }
        Ok(())
    }
}

fn batches(mut text: &str) -> Vec<&str> {
    let mut batches = Vec::new();
    while !text.is_empty() {
        let near = text.floor_char_boundary(BATCH_BYTES);
        let (batch, rest) = text.split_at(text[near..].find('\n').map_or(text.len(), |end| near + end + 1));
        batches.push(batch);
        text = rest;
    }
    batches
}

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = ThreadTime::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// An event whose program fails is left as it came, as Vector leaves it.
fn remap(program: &Program, text: &str, mut take: impl FnMut(&Value) -> Result<()>) -> Result<()> {
    let mut runtime = Runtime::default();
    let zone = TimeZone::parse("UTC").context("no UTC")?;
    for line in text.lines() {
        let value = Value::Object(ObjectMap::from([("message".into(), line.into())]));
        let mut target = TargetValue { value, metadata: Value::Null, secrets: Secrets::new() };
        _ = runtime.resolve(&mut target, program, &zone);
        runtime.clear();
        take(black_box(&target.value))?;
    }
    Ok(())
}
