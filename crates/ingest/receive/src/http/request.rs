//! A request, as a function URL presents it. It holds a token, so it has no `Debug`.

use std::collections::HashMap;

use bytes::Bytes;
use jiff::Timestamp;
use serde::Deserialize;
use silt_envelope::Sender;
use silt_gzip::{GunzipError, gunzip};
use xxhash_rust::xxh3::xxh3_64;

use super::Answer;

/// Lambda takes 6 MB, and logs rarely shrink more than twentyfold.
const MAX_UNPACKED_BYTES: usize = 128 << 20;
const MAX_QUERY_VALUE_BYTES: usize = 4096;
/// HEC's keys that become fields. The query string gives defaults, which an event can override.
pub(super) const METADATA: [&str; 3] = ["source", "sourcetype", "index"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    pub(super) raw_path: String,
    #[serde(default)]
    raw_query_string: String,
    #[serde(default)]
    headers: HashMap<String, String>,
    request_context: Context,
    body: Option<String>,
    #[serde(default)]
    is_base64_encoded: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    #[serde(default)]
    request_id: String,
    http: Http,
}

#[derive(Deserialize)]
struct Http {
    method: String,
}

impl Request {
    pub(super) fn method(&self) -> &str {
        &self.request_context.http.method
    }

    fn header(&self, wanted: &str) -> Option<&str> {
        self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    }

    /// The token in the `Authorization` header. With Basic authentication it is the password.
    pub(super) fn token(&self) -> Result<Vec<u8>, Answer> {
        let header = self.header("authorization").ok_or(Answer::NO_TOKEN)?;
        let (scheme, credentials) = header.split_once(' ').unwrap_or((header, ""));
        match (scheme.to_ascii_lowercase().as_str(), credentials.trim()) {
            ("splunk" | "bearer" | "", "") => Err(Answer::NO_TOKEN),
            ("splunk" | "bearer", token) => Ok(token.into()),
            ("basic", encoded) => {
                let pair = base64_simd::STANDARD.decode_to_vec(encoded).unwrap_or_default();
                pair.splitn(2, |byte| *byte == b':').nth(1).map(Vec::from).ok_or(Answer::BAD_AUTHORIZATION)
            }
            _ => Err(Answer::BAD_AUTHORIZATION),
        }
    }

    /// The body, decoded and decompressed. A blank one is refused.
    pub(super) fn body(&self) -> Result<Bytes, Answer> {
        let sent = self.body.as_deref().unwrap_or_default();
        let mut body = match self.is_base64_encoded {
            true => base64_simd::STANDARD.decode_to_vec(sent).map_err(|_| Answer::BAD_ENCODING)?,
            false => sent.into(),
        };
        let claims_plain = matches!(self.header("content-encoding"), None | Some("" | "identity"));
        if body.starts_with(&silt_gzip::MAGIC) {
            body = gunzip(&body, MAX_UNPACKED_BYTES).map_err(|error| match error {
                GunzipError::TooLarge => Answer::TOO_LARGE,
                GunzipError::Damaged(_) => Answer::BAD_ENCODING,
            })?;
        } else if body.starts_with(&[0x1f]) || !claims_plain && str::from_utf8(&body).is_err() {
            // Gzip that was taken for text on its way, or another compression. Its rows would be noise.
            return Err(Answer::BAD_ENCODING);
        }
        if body.trim_ascii().is_empty() { Err(Answer::NO_DATA) } else { Ok(body.into()) }
    }

    /// Two requests with the same body may be different events, so each has its own origin.
    pub(super) fn sender(&self, now: Timestamp) -> Sender {
        let origin = xxh3_64(format!("{} {now}", self.request_context.request_id).as_bytes());
        let query = |wanted: &str| {
            let mut pairs = form_urlencoded::parse(self.raw_query_string.as_bytes());
            let (_, value) = pairs.find(|(name, value)| name == wanted && !value.is_empty())?;
            Some(value[..value.floor_char_boundary(MAX_QUERY_VALUE_BYTES)].to_owned())
        };
        let fields = METADATA.into_iter().filter_map(|name| Some((name.to_owned(), query(name)?))).collect();
        Sender { origin: format!("{origin:016x}"), host: query("host"), fields }
    }
}
