//! A source's settings, checked and compiled. Every stage of the parser reads them.

use jiff::tz::TimeZone;
use regex::Regex;
use silt_config::{Format, Source};

use crate::draft::Draft;
use crate::time::{Clock, InvalidTimeFormat, TimeRule};

pub(crate) struct Settings {
    pub format: Format,
    pub time_rule: TimeRule,
    /// The names of the objects that are stored as JSON text instead of being flattened.
    pub keep_as_json: Vec<String>,
    /// Matches the first line of each event.
    pub multiline: Option<Regex>,
    /// The zone of times that do not state one.
    pub zone: TimeZone,
}

/// A setting of a source that the parser cannot use. The message starts with its key in `silt.yaml`.
#[derive(Debug, thiserror::Error)]
pub enum InvalidSetting {
    /// `timestamp.format` cannot read a time.
    #[error("timestamp.format: {0}")]
    TimeFormat(InvalidTimeFormat),
    /// `multiline` is not a regular expression.
    #[error("multiline: {0}")]
    Multiline(regex::Error),
}

impl Settings {
    pub(crate) fn new(source: &Source) -> Result<Self, InvalidSetting> {
        let time_rule = TimeRule::new(&source.timestamp).map_err(InvalidSetting::TimeFormat)?;
        let multiline = source.multiline.as_deref().map(Regex::new).transpose();
        Ok(Self {
            format: source.format,
            time_rule,
            keep_as_json: source.keep_as_json.clone(),
            multiline: multiline.map_err(InvalidSetting::Multiline)?,
            zone: source.timezone.clone(),
        })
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
