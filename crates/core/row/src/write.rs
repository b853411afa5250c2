//! A row as one line of JSON.

use jiff::Timestamp;
use jiff::tz::Offset;

use crate::{Row, Text};

/// Most names and values are no longer than this, and are checked and copied as one block.
const BLOCK: usize = 16;

impl Row {
    /// Appends the row and a newline to `out`. Absent values are left out.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        write_time(self.ts, out);
        let (_, nanos) = self.split_time();
        if nanos != 0 {
            write_number(out, b",\"ts_ns\":", nanos.into());
        }
        if self.ts_guessed {
            out.extend_from_slice(b",\"ts_guessed\":true");
        }
        self.write_text(out, b",\"host\":", self.host);
        self.write_text(out, b",\"service\":", self.service);
        if let Some(level) = self.level {
            out.extend_from_slice(b",\"level\":\"");
            out.extend_from_slice(level.name().as_bytes());
            out.push(b'"');
        }
        self.write_text(out, b",\"message\":", self.message);
        if self.parse_error.is_some() {
            // This key is too long to be a `lead`.
            out.extend_from_slice(b",\"parse_error\"");
            self.write_text(out, b":", self.parse_error);
        }
        if !self.fields.is_empty() {
            out.extend_from_slice(b",\"fields\":");
            let mut lead = b'{';
            for (name, value) in &self.fields {
                self.write_text(out, &[lead], Some(*name));
                self.write_text(out, b":", Some(*value));
                lead = b',';
            }
            out.push(b'}');
        }
        self.write_text(out, b",\"origin\":", self.origin);
        if let Some(seq) = self.seq {
            write_number(out, b",\"seq\":", seq);
        }
        out.extend_from_slice(b"}\n");
    }

    /// Appends `lead` and then `text` as a JSON string, or nothing if there is no text. `lead` and two quotes
    /// must fit in a [`BLOCK`].
    #[inline(always)]
    fn write_text<const N: usize>(&self, out: &mut Vec<u8>, lead: &[u8; N], text: Option<Text>) {
        let Some(text) = text else { return };
        match self.block_at::<BLOCK>(text) {
            Some(block) if text.len() <= BLOCK && !needs_escape(block, text.len()) => {
                // Copies of a fixed size are quicker than exact ones. So fill some room with quotes, copy the
                // lead and the whole block around the opening quote, close the string, and cut off the excess.
                let start = out.len();
                out.extend_from_slice(&[b'"'; 2 * BLOCK]);
                let room = &mut out[start..][..2 * BLOCK];
                room[..N].copy_from_slice(lead);
                room[N + 1..][..BLOCK].copy_from_slice(block);
                room[N + 1 + text.len()] = b'"';
                out.truncate(start + N + text.len() + 2);
            }
            _ => {
                out.extend_from_slice(lead);
                json_escape_simd::escape_into(self.text(text), out);
            }
        }
    }
}

/// What a line from [`Row::write_json`] says of the event itself. That leaves out its origin and `seq`, and its
/// time if that was guessed.
pub fn event_part(json: &[u8]) -> &[u8] {
    const TIME_BYTES: usize = r#"{"ts":"2026-01-01T08:00:00.000Z""#.len();
    const ORIGIN: &[u8] = br#","origin":""#;
    // Every row that is ingested has an origin, which comes after any field of that name.
    let end = json.windows(ORIGIN.len()).rposition(|window| window == ORIGIN).unwrap_or(json.len());
    let event = &json[..end];
    let mut rest = event.get(TIME_BYTES..).unwrap_or_default();
    if let Some(nanos) = rest.strip_prefix(br#","ts_ns":"#) {
        rest = &nanos[nanos.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
    }
    if rest.starts_with(br#","ts_guessed":true"#) { rest } else { event }
}

/// Whether JSON must escape any of the first `length` bytes. It has no branches, so that it compiles to a few
/// vector instructions.
#[inline(always)]
fn needs_escape(block: &[u8; BLOCK], length: usize) -> bool {
    let mut found = false;
    for (index, byte) in block.iter().enumerate() {
        found |= ((index as i8) < length as i8) & ((*byte < b' ') | (*byte == b'"') | (*byte == b'\\'));
    }
    found
}

/// Opens the line with `{"ts":"2026-01-02T03:04:05.678Z"`. A general formatter would be much slower.
#[inline]
fn write_time(ts: Timestamp, out: &mut Vec<u8>) {
    let time = Offset::UTC.to_datetime(ts);
    let two_digits = |number: i16| [b'0' + number as u8 / 10, b'0' + number as u8 % 10];
    let [y0, y1] = two_digits(time.year() / 100);
    let [y2, y3] = two_digits(time.year() % 100);
    let [m0, m1] = two_digits(time.month().into());
    let [d0, d1] = two_digits(time.day().into());
    let [h0, h1] = two_digits(time.hour().into());
    let [i0, i1] = two_digits(time.minute().into());
    let [s0, s1] = two_digits(time.second().into());
    let millis = time.millisecond();
    let [_, f0] = two_digits(millis / 100);
    let [f1, f2] = two_digits(millis % 100);
    out.extend_from_slice(b"{\"ts\":\"");
    out.extend_from_slice(&[y0, y1, y2, y3, b'-', m0, m1, b'-']);
    out.extend_from_slice(&[d0, d1, b'T', h0, h1, b':', i0, i1]);
    out.extend_from_slice(&[b':', s0, s1, b'.', f0, f1, f2, b'Z', b'"']);
}

#[inline]
fn write_number(out: &mut Vec<u8>, lead: &[u8], number: i64) {
    out.extend_from_slice(lead);
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}
