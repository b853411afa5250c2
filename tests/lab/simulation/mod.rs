//! Runs the real compactor, registrar and readers on a simulated store, catalog and clock.
//!
//! A seed decides everything: what arrives, which process runs next, and what goes wrong. Each
//! request to the store or the catalog is two points, before and after, at which its process can be
//! paused for days, killed, or told that it failed. [`audit`] checks the promises after every step.

mod actors;
mod audit;
mod catalog;
mod faults;
mod history;
mod producer;
mod world;
#[cfg(test)]
mod wrong_clock;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::catch_unwind;

use rayon::iter::{IntoParallelIterator, ParallelIterator};

/// How often each kind of thing happened.
pub type Totals = BTreeMap<&'static str, u64>;

pub fn run_all(seeds: Range<u64>, trace: bool) -> Result<Totals, String> {
    let run = |seed: u64| {
        catch_unwind(|| history::run(seed, trace)).map_err(|panic| {
            let why =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            format!(
                "seed {seed}: {}\nTo watch it: silt-lab simulate --first {seed} --trace",
                why.unwrap_or("a panic")
            )
        })
    };
    seeds.into_par_iter().map(run).try_reduce(Totals::new, |mut sum, more| {
        more.into_iter().for_each(|(kind, count)| *sum.entry(kind).or_default() += count);
        Ok(sum)
    })
}

#[test]
fn nothing_is_lost_or_doubled_in_a_thousand_histories() {
    let totals = run_all(0..1000, false).unwrap_or_else(|failure| panic!("{failure}"));
    // A simulation in which these never happened would pass for the wrong reason.
    let expected = [
        "crashes",
        "pauses",
        "lost replies",
        "partial batches",
        "late workers",
        "merged",
        "sealed",
        "duplicates",
        "expired",
        "revived",
        "quarantined",
        "abandoned rebuilds",
        "replayed",
        "reads",
    ];
    for kind in expected {
        assert!(totals.get(kind).is_some_and(|count| *count >= 10), "too few {kind}: {totals:?}");
    }
}

#[test]
fn a_seed_gives_the_same_history_every_time() {
    assert_eq!(run_all(0..5, false), run_all(0..5, false));
}
