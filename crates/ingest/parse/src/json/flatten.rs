//! An object's values as fields with dotted names.

use jiter::{Jiter, Peek};
use silt_config::Format;
use silt_row::Text;

use super::fault::{Fault, Stop};
use super::repair;
use crate::draft::Draft;
use crate::limits::{Exceeded, MAX_DEPTH, MAX_NAME_BYTES};
use crate::settings::Settings;

/// CloudTrail's objects whose keys differ with every API call.
const CLOUDTRAIL_PAYLOADS: [&str; 5] =
    ["requestParameters", "responseElements", "additionalEventData", "serviceEventDetails", "insightDetails"];

/// Adds the fields of the object at the start of `text`, and returns its length. On a fault it adds none.
#[inline]
pub(crate) fn flatten(settings: &Settings, text: &str, draft: &mut Draft) -> Result<usize, Stop> {
    let stop = match flatten_strictly(settings, text, draft) {
        Ok(length) => return Ok(length),
        Err(stop) => stop,
    };
    let Some((repaired, length)) = repair::strings(text, &stop.fault) else { return Err(stop) };
    // Callers need the length in `text`, not that of the repaired copy.
    match flatten_strictly(settings, &repaired, draft) {
        Ok(_) => Ok(length),
        Err(stop) => Err(Stop { length, ..stop }),
    }
}

/// [`flatten`] without repairs.
fn flatten_strictly(settings: &Settings, text: &str, draft: &mut Draft) -> Result<usize, Stop> {
    let first = draft.row.fields.len();
    let json = Jiter::with_tape(text.as_bytes(), std::mem::take(&mut draft.tape)).with_allow_inf_nan();
    let mut flattener = Flattener { settings, text, json, draft, name_bytes: 0 };
    let outcome = flattener.object(None, 1);
    let length = flattener.json.current_index();
    draft.tape = flattener.json.into_tape();
    if outcome.is_err() {
        draft.row.fields.truncate(first);
    }
    outcome.map(|()| length).map_err(|fault| Stop { fault, length })
}

struct Flattener<'a> {
    settings: &'a Settings,
    text: &'a str,
    json: Jiter<'a>,
    draft: &'a mut Draft,
    /// The length of all the names so far, which [`MAX_NAME_BYTES`] bounds.
    name_bytes: usize,
}

impl Flattener<'_> {
    fn object(&mut self, parent: Option<Text>, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::Limit(Exceeded::Depth));
        }
        let mut key = self.json.next_object()?;
        if let (None, Some(name)) = (key, parent) {
            let value = self.draft.row.keep("{}").as_literal();
            self.draft.push(name, value);
        }
        while let Some(child) = key {
            let name = match parent {
                Some(parent) => self.draft.row.keep_joined(parent, child),
                None => self.draft.keep(child),
            };
            self.name_bytes += name.len();
            if self.name_bytes > MAX_NAME_BYTES {
                return Err(Fault::Limit(Exceeded::Names));
            }
            self.value(name, depth)?;
            key = self.json.next_key()?;
        }
        Ok(())
    }

    #[inline]
    fn value(&mut self, name: Text, depth: usize) -> Result<(), Fault> {
        let value = match self.json.peek()? {
            Peek::String => self.draft.keep(self.json.known_str()?),
            Peek::Null => return Ok(self.json.known_null()?),
            Peek::Object if !self.stays_json(name) => {
                self.draft.objects.push(name);
                return self.object(Some(name), depth + 1);
            }
            peek => {
                let start = self.json.current_index();
                self.json.known_skip(peek)?;
                let literal = &self.text[start..self.json.current_index()];
                if matches!(peek, Peek::Object | Peek::Array) && literal.contains('\n') {
                    self.draft.row.keep_with(|out| repair::compact(literal, out)).as_literal()
                } else {
                    self.draft.keep(literal).as_literal()
                }
            }
        };
        self.draft.push(name, value);
        Ok(())
    }

    /// Whether the object called `name` is stored as JSON text instead of being flattened.
    fn stays_json(&self, name: Text) -> bool {
        let row = &self.draft.row;
        let name = row.bytes(name);
        let is_cloudtrail = || {
            let mut names = row.fields.iter().take(30).map(|(name, _)| row.text(*name));
            self.settings.format == Format::Cloudtrail || names.any(|name| name.ends_with("eventVersion"))
        };
        self.settings.keep_as_json.iter().any(|kept| kept.as_bytes() == name)
            || CLOUDTRAIL_PAYLOADS.iter().any(|payload| name.ends_with(payload.as_bytes())) && is_cloudtrail()
    }
}
