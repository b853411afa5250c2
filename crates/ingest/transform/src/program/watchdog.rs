//! A thread in the child that ends the process when one event takes too much memory or time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, Thread};
use std::time::Duration;

use cpu_time::ProcessTime;

/// Leaves the transformer's 1,024 MB enough for its largest record.
pub(super) const MEMORY_LIMIT: usize = 256 << 20;
/// Exit codes.
pub(super) const OUT_OF_MEMORY: i32 = 71;
pub(super) const OUT_OF_TIME: i32 = 72;

/// A process cannot take more than some tens of megabytes in this time.
const CHECK_EVERY: Duration = Duration::from_millis(10);

pub(super) struct Watchdog {
    shared: Arc<Shared>,
    thread: Thread,
}

#[derive(Default)]
struct Shared {
    /// The CPU time that one event may take, or 0 while there is nothing to watch.
    cpu_limit_millis: AtomicU64,
    /// Changes whenever another event begins.
    progress: AtomicU64,
}

impl Watchdog {
    pub(super) fn start() -> Self {
        let shared = Arc::new(Shared::default());
        let watched = shared.clone();
        Self { shared, thread: thread::spawn(move || keep_watch(&watched)).thread().clone() }
    }

    pub(super) fn watch(&self, cpu_limit: Duration) {
        self.note_progress();
        self.shared.cpu_limit_millis.store(cpu_limit.as_millis() as u64, Relaxed);
        self.thread.unpark();
    }

    pub(super) fn note_progress(&self) {
        self.shared.progress.fetch_add(1, Relaxed);
    }

    pub(super) fn pause(&self) {
        self.shared.cpu_limit_millis.store(0, Relaxed);
    }
}

/// It goes by CPU time, since a frozen function or a busy machine is not the event's fault.
fn keep_watch(shared: &Shared) -> ! {
    let mut progress = 0;
    let mut unchanged_since = ProcessTime::now();
    loop {
        thread::sleep(CHECK_EVERY);
        let cpu_limit = Duration::from_millis(shared.cpu_limit_millis.load(Relaxed));
        if cpu_limit.is_zero() {
            thread::park();
            continue;
        }
        if memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem > MEMORY_LIMIT) {
            std::process::exit(OUT_OF_MEMORY);
        }
        let latest = shared.progress.load(Relaxed);
        if latest != progress {
            progress = latest;
            unchanged_since = ProcessTime::now();
        } else if unchanged_since.elapsed() > cpu_limit {
            std::process::exit(OUT_OF_TIME);
        }
    }
}
