//! Workers as invocations of this same function. A worker never invokes another, so the chain
//! is two long and Lambda's loop detection, which allows sixteen, never sees a loop.

use anyhow::Context;
use async_trait::async_trait;
use serde_json::json;
use silt_compact::{CompactError, Remote, Result, TaskReport, TaskRequest};
use silt_invoke::{InvokeError, Invoker};

/// The key under which a worker's payload holds its task.
pub(crate) const TASK_KEY: &str = "silt_order";

pub(crate) struct SelfInvocation(Invoker);

impl SelfInvocation {
    pub(crate) fn new() -> anyhow::Result<Self> {
        let name = std::env::var("AWS_LAMBDA_FUNCTION_NAME").context("this program runs in AWS Lambda")?;
        Ok(Self(Invoker::new(name)))
    }
}

#[async_trait]
impl Remote for SelfInvocation {
    async fn run(&self, request: &TaskRequest) -> Option<Result<TaskReport>> {
        match self.0.invoke(&json!({TASK_KEY: request})).await {
            Ok(result) => Some(result),
            Err(InvokeError::Throttled) => None,
            Err(error @ InvokeError::Failed(_)) => Some(Err(CompactError::Broken(error.to_string()))),
            Err(error) => {
                tracing::warn!(%error, "running the task here instead");
                None
            }
        }
    }
}
