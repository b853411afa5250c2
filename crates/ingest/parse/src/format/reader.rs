//! What the choice of format tells the reader that it calls.

use crate::draft::Draft;
use crate::settings::Settings;
use crate::time::Clock;

/// Whether the user named the format. If not, a reader asks for more evidence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Certainty {
    Declared,
    Guessed,
}

/// Reads the text that follows a header. That text can hold an event of any format, so a reader is
/// handed this function and need not know the other formats.
pub(super) trait ReadBody: Fn(&Settings, &str, &Clock, &mut Draft) + Copy {}

impl<F: Fn(&Settings, &str, &Clock, &mut Draft) + Copy> ReadBody for F {}
