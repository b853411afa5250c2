use std::ops::ControlFlow;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use regex::Regex;
use silt_config::{Format, Source};

use crate::frame::{self, Scratch};
use crate::json::{self, Fault};
use crate::promote::{self, Survey};
use crate::time::{Clock, TimeRule};
use crate::{Draft, Event};

/// Reads the logs of one source.
pub struct Parser {
    pub(crate) format: Format,
    pub(crate) time_rule: TimeRule,
    pub(crate) keep_as_json: Vec<String>,
    /// Matches the first line of each event.
    pub(crate) multiline: Option<Regex>,
    zone: TimeZone,
}

#[derive(Debug, thiserror::Error)]
#[error("{key}: {problem}")]
pub struct InvalidSetting {
    key: &'static str,
    problem: String,
}

impl Parser {
    pub fn new(source: &Source) -> Result<Self, InvalidSetting> {
        let time_rule = TimeRule::new(&source.timestamp)
            .map_err(|problem| InvalidSetting { key: "timestamp.format", problem })?;
        let multiline = (source.multiline.as_deref().map(Regex::new).transpose())
            .map_err(|error| InvalidSetting { key: "multiline", problem: error.to_string() })?;
        let (keep_as_json, zone) = (source.keep_as_json.clone(), source.timezone.clone());
        Ok(Self { format: source.format, time_rule, keep_as_json, multiline, zone })
    }

    /// Calls `visit` with each event of `text`, in the order of their first bytes, until it breaks.
    ///
    /// `arrival` stands in for a missing time or year. A time over a day after both it and `now` is not believed.
    pub fn events(
        &self,
        text: &str,
        arrival: Timestamp,
        now: Timestamp,
        scratch: &mut Scratch,
        visit: &mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        frame::events(self, text, Clock { now, ..Clock::new(&self.zone, arrival) }, scratch, visit)
    }

    /// For text that more will follow: a length, near the end, at which no event is split.
    pub fn safe_cut(&self, text: &[u8]) -> Option<usize> {
        frame::safe_cut(self, text, Clock::new(&self.zone, Timestamp::UNIX_EPOCH))
    }

    /// Adds the values of a JSON object that a program made, filling the columns that are still empty.
    pub fn add_object(&self, json: &str, arrival: Timestamp, now: Timestamp, draft: &mut Draft) {
        let clock = Clock { now, ..Clock::new(&self.zone, arrival) };
        match json::flatten(self, json, draft).map_err(|stop| stop.fault) {
            Ok(_) => promote::columns(self, &Survey::of(draft, 0), &clock, draft),
            Err(Fault::Limit(limit)) => draft.exceeded = Some(limit),
            Err(fault) => draft.set_unparsed(json, fault),
        }
        self.apply_time_rule(&clock, draft);
    }

    /// Applies a `timestamp.field` setting, which overrules the time that a format found.
    #[inline]
    pub(crate) fn apply_time_rule(&self, clock: &Clock, draft: &mut Draft) {
        let Some(index) = self.time_rule.field.as_ref().and_then(|field| draft.position(field)) else {
            return;
        };
        let Some(ts) = self.time_rule.read(draft.row.text(draft.row.fields[index].1), clock) else { return };
        draft.row.fields.remove(index);
        let overruled = (!draft.row.ts_guessed).then_some(draft.row.ts);
        draft.set_ts(ts);
        if let Some(time) = overruled {
            draft.add_wrapper_time("time", time);
        }
    }
}
