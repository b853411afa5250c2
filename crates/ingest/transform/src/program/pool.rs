//! The children of this process. Any of them runs any source's program, and their number bounds the memory.

use std::ops::ControlFlow::{self, Continue};
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};

use super::child::{Cause, Child, Ending, Request};
use super::runner::Outcome;

const MAX_CHILDREN: usize = 8;

/// A slot for each child that may run, which is empty until one is needed.
static FREE_SLOTS: LazyLock<Mutex<Vec<Option<Child>>>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Mutex::new((0..cores.min(MAX_CHILDREN)).map(|_| None).collect())
});
static SLOT_FREED: Condvar = Condvar::new();

/// The use of one slot. Dropping it frees the slot.
pub(super) struct Lease(Option<Child>);

impl Lease {
    /// Waits for a free slot.
    pub(super) fn take() -> Self {
        let slots = FREE_SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
        let mut slots =
            SLOT_FREED.wait_while(slots, |slots| slots.is_empty()).unwrap_or_else(PoisonError::into_inner);
        Self(slots.pop().flatten())
    }

    /// [`Child::ask`] of the slot's child, which is started if there is none.
    pub(super) fn ask(
        mut self,
        request: &Request,
        count: usize,
        accept: impl FnMut(Outcome) -> ControlFlow<()>,
    ) -> ControlFlow<(), Ending> {
        let mut child = match self.0.take().map_or_else(Child::start, Ok) {
            Ok(child) => child,
            Err(error) => return Continue(Ending::Died(Cause::NotStarted(error.kind()))),
        };
        let ending = child.ask(request, count, accept)?;
        if matches!(ending, Ending::Finished) {
            self.0 = Some(child);
        }
        Continue(ending)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        FREE_SLOTS.lock().unwrap_or_else(PoisonError::into_inner).push(self.0.take());
        SLOT_FREED.notify_one();
    }
}
