//! Checksums over every byte of a file, so that no row is ever read from damaged bytes.
//!
//! Parquet's own page checksums would leave out the statistics, indexes and filters, whose damage hides
//! rows just as silently. So the file is checked in blocks, wherever its pages begin and end:
//!
//! ```text
//! row groups, filters, indexes | a hash of each block | trailer | footer, its length, PAR1
//! ```
//!
//! Other readers follow the footer's offsets, and never look at the bytes just before it.

use std::ops::Range;

use bytes::{Buf, Bytes};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// The footer entry that says that a file has checksums. With it, damage to the trailer is noticed too.
pub(crate) const FOOTER_KEY: &str = "silt.checksums.1";
/// A Parquet file ends with the footer's length and `PAR1`.
pub(crate) const END_BYTES: u64 = 8;
/// The most bytes that the block hashes and the trailer take.
pub(crate) const MAX_BYTES: u64 = MAX_BLOCKS * HASH_BYTES + TRAILER_BYTES;

const MAGIC: &[u8; 8] = b"siltsum1";
/// The length of the blocks' part of the file, one hash of the block hashes and the footer, and [`MAGIC`].
const TRAILER_BYTES: u64 = 24;
const HASH_BYTES: u64 = 4;
/// A read is widened to whole blocks, so they are as small as their number allows.
const MIN_BLOCK_BYTES: u64 = 4 << 10;
/// Few enough for their hashes to come in the request that fetches the footer.
const MAX_BLOCKS: u64 = 4096;

/// Some bytes of a file do not have the checksum that they were written with.
#[derive(Debug)]
pub(crate) struct Mismatch;

/// The hashes of one file's blocks.
#[derive(Clone)]
pub(crate) struct Checksums {
    /// The length of the part of the file that the blocks cover.
    pub covered_bytes: u64,
    hashes: Bytes,
}

fn block_bytes(covered_bytes: u64) -> u64 {
    covered_bytes.div_ceil(MAX_BLOCKS).max(MIN_BLOCK_BYTES)
}

fn hash_of_block(block: &[u8]) -> [u8; HASH_BYTES as usize] {
    (xxh3_64(block) as u32).to_le_bytes()
}

fn hash_of_tail(block_hashes: &[u8], footer: &[u8]) -> u64 {
    let mut hash = Xxh3Default::new();
    hash.update(block_hashes);
    hash.update(footer);
    hash.digest()
}

/// The length of the footer and of what follows it, from the last bytes of a file.
pub(crate) fn footer_bytes(end: &[u8]) -> u64 {
    let mut length = &end[end.len() - END_BYTES as usize..];
    u64::from(length.get_u32_le()) + END_BYTES
}

/// Puts the checksums into a finished Parquet file.
pub(crate) fn insert_into(file: &mut Vec<u8>) {
    let footer = file.split_off(file.len() - footer_bytes(file) as usize);
    let covered_bytes = file.len() as u64;
    let blocks = file.chunks(block_bytes(covered_bytes) as usize);
    let hashes: Vec<u8> = blocks.flat_map(hash_of_block).collect();
    file.extend_from_slice(&hashes);
    file.extend_from_slice(&covered_bytes.to_le_bytes());
    file.extend_from_slice(&hash_of_tail(&hashes, &footer).to_le_bytes());
    file.extend_from_slice(MAGIC);
    file.extend_from_slice(&footer);
}

impl Checksums {
    /// Reads and checks a file's `tail`: its footer and the [`MAX_BYTES`] before that, or all of a smaller file.
    /// Returns `None` if there is no trailer, as in format 1.
    pub(crate) fn read(tail: &Bytes, file_bytes: u64) -> Result<Option<Self>, Mismatch> {
        let (before_footer, footer) = tail.split_at(tail.len() - footer_bytes(tail) as usize);
        let Some((before_trailer, trailer)) = before_footer.split_last_chunk::<{ TRAILER_BYTES as usize }>()
        else {
            return Ok(None);
        };
        if !trailer.ends_with(MAGIC) {
            return Ok(None);
        }
        let mut trailer = &trailer[..];
        let covered_bytes = trailer.get_u64_le();
        let expected_hash = trailer.get_u64_le();

        let hash_bytes = covered_bytes.div_ceil(block_bytes(covered_bytes)) * HASH_BYTES;
        let start = before_trailer.len().checked_sub(hash_bytes as usize).ok_or(Mismatch)?;
        let hashes = tail.slice(start..before_trailer.len());
        let starts_after_blocks = covered_bytes == file_bytes - (tail.len() - start) as u64;
        if !starts_after_blocks || hash_of_tail(&hashes, footer) != expected_hash {
            return Err(Mismatch);
        }
        Ok(Some(Self { covered_bytes, hashes }))
    }

    /// `range`, widened to whole blocks.
    pub(crate) fn widen(&self, range: &Range<u64>) -> Range<u64> {
        let block = block_bytes(self.covered_bytes);
        range.start - range.start % block..range.end.next_multiple_of(block).min(self.covered_bytes)
    }

    /// Checks `blocks`, which were read from a range that [`Self::widen`] gave.
    pub(crate) fn verify(&self, start: u64, blocks: &[u8]) -> Result<(), Mismatch> {
        let block = block_bytes(self.covered_bytes);
        let expected = self.hashes.chunks(HASH_BYTES as usize).skip((start / block) as usize);
        let found = blocks.chunks(block as usize).map(hash_of_block);
        if found.zip(expected).all(|(found, expected)| found == expected) { Ok(()) } else { Err(Mismatch) }
    }
}
