//! The key that orders the rows of a file.
//!
//! Rows go by hour, then by service, then by time. A row group therefore spans few hours and few services,
//! and a search can skip row groups by either. From the most significant bit:
//!
//! ```text
//! | hour | service prefix | service hash | time in hour | origin | seq |
//! |  32  |       96       |      20      |      22      |   22   | 64  |
//! ```

use silt_row::Row;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Effort, SortKey};

const MINUTE_MILLIS: i64 = 60_000;
const HOUR_MILLIS: i64 = 60 * MINUTE_MILLIS;

/// Hours since 1970.
const HOUR_BITS: u32 = 32;
/// The start of the service's name, padded with zeros, so that services are in alphabetical order.
const SERVICE_PREFIX_BITS: u32 = 96;
const SERVICE_PREFIX_BYTES: usize = SERVICE_PREFIX_BITS as usize / 8;
/// A hash of the rest of the name, which keeps apart the services that share a prefix.
const SERVICE_HASH_BITS: u32 = 20;
/// Milliseconds since the start of the hour.
const TIME_IN_HOUR_BITS: u32 = 22;
/// The origin's number in the dictionary. The dictionary's memory budget keeps its numbers within this.
const ORIGIN_BITS: u32 = 22;

const _: () = {
    assert!(HOUR_BITS + SERVICE_PREFIX_BITS == u128::BITS);
    assert!(SERVICE_HASH_BITS + TIME_IN_HOUR_BITS + ORIGIN_BITS == u64::BITS);
    assert!(HOUR_MILLIS <= 1 << TIME_IN_HOUR_BITS);
};

/// The key of `row`. `origin_number` is its origin's number in the dictionary, if it has one.
#[inline]
pub(super) fn sort_key(row: &Row, origin_number: Option<u32>, effort: Effort) -> SortKey {
    let (millis, _) = row.split_time();
    let hour = (millis / HOUR_MILLIS) as u128;
    let mut time_in_hour = millis % HOUR_MILLIS;
    if matches!(effort, Effort::Thorough) && origin_number.is_some() {
        // In a file that stays, each minute's rows are ordered by origin and `seq` instead of by time.
        // Neighbours in a stream are alike, so they compress well, and those two columns cost next to nothing.
        time_in_hour -= time_in_hour % MINUTE_MILLIS;
    }
    let service = row.service.map(|service| row.bytes(service)).unwrap_or_default();
    let (service_prefix, service_hash) = service_parts(service);
    let origin = u64::from(origin_number.unwrap_or_default());
    let seq = row.seq.unwrap_or_default() as u64;

    let hour_and_prefix = (hour << SERVICE_PREFIX_BITS) | service_prefix;
    let hash_time_and_origin =
        (service_hash << (TIME_IN_HOUR_BITS + ORIGIN_BITS)) | ((time_in_hour as u64) << ORIGIN_BITS) | origin;
    [(hour_and_prefix >> u64::BITS) as u64, hour_and_prefix as u64, hash_time_and_origin, seq]
}

/// The prefix of a service's name as a number, and the hash of the rest, which is zero if there is no rest.
#[inline]
fn service_parts(service: &[u8]) -> (u128, u64) {
    let (prefix, rest) = service.split_at(service.len().min(SERVICE_PREFIX_BYTES));
    let mut padded = [0; size_of::<u128>()];
    let prefix_start = padded.len() - SERVICE_PREFIX_BYTES;
    padded[prefix_start..][..prefix.len()].copy_from_slice(prefix);
    let hash = if rest.is_empty() { 0 } else { xxh3_64(rest) % (1 << SERVICE_HASH_BITS) };
    (u128::from_be_bytes(padded), hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_has_its_place_in_the_key() {
        let mut row = Row::default();
        row.ts = "1970-01-01T05:01:00.007Z".parse().unwrap();
        row.service = Some(row.keep("abcdefghijkl-rest"));
        row.seq = Some(9);
        let expected =
            |time: u64| [0x5_6162_6364, 0x6566_6768_696a_6b6c, xxh3_64(b"-rest") << 44 | time << 22 | 3, 9];
        assert_eq!(sort_key(&row, Some(3), Effort::Quick), expected(60_007));
        assert_eq!(sort_key(&row, Some(3), Effort::Thorough), expected(60_000));
    }
}
