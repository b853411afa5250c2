//! JSON events: flattened into fields as they are read, with no tree in between.

mod flatten;
mod repair;

use silt_config::Format;

pub(crate) use self::flatten::{Fault, Stop, flatten};
pub(crate) use self::repair::extent;
use crate::format;
use crate::promote::{self, Dialect, Survey};
use crate::time::Clock;
use crate::{Draft, Parser};

/// Whether `text` starts as an object does, unlike `{main} started` or `{'a': 1}`.
#[inline]
pub(crate) fn opens_object(text: &str) -> bool {
    let after = text.strip_prefix('{').map(str::trim_ascii_start);
    after.is_some_and(|after| after.is_empty() || after.starts_with(['"', '}']))
}

/// Reads `text` if it is exactly one object. If not, the draft is left as it was.
pub(crate) fn read_whole(parser: &Parser, text: &str, clock: &Clock, draft: &mut Draft) -> Result<(), Fault> {
    let first = draft.row.fields.len();
    let length = flatten(parser, text, draft).map_err(|stop| stop.fault)?;
    if !text[length..].trim_ascii().is_empty() {
        draft.row.fields.truncate(first);
        return Err(Fault::Tail);
    }
    interpret(parser, &Survey::of(draft, first), clock, draft);
    Ok(())
}

/// Fills the columns from flattened fields, and parses the line inside if an agent wrapped one.
#[inline]
pub(crate) fn interpret(parser: &Parser, survey: &Survey, clock: &Clock, draft: &mut Draft) {
    match survey.dialect {
        // An event that is already inside a wrapper is not unwrapped again, which bounds the recursion.
        Dialect::Wrapper if survey.first == 0 && draft.row.fields.len() > 1 => {
            let (_, line) = draft.row.fields.remove(survey.mark);
            let line = draft.row.text(line).to_owned();
            let outer = draft.row.fields.len();
            let inner_format = if parser.format == Format::Json { Format::Auto } else { parser.format };
            format::read(parser, inner_format, &line, clock, draft);
            let inner = draft.row.fields.split_off(outer);
            promote::columns(parser, &Survey::of(draft, 0), clock, draft);
            draft.row.fields.extend(inner);
        }
        _ => promote::columns(parser, survey, clock, draft),
    }
}

/// Adds the values of a wrapper's object, if there is one, as fields.
#[inline]
pub(crate) fn add_fields(parser: &Parser, object: &str, draft: &mut Draft) {
    if !object.is_empty() && flatten(parser, object, draft).is_err() {
        draft.field("extra", object);
    }
}
