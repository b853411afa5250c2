//! Cuts the rebuild of one partition into tasks of a bounded size.

use std::collections::BTreeMap;

use silt_lake::{DataFile, Stage};
use silt_parquet::Summary;

use crate::plan::{PinnedFile, Rebuild, Slice};

/// Text that compresses better than this is weighed by its length, since that is what takes the time.
const MAX_RATIO: u64 = 40;
const MAX_FILES_PER_MERGE: usize = 2000;
/// Enough for tasks that share a millisecond to get about as much each.
const BLOCKS_PER_TASK: u64 = 32;

fn task<'a>(stage: Stage, files: impl IntoIterator<Item = &'a DataFile>, slice: Slice) -> Option<Rebuild> {
    let mut files = files.into_iter().peekable();
    let date = files.peek()?.date;
    let inputs = files.map(|file| PinnedFile { name: file.name.to_string(), size: file.size }).collect();
    Some(Rebuild { date, stage, inputs, slice })
}

/// Groups the small files by time. Each is in one task, and large files are in none.
pub(super) fn merge_tasks(files: &[DataFile], task_bytes: u64) -> Vec<Rebuild> {
    let mut small: Vec<&DataFile> =
        files.iter().filter(|file| file.name.is_worth_merging(file.size)).collect();
    small.sort_by_key(|file| file.name.last);
    let mut groups: Vec<(u64, Vec<&DataFile>)> = Vec::new();
    for file in small {
        match groups.last_mut() {
            Some((bytes, group)) if *bytes < task_bytes && group.len() < MAX_FILES_PER_MERGE => {
                *bytes += file.size;
                group.push(file);
            }
            _ => groups.push((file.size, vec![file])),
        }
    }
    groups.into_iter().filter_map(|(_, group)| task(Stage::Merge, group, Slice::WHOLE_DAY)).collect()
}

pub(super) fn whole_seal_task(files: &[DataFile]) -> Vec<Rebuild> {
    task(Stage::Seal, files, Slice::WHOLE_DAY).into_iter().collect()
}

/// Splits by time, and then by row hash. Duplicates share both, so they meet in one task.
pub(super) fn seal_tasks(files: Vec<(DataFile, Summary)>, task_bytes: u64) -> Vec<Rebuild> {
    let (sealed, mut rewritten): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|(file, _)| file.name.stage == Stage::Seal);
    let mut late: Vec<(u32, u32)> = rewritten.iter().flat_map(|(_, summary)| summary.spans.clone()).collect();
    late.sort_unstable();
    late.dedup_by(|next, span| {
        next.0 <= span.1 && {
            span.1 = span.1.max(next.1);
            true
        }
    });
    let late = Summary { spans: late, ..Summary::default() };
    // A full-sized sealed file at whose times nothing came late holds no duplicate, and is kept.
    rewritten.extend(sealed.into_iter().filter(|(file, summary)| {
        weight(file, summary) < task_bytes / 3
            || summary.spans.iter().any(|(first, last)| late.touches(&(*first..=*last)))
    }));

    let mut weights: BTreeMap<u32, u64> = BTreeMap::new();
    for (file, summary) in &rewritten {
        for time in &summary.samples {
            *weights.entry(*time).or_default() +=
                weight(file, summary).div_ceil(summary.samples.len() as u64);
        }
    }
    let for_slice = |slice: Slice| {
        let inside = rewritten.iter().filter(|(_, summary)| summary.touches(&(slice.first..=slice.last)));
        let rows_a_task =
            |(file, summary): &(DataFile, Summary)| summary.rows * task_bytes / weight(file, summary);
        let block = inside.clone().map(rows_a_task).min()? / BLOCKS_PER_TASK;
        task(Stage::Seal, inside.map(|(file, _)| file), Slice { block_bits: block.max(1).ilog2(), ..slice })
    };
    slices(&weights, task_bytes).into_iter().filter_map(for_slice).collect()
}

fn weight(file: &DataFile, summary: &Summary) -> u64 {
    file.size.max(summary.text_bytes / MAX_RATIO)
}

/// Slices that cover the day without overlap, each weighing between one and two times `target` if it can.
fn slices(weights: &BTreeMap<u32, u64>, target: u64) -> Vec<Slice> {
    let is_crowded = |weight: u64| weight >= target;
    let mut spread: u64 = weights.values().filter(|weight| !is_crowded(**weight)).sum();
    let mut slices = Vec::new();
    let (mut first, mut held) = (0, 0);
    for (&time, &weight) in weights {
        if is_crowded(weight) {
            // One millisecond holds more than a task's worth: a clock is stuck.
            slices.extend((first < time).then(|| Slice::between(first, time - 1)));
            let shares = weight / target;
            slices.extend((0..shares).map(|share| Slice { share, shares, ..Slice::between(time, time) }));
        } else {
            held += weight;
            if spread < 2 * target || held < spread / (spread / target) {
                continue;
            }
            slices.push(Slice::between(first, time));
        }
        (first, spread, held) = (time + 1, spread - held, 0);
    }
    slices.extend((first <= Slice::WHOLE_DAY.last).then_some(Slice { first, ..Slice::WHOLE_DAY }));
    slices
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight_in(slice: &Slice, weights: &BTreeMap<u32, u64>) -> u64 {
        weights.range(slice.first..=slice.last).map(|(_, weight)| weight).sum::<u64>() / slice.shares
    }

    #[test]
    fn an_even_day_is_cut_into_even_slices() {
        let weights: BTreeMap<u32, u64> = (0..1000).map(|index| (index * 80_000, 7)).collect();
        let sizes: Vec<u64> = slices(&weights, 2000).iter().map(|slice| weight_in(slice, &weights)).collect();
        assert_eq!(sizes, [2338, 2331, 2331]);
    }

    #[test]
    fn stuck_clocks_are_split_by_hash_and_the_day_is_still_covered_once() {
        let mut weights: BTreeMap<u32, u64> = (0..1000).map(|index| (index * 80_000, 7)).collect();
        weights.extend([(0, 9000), (1, 2000), (5_000_001, 50_000), (Slice::WHOLE_DAY.last, 4000)]);
        let slices = slices(&weights, 2000);
        assert!(slices.iter().all(|slice| weight_in(slice, &weights) <= 4000));
        let mut next = 0;
        for shares in slices.chunk_by(|a, b| a.first == b.first) {
            assert_eq!(shares[0].first, next);
            assert!(shares.iter().map(|slice| slice.share).eq(0..shares[0].shares));
            next = shares[0].last + 1;
        }
        assert_eq!(next, Slice::WHOLE_DAY.last + 1);
    }
}
