//! An HTTP client for one endpoint. It follows no redirect and retries nothing.

use std::error::Error;
use std::fmt::Display;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Method, Request, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use silt_lake::Clock;

use crate::login::Login;
use crate::sink::{Failure, in_time};
use crate::tls;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 64 << 20;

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
        let soon = self.now() + Duration::from_secs(120);
        let mut cached = self.credentials.lock().await;
        if let Some(fresh) = cached.as_ref().filter(|known| known.expiry().is_none_or(|end| end > soon)) {
            return Ok(fresh.clone());
        }
        let provider = silt_s3::sdk_config().await.credentials_provider();
        let provider = provider.ok_or_else(|| misconfigured("there are no AWS credentials"))?;
        let loaded = provider.provide_credentials().await.map_err(|error| misconfigured(causes(&error)))?;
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
        let (method, url) = (request.method().as_str(), request.uri().to_string());
        let signable =
            SignableRequest::new(method, url, headers.iter().copied(), body).map_err(misconfigured)?;
        let (signature, _) = sign(signable, &parameters).map_err(misconfigured)?.into_parts();
        signature.apply_to_request_http1x(request);
        Ok(())
    }
}

pub(crate) struct Endpoint {
    url: String,
    auth: Auth,
    client: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
}

impl Endpoint {
    pub(crate) fn new(url: &str, ca: Option<&str>, auth: Auth) -> Result<Self, Failure> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let tls = HttpsConnectorBuilder::new().with_tls_config(tls::client_config(ca)?);
        let client = Client::builder(TokioExecutor::new())
            .build(tls.https_or_http().enable_http1().wrap_connector(tcp));
        Ok(Self { url: url.trim_end_matches('/').to_owned(), auth, client })
    }

    /// The status and the body of the reply. `path` starts with a slash.
    pub(crate) async fn call(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: Vec<u8>,
    ) -> Result<(StatusCode, Bytes), Failure> {
        let builder = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let builder = headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, *value));
        let mut request = builder.body(Bytes::from(body)).map_err(misconfigured)?;
        match &self.auth {
            Auth::None => {}
            Auth::Header(value) => _ = request.headers_mut().insert(AUTHORIZATION, value.clone()),
            Auth::SigV4(signer) => signer.sign(&mut request, headers).await?,
        }
        in_time(async {
            let reply = self.client.request(request.map(Full::new)).await;
            let (head, body) = reply.map_err(|error| Failure::Unavailable(causes(&error)))?.into_parts();
            let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
            Ok((head.status, body.map_err(|error| Failure::Unavailable(causes(&*error)))?.to_bytes()))
        })
        .await
    }
}

/// What a status other than success means. `detail` must not quote a row.
pub(crate) fn failure_of(status: StatusCode, detail: &str) -> Failure {
    let text = format!("{status} {detail}").trim_end().to_owned();
    match status.as_u16() {
        413 => Failure::TooLarge,
        429 | 503 | 504 => Failure::Overloaded(text),
        408 | 500.. => Failure::Unavailable(text),
        _ => Failure::Misconfigured(text),
    }
}

fn misconfigured(cause: impl Display) -> Failure {
    Failure::Misconfigured(cause.to_string())
}

fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |cause| (*cause).source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
