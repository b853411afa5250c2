//! What a file says about itself in its footer, so that a seal can be split without reading rows.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::DAY_MILLIS;
use crate::sort::packed::Unpacked;

pub(crate) const FOOTER_KEY: &str = "silt.summary";
const MINUTE_MILLIS: u32 = 60_000;
const MAX_SAMPLES: usize = 128;

/// What a file holds, and when. Times are in milliseconds since midnight.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// How many rows the file has.
    pub rows: u64,
    /// How many of them have a `parse_error`.
    pub parse_errors: u64,
    /// Rows whose time is their arrival. Format 1 did not count them.
    #[serde(default)]
    pub guessed_times: u64,
    /// About the size of the rows before encoding.
    pub text_bytes: u64,
    /// The stretches of time that have rows, in order. A few late rows do not make a file span the day.
    pub spans: Vec<(u32, u32)>,
    /// The times of evenly spaced rows.
    pub samples: Vec<u32>,
}

impl Summary {
    /// Whether the file may have a row at one of `times`.
    pub fn touches(&self, times: &RangeInclusive<u32>) -> bool {
        let first_reaching = self.spans.partition_point(|(_, last)| last < times.start());
        self.spans.get(first_reaching).is_some_and(|(first, _)| first <= times.end())
    }
}

pub(crate) struct SummaryBuilder {
    summary: Summary,
    /// For each minute of the day that has rows, the first and last time in it.
    minutes: Vec<Option<(u32, u32)>>,
    /// A power of two, which doubles whenever there would be more than [`MAX_SAMPLES`].
    rows_per_sample: u64,
}

impl SummaryBuilder {
    pub(crate) fn new() -> Self {
        Self { summary: Summary::default(), minutes: vec![None; 24 * 60], rows_per_sample: 1024 }
    }

    #[inline]
    pub(crate) fn add_text_bytes(&mut self, bytes: usize) {
        self.summary.text_bytes += bytes as u64;
    }

    #[inline]
    pub(crate) fn add_row(&mut self, row: &Unpacked) {
        let time = (row.millis % DAY_MILLIS) as u32;
        let summary = &mut self.summary;
        if summary.rows & (self.rows_per_sample - 1) == 0 {
            if summary.samples.len() == MAX_SAMPLES {
                summary.samples = summary.samples.iter().copied().step_by(2).collect();
                self.rows_per_sample *= 2;
            }
            summary.samples.push(time);
        }
        summary.rows += 1;
        summary.parse_errors += u64::from(row.is_parse_error);
        summary.guessed_times += u64::from(row.guessed);
        let (first, last) = self.minutes[(time / MINUTE_MILLIS) as usize].get_or_insert((time, time));
        *first = time.min(*first);
        *last = time.max(*last);
    }

    pub(crate) fn finish(mut self) -> Summary {
        for (first, last) in self.minutes.into_iter().flatten() {
            match self.summary.spans.last_mut() {
                Some((_, end)) if first - *end <= 2 * MINUTE_MILLIS => *end = last,
                _ => self.summary.spans.push((first, last)),
            }
        }
        self.summary
    }
}
