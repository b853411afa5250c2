//! Scans part of a lake for `silt search --remote`.

use anyhow::Result;
use silt_config::Config;
use silt_runtime::{Function, Invocation};
use silt_search::Engine;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> Result<()> {
    let function = Function::start(env!("CARGO_CRATE_NAME"))?;
    let megabytes: f64 = std::env::var("AWS_LAMBDA_FUNCTION_MEMORY_SIZE")?.parse()?;
    // It outlives each invocation, so a warm worker has the footers that it read before.
    let engine = Engine::new(&function.store, &Config::absent());
    let handle = async |assignment, invocation: Invocation| {
        let mut page = engine.answer(assignment).await?;
        let seconds = (function.clock)().duration_since(invocation.started_at).as_secs_f64();
        page.stats.invocations = 1;
        page.stats.lambda_gigabyte_seconds = seconds * megabytes / 1024.0;
        Ok(page)
    };
    function.serve(handle).await
}
