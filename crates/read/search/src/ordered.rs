//! The matching rows in order of time, a day at a time, in bounded memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use futures::TryStreamExt;
use silt_parquet::{ExternalSort, Sorted};

use crate::job::Mode;
use crate::{Hit, Order, Result, Search, hits};

const SORT_BUDGET: usize = 64 << 20;
/// Up to this limit, the times of the newest matches are kept, to skip whatever is older.
const MAX_TRACKED: usize = 1 << 20;

impl Search {
    /// Hands `emit` each matching row, up to `limit` of them or until it breaks. Returns how many it was handed.
    pub async fn rows(
        &self,
        order: Order,
        limit: Option<usize>,
        mut emit: impl FnMut(Hit) -> ControlFlow<()>,
    ) -> Result<u64> {
        let tracked = limit.filter(|limit| order == Order::NewestFirst && *limit <= MAX_TRACKED);
        let mut results = self.results(Mode::Rows { limit: tracked }, order)?;
        let new_sort = || ExternalSort::new(SORT_BUDGET);
        let mut newest = BinaryHeap::new();
        let mut count = 0;
        let mut emit = |hit: &[u8]| {
            if limit.is_some_and(|limit| count >= limit) {
                return ControlFlow::Break(());
            }
            count += 1;
            emit(Hit::new(hit, |source| &self.sources[source].lake.source))?;
            if Some(count) == limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };

        // What is still in `raw/` comes first, and can belong to any day.
        let (mut day, mut of_day, mut fresh) = (None, new_sort(), None);
        loop {
            let next = results.try_next().await?;
            if next.as_ref().is_none_or(|((_, date), _)| *date != day) {
                let mut complete = std::mem::replace(&mut of_day, new_sort()).finish()?;
                match &mut fresh {
                    Some(fresh) => {
                        if merge(&mut complete, fresh, &mut emit)?.is_break() {
                            break;
                        }
                    }
                    None => fresh = Some(complete),
                }
            }
            let Some(((source, date), mut found)) = next else {
                _ = merge(fresh.as_mut().expect("it is set above"), &mut new_sort().finish()?, &mut emit)?;
                break;
            };
            day = date;
            for hit in hits::each(&mut found.hits).filter(|hit| hits::millis(hit) >= self.floor.load(Relaxed))
            {
                hits::set_source(hit, source);
                of_day.push(order.key_of(hit), hit)?;
                if let Some(limit) = tracked {
                    newest.push(Reverse(hits::millis(hit)));
                    if newest.len() > limit {
                        newest.pop();
                    }
                    if let Some(Reverse(oldest)) = newest.peek().filter(|_| newest.len() == limit) {
                        self.floor.store(*oldest, Relaxed);
                    }
                }
            }
        }
        self.floor.store(0, Relaxed);
        Ok(count as u64)
    }
}

/// Emits all of `main`, and as much of `others` as comes before its end.
fn merge(
    main: &mut Sorted,
    others: &mut Sorted,
    emit: &mut impl FnMut(&[u8]) -> ControlFlow<()>,
) -> Result<ControlFlow<()>> {
    while let Some((key, _)) = main.peek() {
        let from =
            if others.peek().is_some_and(|(other, _)| other < key) { &mut *others } else { &mut *main };
        if from.peek().is_some_and(|(_, hit)| emit(hit).is_break()) {
            return Ok(ControlFlow::Break(()));
        }
        from.advance()?;
    }
    Ok(ControlFlow::Continue(()))
}
