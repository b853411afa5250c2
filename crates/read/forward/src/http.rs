//! An HTTP client for one endpoint. It follows no redirect, uses no proxy and retries nothing.

use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use silt_s3::describe_chain;

use crate::auth::Auth;
use crate::sink::{Failure, misconfigured, with_timeout};
use crate::tls;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 64 << 20;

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
        let mut builder = Request::builder().method(method).uri(format!("{}{path}", self.url));
        for (name, value) in headers {
            builder = builder.header(*name, *value);
        }
        let mut request = builder.body(Bytes::from(body)).map_err(misconfigured)?;
        self.auth.apply(&mut request, headers).await?;
        with_timeout(self.exchange(request)).await
    }

    async fn exchange(&self, request: Request<Bytes>) -> Result<(StatusCode, Bytes), Failure> {
        let reply = self.client.request(request.map(Full::new)).await;
        let reply = reply.map_err(|error| Failure::Unavailable(describe_chain(&error)))?;
        let status = reply.status();
        let body = Limited::new(reply.into_body(), MAX_REPLY_BYTES).collect().await;
        let body = body.map_err(|error| Failure::Unavailable(describe_chain(&*error)))?;
        Ok((status, body.to_bytes()))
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
