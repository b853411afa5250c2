//! Firehose's processor: records in, rows out.

use anyhow::Result;
use silt_ingest::Transformers;
use silt_ingest::firehose::{self, Handled};
use silt_runtime::{Function, Invocation};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    silt_ingest::isolate_programs();
    let function = Function::start(env!("CARGO_CRATE_NAME"))?;
    let transformers = Transformers::new(function.config.clone());
    let handle = async |event, invocation: Invocation| {
        let Handled { reply, source, tally, overflowed } =
            firehose::handle(event, &transformers, &function.store, invocation.started_at).await?;
        tracing::debug!(%source, overflowed, reply_bytes = reply.size(), "transformed a batch");
        function.emit_counts(&source, tally.metrics());
        Ok(reply)
    };
    function.serve(handle).await
}
