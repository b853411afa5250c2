//! JSON objects, which are framed by reading them.

use std::ops::ControlFlow::{self, Continue};

use silt_config::Format;

use super::Framer;
use crate::json::{self, Fault, Stop};
use crate::promote::{Dialect, Survey};
use crate::scan::trim_ending;

const LIKELY_OBJECT_BYTES: usize = 1024;
/// Each line of a broken object may start another that is read just as far. Once that has cost this many
/// readings of the whole text, objects are confined to their lines.
const MAX_REREADINGS: usize = 8;

impl<'a> Framer<'a> {
    /// Each object of a list is an event. The brackets are skipped without being matched, so
    /// that a file which is one long list can be read in pieces.
    #[inline]
    pub(super) fn list_punctuation(&self, text: &str) -> Option<usize> {
        let after = |text: &'_ str, token| Some(text.strip_prefix(token)?.trim_ascii_start().len());
        let rest = match text.as_bytes()[0] {
            b',' if self.follows_object => return Some(1),
            b']' if self.follows_object => {
                text[1..].trim_ascii_start().strip_prefix('}').unwrap_or(&text[1..])
            }
            b'[' if self.reads_json() => {
                Some(text[1..].trim_ascii_start()).filter(|rest| json::opens_object(rest))?
            }
            b'{' if self.reads_json() && text[1..].trim_ascii_start().starts_with("\"Records\"") => {
                let tail = |length: usize| &text[text.len() - length..];
                let records = ["{", "\"Records\"", ":", "["]
                    .into_iter()
                    .try_fold(text, |rest, token| after(rest, token).map(tail))?;
                let is_trail = || {
                    let near = &records[..records.floor_char_boundary(1 << 16)];
                    let (Ok(first) | Err(first)) = json::extent(near);
                    near.starts_with('{') && near[..first].contains("\"eventVersion\"")
                };
                match self.parser.format {
                    Format::Cloudtrail if records.starts_with("]}") => &records[2..],
                    Format::Cloudtrail => records,
                    _ => Some(records).filter(|_| is_trail())?,
                }
            }
            _ => return None,
        };
        Some(text.len() - rest.len())
    }

    /// Handles the object at `start` and returns its end, or `None` if it is to be read as lines.
    #[inline]
    pub(super) fn object(&mut self, start: usize) -> ControlFlow<(), Option<usize>> {
        let rest = self.room_for_object(start);
        if self.reads_containers()
            && matches!(rest.as_bytes().get(1..6), Some(b"\"log\"" | b"\"stre" | b"\"attr"))
            && let Some(end) =
                self.container(|piece, text| piece.read_docker(&text[..start + rest.len()], start))?
        {
            return Continue(Some(end));
        }
        self.flush_containers(false)?;
        // The object's end is not known yet. Most end with their line.
        let near = &rest[..rest.floor_char_boundary(LIKELY_OBJECT_BYTES)];
        let line = memchr::memchr(b'\n', near.as_bytes()).map_or(near, |end| &near[..end]);
        self.draft.start(self.clock.arrival, line);
        let end = match json::flatten(self.parser, rest, self.draft) {
            Ok(length) => start + length,
            Err(stop) => return self.broken_object(start, rest, stop),
        };
        let survey = Survey::of(self.draft, 0);
        let is_wanted = match survey.dialect {
            Dialect::CloudWatch if self.cloudwatch(start..end)? => return Continue(Some(end)),
            Dialect::Otlp if self.reads_json() && self.otlp(start..end)? => return Continue(Some(end)),
            Dialect::Wrapper | Dialect::AgentSyslog | Dialect::AgentAccess => self.reads_containers(),
            _ => self.reads_json(),
        };
        if !is_wanted {
            self.reread += end - start;
            return Continue(None);
        }
        json::interpret(self.parser, &survey, &self.clock, self.draft);
        self.emit(start..end)?;
        Continue(Some(end))
    }

    #[inline]
    fn room_for_object(&mut self, start: usize) -> &'a str {
        let rest = &self.text[start..];
        if self.reread <= self.text.len() * MAX_REREADINGS {
            return rest;
        }
        if self.line_end <= start {
            self.line_end = start + memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        }
        &self.text[start..self.line_end]
    }

    #[cold]
    fn broken_object(&mut self, start: usize, rest: &str, stop: Stop) -> ControlFlow<(), Option<usize>> {
        let extent = json::extent(rest);
        let (Ok(length) | Err(length)) = extent;
        let end = start + trim_ending(&rest[..length]).len();
        self.reread += stop.length.max(length);
        match stop.fault {
            Fault::Unfinished => self.unfinished = self.unfinished.or(Some(start)),
            _ if !self.reads_json() => {}
            // The limit was met inside the object, and not in the lines that follow a cut one.
            Fault::Limit(limit) if stop.length <= length => {
                self.draft.exceeded = Some(limit);
                self.emit(start..end)?;
                return Continue(Some(end));
            }
            // One that is glued to the next must not take the rest of the line with it.
            _ if extent.is_ok() && rest[length..].starts_with("{\"") => {
                self.read(start..end)?;
                return Continue(Some(end));
            }
            _ => {}
        }
        Continue(None)
    }
}
