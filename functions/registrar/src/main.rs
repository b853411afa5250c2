//! Keeps Glue in step with the lake, on S3 events and on a schedule.

use anyhow::{Result, bail};
use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent};
use serde_json::{Value, json};
use silt_catalog::{Hint, Registrar};
use silt_runtime::{Function, Invocation};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let function = Function::start(env!("CARGO_CRATE_NAME"))?;
    let registrar = silt_glue::registrar(function.store.clone(), function.config.clone()).await?;
    let handle = async |event: Value, invocation: Invocation| {
        if event["Records"][0]["eventSource"] == "aws:sqs" {
            return Ok(json!(from_queue(&registrar, serde_json::from_value(event)?, invocation).await));
        }
        match registrar.follow(&[Hint::of(&event)], invocation.started_at).await.pop_first() {
            Some((_, why)) => bail!("{why}"),
            None => Ok(json!({})),
        }
    };
    function.serve(handle).await
}

/// Only the messages that failed go back to the queue.
async fn from_queue(registrar: &Registrar, batch: SqsEvent, invocation: Invocation) -> SqsBatchResponse {
    let mut response = SqsBatchResponse::default();
    let mut fail = |id: &str, why: &str| {
        tracing::error!(message_id = id, why, "a message goes back to the queue");
        response.add_failure(id);
    };
    let mut ids = Vec::new();
    let mut hints = Vec::new();
    for message in batch.records {
        let id = message.message_id.unwrap_or_default();
        match serde_json::from_str(&message.body.unwrap_or_default()) {
            Ok(event) => {
                hints.push(Hint::of(&event));
                ids.push(id);
            }
            Err(_) => fail(&id, "its body is not JSON"),
        }
    }
    for (index, why) in registrar.follow(&hints, invocation.started_at).await {
        fail(&ids[index], &why.to_string());
    }
    response
}
