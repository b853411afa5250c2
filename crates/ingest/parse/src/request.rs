//! The request line of HTTP, which several kinds of access log quote.

use crate::draft::Draft;
use crate::scan::word;

/// `GET /path HTTP/1.1`. What scanners send in its place is kept whole.
pub(crate) fn read_request(request: &str, draft: &mut Draft) {
    let (method, rest) = word(request);
    if rest.is_empty() || method.is_empty() || !method.bytes().all(|byte| byte.is_ascii_uppercase()) {
        return draft.field_unless_dash("request", request);
    }
    let (path, protocol) = match rest.bytes().rposition(|byte| byte == b' ') {
        Some(space) if rest[space..].starts_with(" HTTP/") => (&rest[..space], &rest[space + 1..]),
        _ => (rest, ""),
    };
    draft.field("method", method);
    draft.field("path", path);
    draft.field_unless_dash("protocol", protocol);
}
