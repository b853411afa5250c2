//! How a request proves who sent it: with a fixed header, or with an AWS signature.

use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Request};
use silt_lake::Clock;
use silt_s3::describe_chain;

use crate::login::Login;
use crate::sink::{Failure, misconfigured};

/// Credentials are replaced this long before they expire, so that none expires during a request.
const REFRESH_MARGIN: Duration = Duration::from_secs(120);

pub(crate) enum Auth {
    None,
    Header(HeaderValue),
    SigV4(Signer),
}

impl Auth {
    pub(crate) fn of(login: Login) -> Result<Self, Failure> {
        let text = match login {
            Login::Password { username, password } => {
                format!("Basic {}", base64_simd::STANDARD.encode_to_string(format!("{username}:{password}")))
            }
            Login::ApiKey { api_key } => format!("ApiKey {}", api_key.trim()),
        };
        let mut value = HeaderValue::try_from(text).map_err(misconfigured)?;
        value.set_sensitive(true);
        Ok(Self::Header(value))
    }

    /// Adds the proof to `request`. A signature also covers `headers`, which the request must already have.
    pub(crate) async fn apply(
        &self,
        request: &mut Request<Bytes>,
        headers: &[(&str, &str)],
    ) -> Result<(), Failure> {
        match self {
            Self::None => {}
            Self::Header(value) => {
                request.headers_mut().insert(AUTHORIZATION, value.clone());
            }
            Self::SigV4(signer) => signer.sign(request, headers).await?,
        }
        Ok(())
    }
}

pub(crate) struct Signer {
    service: &'static str,
    pub region: String,
    clock: Clock,
    credentials: tokio::sync::Mutex<Option<Credentials>>,
}

impl Signer {
    /// For `region`, or else for the one that the SDKs use.
    pub(crate) async fn new(
        service: &'static str,
        region: Option<&str>,
        clock: Clock,
    ) -> Result<Self, Failure> {
        let region = region.or(silt_s3::sdk_config().await.region().map(AsRef::as_ref));
        let region = region.ok_or_else(|| misconfigured("no AWS region is set"))?.to_owned();
        Ok(Self { service, region, clock, credentials: None.into() })
    }

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + (self.clock)().as_duration().unsigned_abs()
    }

    async fn credentials(&self) -> Result<Credentials, Failure> {
        let soon = self.now() + REFRESH_MARGIN;
        let mut cached = self.credentials.lock().await;
        if let Some(fresh) = cached.as_ref().filter(|known| known.expiry().is_none_or(|end| end > soon)) {
            return Ok(fresh.clone());
        }
        let provider = silt_s3::sdk_config().await.credentials_provider();
        let provider = provider.ok_or_else(|| misconfigured("there are no AWS credentials"))?;
        let loaded =
            provider.provide_credentials().await.map_err(|error| misconfigured(describe_chain(&error)))?;
        Ok(cached.insert(loaded).clone())
    }

    async fn sign(&self, request: &mut Request<Bytes>, headers: &[(&str, &str)]) -> Result<(), Failure> {
        let identity = self.credentials().await?.into();
        let parameters = SigningParams::builder()
            .identity(&identity)
            .region(&self.region)
            .name(self.service)
            .time(self.now())
            .settings(SigningSettings::default());
        let parameters = parameters.build().map_err(misconfigured)?.into();
        let body = SignableBody::Bytes(request.body());
        let method = request.method().as_str();
        let url = request.uri().to_string();
        let signable =
            SignableRequest::new(method, url, headers.iter().copied(), body).map_err(misconfigured)?;
        let (signature, _) = sign(signable, &parameters).map_err(misconfigured)?.into_parts();
        signature.apply_to_request_http1x(request);
        Ok(())
    }
}
