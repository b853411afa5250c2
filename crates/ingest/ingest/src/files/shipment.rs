//! What `silt ship --lake` notes in a log's ledger, so that it and `silt ingest` store each line once between them.
//!
//! The shipper notes how far it has come, and `silt ingest` leaves that much out. The note is a few minutes old,
//! so both may store the lines after it. `silt ingest` gives those the shipper's origin and fields, which makes
//! the rows equal, and a seal drops the second.

use serde::{Deserialize, Serialize};
use silt_envelope::Sender;

use super::prefix::Prefix;

/// A shipper's note on one log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Shipment {
    /// The shipper's origin for the log.
    pub origin: String,
    /// What the shipper says about each row, unless that may not be kept.
    pub sender: Option<Sender>,
    /// The text that it has stored.
    pub sent: Prefix,
    /// The ledger has had a note under another origin. A shipper knows when a file is written again with the
    /// same text, so the ledger's pieces may be of that earlier log.
    pub follows_other_log: bool,
    /// The shipper sent the text after [`Self::sent`] to some other place, so that must not grow any more.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_gap: bool,
}
