use std::ops::Range;

use crate::Draft;

/// One event, lent to the caller of [`crate::Parser::events`].
pub struct Event<'a> {
    /// From the event's first byte to its last, in the text that was given.
    pub span: Range<usize>,
    /// The text that gives this event when parsed again, or the message of a CloudWatch event.
    pub raw: &'a str,
    pub cloudwatch: Option<CloudWatchEvent<'a>>,
    pub draft: &'a mut Draft,
}

/// What a CloudWatch Logs subscription says about one of its events.
#[derive(Clone, Copy)]
pub struct CloudWatchEvent<'a> {
    pub account: &'a str,
    pub group: &'a str,
    pub stream: &'a str,
    /// Empty if there is none.
    pub id: &'a str,
    /// The event's entry in `logEvents`.
    pub json: &'a str,
}
