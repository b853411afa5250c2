//! The rows that other versions of a file have stored, so that an edited or shorter one adds only the rest.

use std::collections::{BTreeSet, HashSet};

use futures::{StreamExt, TryStreamExt, stream};
use silt_lake::{PARALLEL_REQUESTS, SourceLake};
use silt_row::Row;
use silt_store::off_thread;
use silt_transform::{Output, TimeVariety};

use super::ledger::{Ledger, Piece};
use super::row_hashes::{self, HashedRow};
use super::walk::Transformed;
use crate::Result;

/// Bounds the memory for one file to about 200 MB. Rows beyond these count as not stored.
const MAX_ROWS: usize = 5_000_000;

/// Where a row's time is from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Time {
    Own,
    Guessed,
}

/// Stored rows that no row of the file has been matched with yet.
pub(super) struct KnownRows {
    /// Each row's hash, and its place in the order in which they were stored.
    unmatched: BTreeSet<(u64, usize)>,
    /// The hashes that more than one row has.
    common: HashSet<u64>,
    /// The place of the last match that did not have to be in order.
    anchor: usize,
}

impl KnownRows {
    /// The rows of the pieces that are no part of the file which has `piece`, less those that the file
    /// repeats before `piece`.
    pub(super) async fn load(lake: &SourceLake, ledger: &Ledger<'_>, piece: &Piece) -> Result<Self> {
        let read = |ids: Vec<String>| {
            let reads =
                stream::iter(ids).map(|id| async move { row_hashes::read(lake, ledger.origin(), &id).await });
            reads.buffered(PARALLEL_REQUESTS)
        };
        let others = ledger.pieces_beside(piece).into_iter().filter(|other| other.stored && other.has_hashes);
        let mut pieces = read(others.map(|other| other.id.clone()).collect());
        let mut hashes = Vec::new();
        while hashes.len() < MAX_ROWS
            && let Some(rows) = pieces.try_next().await?
        {
            hashes.extend(rows.iter().filter(|row| !row.is_repeat).map(|row| row.hash));
        }
        let mut known = off_thread(move || Self::new(hashes)).await;

        let earlier = ledger.pieces_before(piece).into_iter().filter(|earlier| earlier.is_edit);
        let mut pieces = read(earlier.map(|earlier| earlier.id.clone()).collect());
        while let Some(rows) = pieces.try_next().await? {
            for row in rows.iter().filter(|row| row.is_repeat) {
                known.take(row.hash, Time::Own);
            }
        }
        Ok(known)
    }

    fn new(hashes: Vec<u64>) -> Self {
        let unmatched: BTreeSet<(u64, usize)> = hashes.into_iter().zip(0..).collect();
        let neighbours = unmatched.iter().zip(unmatched.iter().skip(1));
        let common = neighbours.filter(|(one, next)| one.0 == next.0).map(|(one, _)| one.0).collect();
        Self { unmatched, common, anchor: 0 }
    }

    /// Matches a row with a stored one, if there is one. Each stored row is matched only once.
    fn take(&mut self, hash: u64, time: Time) -> Option<usize> {
        // A line that can recur matches only in order. Otherwise one that was deleted from the beginning would
        // pass for a new one at the end.
        let can_recur = time == Time::Guessed || self.common.contains(&hash);
        let earliest = if can_recur { self.anchor } else { 0 };
        let (_, place) = *self.unmatched.range((hash, earliest)..=(hash, usize::MAX)).next()?;
        self.unmatched.remove(&(hash, place));
        if !can_recur {
            self.anchor = place;
        }
        Some(place)
    }

    /// Takes the rows that are stored out of `transformed`, if its text is an edit or a copy of theirs. This blocks.
    pub(super) fn leave_out_of(&mut self, transformed: &mut Transformed) {
        let Transformed { piece, output, hashes, may_be_copy, .. } = transformed;
        let mut rows = row_hashes::of(output);
        let timed_rows = rows.iter().zip(times_of(output));
        let places: Vec<Option<usize>> = timed_rows.map(|(row, time)| self.take(row.hash, time)).collect();
        for (row, place) in rows.iter_mut().zip(&places) {
            row.is_repeat = place.is_some();
        }
        let is_copy = *may_be_copy && is_one_stretch(&places, output.rejected.len());
        // Another log may have equal lines, as a nightly job's does, but not with such times.
        piece.is_edit = piece.is_edit || is_copy || repeats_have_distinctive_times(output, &rows);
        if !piece.is_edit {
            return;
        }
        let mut is_new = rows.iter().map(|row| !row.is_repeat);
        output.retain_rows(|| is_new.next() == Some(true));
        output.rejected.retain(|_| is_new.next() == Some(true));
        *hashes = Some(rows);
    }
}

/// The kind of time that each row of `output` has, and then each of its rejected events.
fn times_of(output: &Output) -> Vec<Time> {
    let mut times = Vec::new();
    let mut row = Row::default();
    output.for_each_row(|json| {
        let has_own_time = row.read_json(json).is_ok() && !row.ts_guessed;
        times.push(if has_own_time { Time::Own } else { Time::Guessed });
    });
    // Rejected events are kept apart from the rows, so they have no order to match in.
    times.extend(output.rejected.iter().map(|_| Time::Own));
    times
}

/// Whether all of `places` are matches, and those of the rows follow each other. The last `rejected` are not of rows.
fn is_one_stretch(places: &[Option<usize>], rejected: usize) -> bool {
    let of_rows = &places[..places.len() - rejected];
    places.iter().all(Option::is_some)
        && of_rows.windows(2).all(|pair| pair[0].map(|place| place + 1) == pair[1])
}

fn repeats_have_distinctive_times(output: &Output, rows: &[HashedRow]) -> bool {
    let mut variety = TimeVariety::default();
    let mut row = Row::default();
    let mut rows = rows.iter();
    output.for_each_row(|json| {
        let is_repeat = rows.next().is_some_and(|row| row.is_repeat);
        if is_repeat && !variety.is_distinctive() && row.read_json(json).is_ok() {
            variety.add(&row);
        }
    });
    variety.is_distinctive()
}
