//! JSON events: flattened into fields as they are read, with no tree in between.

mod fault;
mod flatten;
mod repair;

pub(crate) use self::fault::{Fault, Stop};
pub(crate) use self::flatten::flatten;
pub(crate) use self::repair::extent;
use crate::draft::Draft;
use crate::settings::Settings;

/// Whether `text` starts as an object does, unlike `{main} started` or `{'a': 1}`.
#[inline]
pub(crate) fn opens_object(text: &str) -> bool {
    let after = text.strip_prefix('{').map(str::trim_ascii_start);
    after.is_some_and(|after| after.is_empty() || after.starts_with(['"', '}']))
}

/// Adds the values of a wrapper's object, if there is one, as fields.
#[inline]
pub(crate) fn add_fields(settings: &Settings, object: &str, draft: &mut Draft) {
    if !object.is_empty() && flatten(settings, object, draft).is_err() {
        draft.field("extra", object);
    }
}
