//! Takes in logs by HTTP, from Kafka and from other buckets.

use anyhow::Result;
use silt_receive::{Handled, Receiver};
use silt_runtime::{Function, Invocation};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    silt_ingest::isolate_programs();
    let function = Function::start(env!("CARGO_CRATE_NAME"))?;
    let receiver = Receiver::new(function.config.clone(), function.store.clone());
    let handle = async |event: serde_json::Value, invocation: Invocation| {
        let Handled { reply, ingested } = receiver.handle(event, invocation.started_at).await?;
        for (source, tally) in ingested {
            function.emit_counts(&source, tally.metrics());
        }
        Ok(reply)
    };
    function.serve(handle).await
}
