//! What the parser hands its caller.

use std::ops::Range;

use crate::draft::Draft;

/// One event, lent to the caller of [`crate::Parser::events`].
pub struct Event<'a> {
    /// From the event's first byte to its last, in the text that was given.
    pub span: Range<usize>,
    /// The text that gives this event when parsed again, or the message of a CloudWatch event.
    pub raw: &'a str,
    /// Set if the event came in a CloudWatch Logs batch.
    pub cloudwatch: Option<CloudWatchEvent<'a>>,
    /// The event's row. The caller may change it; the next event overwrites it.
    pub draft: &'a mut Draft,
}

/// What a CloudWatch Logs subscription says about one of its events.
#[derive(Clone, Copy)]
pub struct CloudWatchEvent<'a> {
    /// The id of the AWS account that owns the log group.
    pub account: &'a str,
    /// The log group's name.
    pub group: &'a str,
    /// The log stream's name.
    pub stream: &'a str,
    /// CloudWatch's id for the event. Empty if there is none.
    pub id: &'a str,
    /// The event's entry in `logEvents`.
    pub json: &'a str,
}
