//! The `silt` command.

mod commands;
mod context;
mod table;
mod terminal;

use std::process::ExitCode;

use clap::parser::ValueSource;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::context::Context;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A serverless log lake for AWS, which also runs in a local directory.
#[derive(Parser)]
#[command(name = "silt", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

/// Each thread that waits on a disk keeps megabytes of its own, and Tokio would start 512.
const MAX_BLOCKING_THREADS: usize = 64;

fn main() -> ExitCode {
    silt_ingest::isolate_programs();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.enable_all().max_blocking_threads(MAX_BLOCKING_THREADS + 2 * cores);
    runtime.build().expect("the system can start threads").block_on(run())
}

async fn run() -> ExitCode {
    let matches =
        Arguments::command().get_matches_from(commands::with_negations_as_text(std::env::args_os()));
    let Arguments { command, mut context } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    context.names_lake = matches.value_source("lake") != Some(ValueSource::DefaultValue);
    match command.run(&context).await {
        Ok(code) => code,
        Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::complain(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
