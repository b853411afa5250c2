//! Calls a Lambda function and waits for its reply.
//!
//! An [`Invoker`] stands for one function, and exchanges JSON with it. An [`InvokeError`] says whether the function
//! started, from which the caller decides to wait, to give up, or to do the work itself.

use std::time::Duration;

use aws_sdk_lambda::Client;
use aws_sdk_lambda::config::retry::RetryConfig;
use aws_sdk_lambda::config::timeout::TimeoutConfig;
use aws_sdk_lambda::error::ProvideErrorMetadata;
use serde::Serialize;
use serde::de::DeserializeOwned;
use silt_s3::{AwsError, sdk_config};
use tokio::sync::OnceCell;

/// A little over the longest that a function can run.
const REPLY_TIMEOUT: Duration = Duration::from_secs(910);

/// Why an invocation gave no result.
#[derive(Debug, thiserror::Error)]
pub enum InvokeError {
    /// The account has no concurrency to spare. The function did not start.
    #[error("Lambda has no room for another invocation")]
    Throttled,
    /// The function started, and then failed, timed out or died.
    #[error("the worker failed: {0}")]
    Failed(String),
    /// No usable reply came. The function may or may not have run.
    #[error("cannot invoke {function}: {cause}")]
    Unreachable {
        /// The function's name or ARN.
        function: String,
        /// The step that failed.
        cause: CallError,
    },
}

/// The step at which a call to a function failed.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The request could not be written as JSON.
    #[error(transparent)]
    Encode(serde_json::Error),
    /// Lambda refused the call, or did not answer.
    #[error(transparent)]
    Aws(AwsError),
    /// The reply is not of the type that the caller expects.
    #[error("its reply is not understood: {0}")]
    Decode(serde_json::Error),
}

/// A client for one Lambda function.
pub struct Invoker {
    function: String,
    client: OnceCell<Client>,
}

impl Invoker {
    /// For the function with this name or ARN. Nothing is contacted until it is used.
    pub fn new(function: String) -> Self {
        Self { function, client: OnceCell::new() }
    }

    /// Runs the function on `request` and returns its reply.
    ///
    /// The SDK may send the request twice, so it must be safe to repeat.
    pub async fn invoke<R: DeserializeOwned>(&self, request: &impl Serialize) -> Result<R, InvokeError> {
        let unreachable = |cause| InvokeError::Unreachable { function: self.function.clone(), cause };
        let payload = serde_json::to_vec(request).map_err(|error| unreachable(CallError::Encode(error)))?;
        let call = self.client().await.invoke().function_name(&self.function).payload(payload.into());
        let reply = match call.send().await {
            Ok(reply) => reply,
            Err(error) if error.code() == Some("TooManyRequestsException") => {
                return Err(InvokeError::Throttled);
            }
            Err(error) => return Err(unreachable(CallError::Aws(error.into()))),
        };
        let body = reply.payload().map_or(&[][..], AsRef::as_ref);
        if reply.function_error().is_some() {
            return Err(InvokeError::Failed(String::from_utf8_lossy(body).into_owned()));
        }
        serde_json::from_slice(body).map_err(|error| unreachable(CallError::Decode(error)))
    }

    async fn client(&self) -> &Client {
        let connect = async || {
            let config = aws_sdk_lambda::config::Builder::from(sdk_config().await)
                .timeout_config(TimeoutConfig::builder().read_timeout(REPLY_TIMEOUT).build())
                .retry_config(RetryConfig::standard().with_max_attempts(2));
            Client::from_conf(config.build())
        };
        self.client.get_or_init(connect).await
    }
}
