//! Matching rows on their way to being printed, as bytes that sort and spill without being parsed.
//!
//! A hit is its length, its time, its `seq`, the number of its source, and its row as a line of JSON.

use silt_config::Name;
use silt_parquet::SortKey;
use silt_row::Row;

const MILLIS: usize = 4;
const NANOS: usize = 12;
const SEQ: usize = 20;
const SOURCE: usize = 28;
const JSON: usize = 36;

/// The order in which matches are given. Rows of the same time are ordered by `seq`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// From the latest time to the earliest.
    NewestFirst,
    /// From the earliest time to the latest.
    OldestFirst,
}

impl Order {
    pub(crate) fn key_of(self, hit: &[u8]) -> SortKey {
        let rising = [MILLIS, NANOS, SEQ, SOURCE].map(|at| number(hit, at).cast_unsigned() ^ 1 << 63);
        match self {
            Self::OldestFirst => rising,
            Self::NewestFirst => rising.map(|part| !part),
        }
    }
}

/// One matching row.
#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    /// The source that it belongs to.
    pub source: &'a Name,
    /// The row as it is written in `raw/`, with its newline.
    pub json: &'a [u8],
}

impl<'a> Hit<'a> {
    pub(crate) fn new(hit: &'a [u8], name_of: impl FnOnce(usize) -> &'a Name) -> Self {
        Self { source: name_of(number(hit, SOURCE) as usize), json: &hit[JSON..] }
    }

    /// Parses the row. A caller that only prints JSON can use `json` and skip this work.
    pub fn row(&self) -> Row {
        let mut row = Row::default();
        row.read_json(self.json).expect("a hit holds a row that Silt has just written");
        row
    }
}

fn number(hit: &[u8], at: usize) -> i64 {
    i64::from_le_bytes(*hit[at..].first_chunk().expect("a whole hit"))
}

pub(crate) fn millis(hit: &[u8]) -> i64 {
    number(hit, MILLIS)
}

pub(crate) fn push(hits: &mut Vec<u8>, row: &Row) {
    let (start, (millis, nanos)) = (hits.len(), row.split_time());
    hits.extend([0; MILLIS]);
    hits.extend([millis, nanos.into(), row.seq.unwrap_or_default(), 0].map(i64::to_le_bytes).as_flattened());
    row.write_json(hits);
    let length = (hits.len() - start) as u32;
    hits[start..start + MILLIS].copy_from_slice(&length.to_le_bytes());
}

pub(crate) fn set_source(hit: &mut [u8], source: usize) {
    hit[SOURCE..JSON].copy_from_slice(&(source as i64).to_le_bytes());
}

pub(crate) fn each(mut hits: &mut [u8]) -> impl Iterator<Item = &mut [u8]> {
    std::iter::from_fn(move || {
        let length = u32::from_le_bytes(*hits.first_chunk()?) as usize;
        hits.split_off_mut(..length).filter(|_| length > JSON)
    })
}
