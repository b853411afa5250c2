//! Gets Firehose records and files into `raw/`, once however often it is tried.

mod deliver;
mod envelopes;
mod error;
pub mod files;
pub mod firehose;
mod replay;
mod rules;
mod transformers;

pub use deliver::Tally;
pub use envelopes::{PART_BYTES, deliver_envelopes, part_length};
pub use error::{IngestError, Result};
pub use replay::{Replayed, replay_errors, retry_quarantined};
pub use rules::ensure_program_is_known;
pub use silt_transform::isolate_programs;
pub use transformers::Transformers;

/// Ingesting these would double the lake's rows.
pub const OWN_FOLDERS: [&str; 5] = ["raw/", "tables/", "state/", "errors/", "quarantine/"];
