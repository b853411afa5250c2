//! The reply, and its exact size as JSON.

use serde::Serialize;
use serde_json::value::RawValue;

/// Lambda refuses a reply of more than 6 MiB and a few bytes, and does not tell the function.
pub const MAX_REPLY_BYTES: usize = (6 << 20) - 1;

/// The answer to each record of an [`Event`](super::Event). Serialise it to get what Firehose expects.
#[derive(Debug, Serialize)]
pub struct Reply {
    records: Vec<Answer>,
    #[serde(skip)]
    size: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    record_id: String,
    result: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kafka_record_value: Option<Box<RawValue>>,
}

#[derive(Clone, Copy, Debug, Serialize)]
enum Verdict {
    Ok,
    Dropped,
    ProcessingFailed,
}

/// The rows would make the reply too large. Their record is still answered as dropped.
pub(super) struct NoRoom;

impl Reply {
    /// Starts with every record dropped, so that there is always room to answer them all.
    pub(super) fn new(ids: impl Iterator<Item = String>) -> Self {
        let dropped =
            |record_id| Answer { record_id, result: Verdict::Dropped, data: None, kafka_record_value: None };
        let mut reply = Self { records: ids.map(dropped).collect(), size: 0 };
        reply.size = serde_json::to_vec(&reply).expect("strings make valid JSON").len();
        reply
    }

    pub(super) fn fail(&mut self, index: usize) {
        self.records[index].result = Verdict::ProcessingFailed;
        self.size += "ProcessingFailed".len() - "Dropped".len();
    }

    /// Answers a record with `rows` if there is room.
    pub(super) fn try_deliver(&mut self, index: usize, rows: &[u8], is_kafka: bool) -> Result<(), NoRoom> {
        let answer = &mut self.records[index];
        let (key, slot) = if is_kafka {
            ("kafkaRecordValue", &mut answer.kafka_record_value)
        } else {
            ("data", &mut answer.data)
        };
        let added = r#","":"""#.len() + key.len() + base64_simd::STANDARD.encoded_length(rows.len());
        let size = self.size + added + "Ok".len() - "Dropped".len();
        if size > MAX_REPLY_BYTES {
            return Err(NoRoom);
        }
        *slot = Some(quoted_base64(rows));
        answer.result = Verdict::Ok;
        self.size = size;
        Ok(())
    }

    /// The length of the reply as JSON.
    pub fn size(&self) -> usize {
        self.size
    }
}

/// Raw JSON is checked many times faster than a string is escaped.
fn quoted_base64(bytes: &[u8]) -> Box<RawValue> {
    let mut json = String::with_capacity(base64_simd::STANDARD.encoded_length(bytes.len()) + 2);
    json.push('"');
    base64_simd::STANDARD.encode_append(bytes, &mut json);
    json.push('"');
    RawValue::from_string(json).expect("base64 needs no escapes")
}
