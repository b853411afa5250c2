//! An object's values as fields with dotted names.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use silt_config::Format;
use silt_row::Text;

use super::repair;
use crate::limits::{Exceeded, MAX_DEPTH, MAX_NAME_BYTES};
use crate::{Draft, Parser};

/// CloudTrail's objects whose keys differ with every API call.
const SPRAWLING: [&str; 5] =
    ["requestParameters", "responseElements", "additionalEventData", "serviceEventDetails", "insightDetails"];

/// Why text is not one JSON object.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("invalid JSON: {0}")]
    Syntax(JsonErrorType),
    #[error("invalid JSON: the text ends inside the object")]
    Unfinished,
    #[error("not a JSON object")]
    NoObject,
    #[error("text follows the JSON object")]
    Tail,
    #[error(transparent)]
    Limit(Exceeded),
}

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        use JsonErrorType::{
            EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue,
            RecursionLimitExceeded,
        };
        match error.error_type {
            JiterErrorType::WrongType { .. } => Self::NoObject,
            JiterErrorType::JsonError(RecursionLimitExceeded) => Self::Limit(Exceeded::Depth),
            JiterErrorType::JsonError(
                EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue,
            ) => Self::Unfinished,
            JiterErrorType::JsonError(syntax) => Self::Syntax(syntax),
        }
    }
}

/// A fault, and how many bytes were read before it showed.
pub(crate) struct Stop {
    pub fault: Fault,
    pub length: usize,
}

/// Adds the fields of the object at the start of `text`, and returns its length. On a fault it adds none.
#[inline]
pub(crate) fn flatten(parser: &Parser, text: &str, draft: &mut Draft) -> Result<usize, Stop> {
    attempt(parser, text, draft).or_else(|stop| match repair::strings(text, &stop.fault) {
        Some((repaired, length)) => {
            attempt(parser, &repaired, draft).map(|_| length).map_err(|stop| Stop { length, ..stop })
        }
        None => Err(stop),
    })
}

fn attempt(parser: &Parser, text: &str, draft: &mut Draft) -> Result<usize, Stop> {
    let first = draft.row.fields.len();
    let json = Jiter::with_tape(text.as_bytes(), std::mem::take(&mut draft.tape)).with_allow_inf_nan();
    let mut flattener = Flattener { parser, text, json, draft, name_bytes: 0 };
    let outcome = flattener.object(None, 1);
    let length = flattener.json.current_index();
    draft.tape = flattener.json.into_tape();
    if outcome.is_err() {
        draft.row.fields.truncate(first);
    }
    outcome.map(|()| length).map_err(|fault| Stop { fault, length })
}

struct Flattener<'a> {
    parser: &'a Parser,
    text: &'a str,
    json: Jiter<'a>,
    draft: &'a mut Draft,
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

    fn stays_json(&self, name: Text) -> bool {
        let row = &self.draft.row;
        let name = row.bytes(name);
        let is_cloudtrail = || {
            let mut names = row.fields.iter().take(30).map(|(name, _)| row.text(*name));
            self.parser.format == Format::Cloudtrail || names.any(|name| name.ends_with("eventVersion"))
        };
        self.parser.keep_as_json.iter().any(|kept| kept.as_bytes() == name)
            || SPRAWLING.iter().any(|sprawling| name.ends_with(sprawling.as_bytes())) && is_cloudtrail()
    }
}
