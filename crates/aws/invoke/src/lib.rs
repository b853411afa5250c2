//! Calls a Lambda function and waits for its reply.

use std::time::Duration;

use aws_sdk_lambda::Client;
use aws_sdk_lambda::config::retry::RetryConfig;
use aws_sdk_lambda::config::timeout::TimeoutConfig;
use aws_sdk_lambda::error::ProvideErrorMetadata;
use serde::Serialize;
use serde::de::DeserializeOwned;
use silt_s3::{describe, sdk_config};
use tokio::sync::OnceCell;

/// A little over the longest that a function can run.
const REPLY_TIMEOUT: Duration = Duration::from_secs(910);

#[derive(Debug, thiserror::Error)]
pub enum InvokeError {
    /// The account has no concurrency to spare. The function did not start.
    #[error("Lambda has no room for another invocation")]
    Throttled,
    /// The function started, and then failed, timed out or died.
    #[error("the worker failed: {0}")]
    Failed(String),
    #[error("cannot invoke {function}: {cause}")]
    Unreachable { function: String, cause: String },
}

pub struct Invoker {
    function: String,
    client: OnceCell<Client>,
}

impl Invoker {
    pub fn new(function: String) -> Self {
        Self { function, client: OnceCell::new() }
    }

    /// The SDK may send the request twice, so it must be safe to repeat.
    pub async fn invoke<R: DeserializeOwned>(&self, request: &impl Serialize) -> Result<R, InvokeError> {
        let connect = async || {
            let config = aws_sdk_lambda::config::Builder::from(sdk_config().await)
                .timeout_config(TimeoutConfig::builder().read_timeout(REPLY_TIMEOUT).build())
                .retry_config(RetryConfig::standard().with_max_attempts(2));
            Client::from_conf(config.build())
        };
        let unreachable = |cause| InvokeError::Unreachable { function: self.function.clone(), cause };
        let payload = serde_json::to_vec(request).map_err(|error| unreachable(error.to_string()))?;
        let call = self.client.get_or_init(connect).await.invoke().function_name(&self.function);
        let reply = call.payload(payload.into()).send().await.map_err(|error| match error.code() {
            Some("TooManyRequestsException") => InvokeError::Throttled,
            _ => unreachable(describe(&error)),
        })?;
        let body = reply.payload().map_or(&[][..], AsRef::as_ref);
        if reply.function_error().is_some() {
            return Err(InvokeError::Failed(String::from_utf8_lossy(body).into_owned()));
        }
        serde_json::from_slice(body)
            .map_err(|error| unreachable(format!("its reply is not understood: {error}")))
    }
}
