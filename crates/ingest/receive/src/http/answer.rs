//! Splunk's replies, which its clients act on.

use serde_json::{Value, json};

/// The HTTP status, Splunk's code, and its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Answer(u16, u16, &'static str);

impl Answer {
    pub(super) const SUCCESS: Self = Self(200, 0, "Success");
    pub(super) const HEALTHY: Self = Self(200, 17, "HEC is healthy");
    pub(super) const NO_TOKEN: Self = Self(401, 2, "Token is required");
    pub(super) const BAD_AUTHORIZATION: Self = Self(401, 3, "Invalid authorization");
    pub(super) const BAD_TOKEN: Self = Self(403, 4, "Invalid token");
    pub(super) const NO_DATA: Self = Self(400, 5, "No data");
    pub(super) const BAD_FORMAT: Self = Self(400, 6, "Invalid data format");
    pub(super) const BAD_ENCODING: Self =
        Self(400, 6, "Invalid data format: the body must be plain or whole gzip");
    pub(super) const NO_EVENT: Self = Self(400, 12, "Event field is required");
    pub(super) const BLANK_EVENT: Self = Self(400, 13, "Event field cannot be blank");
    pub(super) const NOT_FOUND: Self = Self(404, 404, "The requested URL was not found on this server");
    pub(super) const WRONG_METHOD: Self = Self(405, 405, "Method not allowed");
    pub(super) const TOO_LARGE: Self = Self(413, 413, "The request is too large: send smaller batches");
    pub(super) const BUSY: Self = Self(503, 9, "Server is busy");

    /// For any fault on this side: clients keep their events on a 503. The cause is for the log alone.
    pub(super) fn busy(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "a request is answered 503");
        Self::BUSY
    }

    pub(crate) fn into_reply(self) -> Value {
        let Self(status, code, text) = self;
        let mut headers = json!({"content-type": "application/json"});
        if self == Self::BUSY {
            headers["retry-after"] = "5".into();
        }
        let body = format!(r#"{{"text":"{text}","code":{code}}}"#);
        json!({"statusCode": status, "headers": headers, "body": body})
    }
}
