//! What an S3 notification says, whether it came directly or through EventBridge.
//!
//! The registrar, the receiver and the forwarder all learn of new objects through [`created_objects`].

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// The URLs of the objects that `event` reports as created, if it is from S3 at all.
pub fn created_objects(event: &Value) -> Option<Vec<String>> {
    if event["source"] == "aws.s3" {
        // EventBridge is not known to encode keys, but some senders of its events write `=` as `%3D`.
        let url = url_in(&event["detail"], |key| key.replace("%3D", "="));
        return match url {
            Some(url) if event["detail-type"] == "Object Created" => Some(vec![url]),
            _ => Some(Vec::new()),
        };
    }
    if event["Event"] == "s3:TestEvent" {
        return Some(Vec::new());
    }
    let is_creation =
        |record: &&Value| record["eventName"].as_str().is_none_or(|name| name.contains("ObjectCreated"));
    let form_decode = |key: &str| percent_decode_str(&key.replace('+', " ")).decode_utf8_lossy().into_owned();
    let records = event["Records"].as_array()?.iter().filter(is_creation);
    Some(records.filter_map(|record| url_in(&record["s3"], form_decode)).collect())
}

fn url_in(detail: &Value, decode: impl Fn(&str) -> String) -> Option<String> {
    Some(format!("s3://{}/{}", detail["bucket"]["name"].as_str()?, decode(detail["object"]["key"].as_str()?)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_are_decoded_once_and_only_where_s3_encodes_them() {
        let detail = json!({"bucket": {"name": "b"}, "object": {"key": "dt%3D2026-01-01/a+b%2Bc%2520.gz"}});
        let direct = json!({"Records": [{"eventName": "ObjectCreated:Put", "s3": detail}]});
        assert_eq!(created_objects(&direct).unwrap(), ["s3://b/dt=2026-01-01/a b+c%20.gz"]);
        let bridged = json!({"source": "aws.s3", "detail-type": "Object Created", "detail": detail});
        assert_eq!(created_objects(&bridged).unwrap(), ["s3://b/dt=2026-01-01/a+b%2Bc%2520.gz"]);
    }
}
