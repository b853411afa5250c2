//! The settings that every AWS client starts from.

use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use tokio::sync::OnceCell;

/// Credentials, region and endpoint from the usual places. Loaded on first use,
/// since most transformer invocations never call AWS.
pub async fn sdk_config() -> &'static SdkConfig {
    static CONFIG: OnceCell<SdkConfig> = OnceCell::const_new();
    CONFIG.get_or_init(|| Box::pin(load())).await
}

async fn load() -> SdkConfig {
    let https = aws_smithy_http_client::Builder::new().build_with_connector_fn(|settings, components| {
        let mut connector = aws_smithy_http_client::Connector::builder();
        connector.set_connector_settings(settings.cloned());
        connector.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
        let proxy = aws_smithy_http_client::proxy::ProxyConfig::from_env();
        connector.proxy_config(proxy).tls_provider(Provider::Rustls(CryptoMode::Ring)).build()
    });
    // The read timeout covers sending the body too, so it leaves room for the largest file.
    let timeouts = TimeoutConfig::builder().read_timeout(Duration::from_secs(300)).build();
    aws_config::defaults(BehaviorVersion::latest())
        .http_client(https)
        .retry_config(
            RetryConfig::standard().with_max_attempts(5).with_initial_backoff(Duration::from_millis(200)),
        )
        .timeout_config(timeouts)
        .load()
        .await
}
