//! The records that Silt's own senders put to Firehose: many events, compressed, each with its place.
//!
//! An envelope is a skippable zstd frame that holds `silt`, a version and the length of what follows,
//! and then one zstd frame. That holds [`Part`]s: a line of JSON, and as many bytes of text as it says.
//! So `zstd -d` shows what is in one, and envelopes can be found again among other records.

mod pack;
mod part;
mod unpack;

pub use pack::{MAX_RECORD_BYTES, pack};
pub use part::{Part, Position, Sender, count_lines};
pub use unpack::{Damaged, Segment, segments, unpack, unpacked_size};

/// How every envelope starts.
pub const MAGIC: &[u8; 12] = b"\x5d\x2a\x4d\x18\x09\0\0\0silt";
const VERSION: u8 = 1;
const HEADER_BYTES: usize = MAGIC.len() + 5;
/// Senders stay far below this.
const MAX_UNPACKED_BYTES: usize = 16 << 20;

#[cfg(test)]
mod tests;
