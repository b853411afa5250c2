//! Runs many steps at once, in bounded memory and on no more threads than there are cores.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::task::{Poll, ready};

use futures::future::BoxFuture;
use futures::stream::{BoxStream, FuturesOrdered};
use futures::{FutureExt, StreamExt, stream};
use tokio::sync::oneshot;

use crate::Result;

/// How many files or row groups may be waiting for the store at once.
pub(crate) const MAX_IN_FLIGHT: usize = 128;

/// Work that has not begun, and about how much memory it will hold until its result is taken.
pub(super) struct Step<T> {
    pub bytes: u64,
    pub work: BoxFuture<'static, Result<T>>,
}

impl<T: Send + 'static> Step<T> {
    pub(super) fn new(bytes: u64, work: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        Self { bytes, work: work.boxed() }
    }

    pub(super) fn done(result: T) -> Self {
        Self::new(0, std::future::ready(Ok(result)))
    }

    pub(super) fn map<U: Send + 'static>(self, change: impl FnOnce(T) -> U + Send + 'static) -> Step<U> {
        Step::new(self.bytes, self.work.map(|result| result.map(change)))
    }
}

/// Begins `steps` for as long as those under way hold less than `budget` bytes, and gives their results in order.
pub(super) fn run_within<T: Send + 'static>(
    budget: u64,
    steps: BoxStream<'static, Result<Step<T>>>,
) -> BoxStream<'static, Result<T>> {
    let mut steps = steps.fuse();
    let mut running = FuturesOrdered::new();
    let mut held = 0;
    let results = stream::poll_fn(move |context| {
        while held < budget && running.len() < MAX_IN_FLIGHT {
            match steps.poll_next_unpin(context) {
                Poll::Ready(Some(Ok(Step { bytes, work }))) => {
                    held += bytes;
                    running.push_back(work.map(move |result| (bytes, result)));
                }
                Poll::Ready(Some(Err(error))) => return Poll::Ready(Some(Err(error))),
                Poll::Ready(None) | Poll::Pending => break,
            }
        }
        match ready!(running.poll_next_unpin(context)) {
            Some((bytes, result)) => {
                held -= bytes;
                Poll::Ready(Some(result))
            }
            None if steps.is_done() => Poll::Ready(None),
            None => Poll::Pending,
        }
    });
    results.boxed()
}

/// Runs `work` on the pool that has a thread for each core. If the caller gives up first, it never starts.
/// Outside a Tokio runtime it runs in place, which keeps simulations repeatable.
pub(crate) async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    if tokio::runtime::Handle::try_current().is_err() {
        return work();
    }
    let (sender, receiver) = oneshot::channel();
    rayon::spawn_fifo(move || {
        if !sender.is_closed() {
            _ = sender.send(catch_unwind(AssertUnwindSafe(work)));
        }
    });
    receiver.await.expect("the pool runs all that it is given").unwrap_or_else(|panic| resume_unwind(panic))
}
