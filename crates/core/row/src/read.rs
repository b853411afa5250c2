//! A row from its line of JSON.

use std::fmt;

use jiff::fmt::temporal::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, Visitor};

use crate::row::NANOS_PER_MILLI;
use crate::{Copied, Level, Row, Text};

/// Why a line is not a row. It never quotes the line, which may be sensitive.
#[derive(Debug, thiserror::Error)]
pub enum MalformedRow {
    /// The line is not UTF-8.
    #[error("it is not UTF-8")]
    NotText,
    /// The line is not JSON, or has a key or a value that no row has. The number says where.
    #[error("unexpected JSON at byte {0}")]
    Json(usize),
    /// The named part of the row's time is absent or out of range.
    #[error("`{0}` is missing or invalid")]
    Invalid(&'static str),
}

/// The keys of a line. They are the fixed columns, except that all fields are under `fields`.
#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Key {
    Ts,
    TsNs,
    TsGuessed,
    Host,
    Service,
    Level,
    Message,
    ParseError,
    Fields,
    Origin,
    Seq,
}

impl Row {
    /// Replaces this row with the one that [`Row::write_json`] wrote as `line`.
    pub fn read_json(&mut self, line: &[u8]) -> Result<(), MalformedRow> {
        self.clear();
        let line = simdutf8::basic::from_utf8(line).map_err(|_| MalformedRow::NotText)?;
        let whole = self.keep_whole(line);
        let mut json = serde_json::Deserializer::from_str(line);
        let malformed = |error: serde_json::Error| MalformedRow::Json(error.column());
        let time = json.deserialize_map(RowVisitor { row: self, whole }).map_err(malformed)?;
        json.end().map_err(malformed)?;
        if !(0..i64::from(NANOS_PER_MILLI)).contains(&time.ts_ns) {
            return Err(MalformedRow::Invalid("ts_ns"));
        }
        self.ts = time.parse(self).ok_or(MalformedRow::Invalid("ts"))?;
        Ok(())
    }
}

/// The two keys that hold a row's time, as the line has them.
#[derive(Default)]
struct StoredTime {
    ts: Option<Text>,
    ts_ns: i64,
}

impl StoredTime {
    #[inline]
    fn parse(&self, row: &Row) -> Option<Timestamp> {
        let ts = DateTimeParser::new().parse_timestamp(row.bytes(self.ts?)).ok()?;
        if ts < Timestamp::UNIX_EPOCH {
            return None;
        }
        ts.checked_add(SignedDuration::from_nanos(self.ts_ns)).ok()
    }
}

/// Reads a line's outer object straight into `row`. `whole` is the row's copy of the line.
struct RowVisitor<'a> {
    row: &'a mut Row,
    whole: Copied,
}

/// Reads the object under `fields`.
struct FieldsVisitor<'a> {
    row: &'a mut Row,
    whole: Copied,
}

/// Reads one string.
struct TextVisitor<'a> {
    row: &'a mut Row,
    whole: Copied,
}

impl<'de> Visitor<'de> for RowVisitor<'_> {
    type Value = StoredTime;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a row")
    }

    #[inline]
    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let Self { row, whole } = self;
        let mut time = StoredTime::default();
        while let Some(key) = map.next_key()? {
            let mut text = || map.next_value_seed(TextVisitor { row, whole }).map(Some);
            match key {
                Key::Ts => time.ts = text()?,
                Key::Host => row.host = text()?,
                Key::Service => row.service = text()?,
                Key::Message => row.message = text()?,
                Key::ParseError => row.parse_error = text()?,
                Key::Origin => row.origin = text()?,
                Key::Level => {
                    let level = text()?.and_then(|name| Level::from_name(row.text(name)));
                    row.level = Some(level.ok_or_else(|| Error::custom("not a level"))?);
                }
                Key::TsNs => time.ts_ns = map.next_value()?,
                Key::TsGuessed => row.ts_guessed = map.next_value()?,
                Key::Seq => row.seq = Some(map.next_value()?),
                Key::Fields => map.next_value_seed(FieldsVisitor { row, whole })?,
            }
        }
        Ok(time)
    }
}

impl<'de> DeserializeSeed<'de> for FieldsVisitor<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for FieldsVisitor<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("fields")
    }

    #[inline]
    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let Self { row, whole } = self;
        while let Some(name) = map.next_key_seed(TextVisitor { row, whole })? {
            let value = map.next_value_seed(TextVisitor { row, whole })?;
            row.fields.push((name, value));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for TextVisitor<'_> {
    type Value = Text;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Text, D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for TextVisitor<'_> {
    type Value = Text;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a string")
    }

    #[inline(always)]
    fn visit_str<E>(self, text: &str) -> Result<Text, E> {
        Ok(self.row.keep_part(self.whole, text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn awkward_text(random: &mut fastrand::Rng) -> String {
        let alphabet = ['a', ' ', '"', '\\', '\n', '\0', '\u{1f}', 'é', '\u{2028}', '😀'];
        (0..random.usize(0..90)).map(|_| random.choice(alphabet).unwrap()).collect()
    }

    #[test]
    fn any_row_survives_its_json_and_another_parser_agrees() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let message = awkward_text(&mut random);
            let name = awkward_text(&mut random);
            let mut row = Row::default();
            row.ts = Timestamp::new(random.i64(0..4_000_000_000), random.i32(0..1_000_000_000)).unwrap();
            row.message = Some(row.keep(&message));
            row.level = random.choice(Level::ALL);
            row.seq = Some(random.i64(..));
            row.push_field(&name, &message);
            let mut line = Vec::new();
            row.write_json(&mut line);

            let independent: serde_json::Value = serde_json::from_slice(&line).unwrap();
            assert_eq!(independent["fields"][&name], message);
            let mut back = Row::default();
            back.read_json(&line).unwrap();
            assert_eq!((back.ts, back.level, back.seq), (row.ts, row.level, row.seq));
            assert_eq!(back.text(back.message.unwrap()), message);
            assert_eq!(back.field(&name), Some(message.as_str()));
        }
    }

    #[test]
    fn other_json_is_refused_rather_than_half_read() {
        let ts = r#""ts":"2026-01-01T00:00:00Z""#;
        for line in ["{}".into(), format!(r#"{{{ts},"extra":1}}"#), format!("{{{ts}}}{{{ts}}}")] {
            assert!(Row::default().read_json(line.as_bytes()).is_err(), "{line}");
        }
    }
}
