//! A source's VRL program, run where no event can take the caller down with it.
//!
//! One event can make a program overflow its stack, take all memory or run for hours, and a process
//! cannot survive any of those. So events go in batches to a child process, which is this same executable.
//! If it dies, the event that it died on is rejected, and a new child takes the rest.

mod child;
mod pool;
mod runner;
mod watchdog;

use std::ops::ControlFlow::{self, Continue};
use std::time::Duration;

use silt_config::Source;
use silt_parse::Draft;

pub use self::child::isolate_programs;
use self::child::{Ending, Request};
use self::pool::Lease;
pub(crate) use self::runner::Outcome;
use self::runner::{Accept, Job, Runner, Setup};
use crate::error::TransformError;
use crate::identity::{Identity, Place};

/// Enough events to make up for the trip to the child, and few enough to stay in the processor's cache.
const BATCH_BYTES: usize = 256 << 10;
/// An ordinary event takes microseconds.
const CPU_LIMIT: Duration = Duration::from_secs(5);
/// The limit is halved for each event of a text that reaches it, down to this, so that a text full of them ends.
const MIN_CPU_LIMIT: Duration = Duration::from_millis(250);

pub(crate) struct SourceProgram {
    /// From which a child compiles the program for itself.
    setup: Setup,
    /// For a process that has not called [`isolate_programs`], such as a test.
    runner: Runner,
}

/// Events on their way to a program.
pub(crate) struct Batch {
    /// Encoded [`Job`]s, and where each starts.
    jobs: Vec<u8>,
    starts: Vec<usize>,
    cpu_limit: Duration,
}

impl Default for Batch {
    fn default() -> Self {
        Self { jobs: Vec::new(), starts: Vec::new(), cpu_limit: CPU_LIMIT }
    }
}

impl Batch {
    pub(crate) fn push(&mut self, draft: &Draft, identity: Identity, place: &Place) {
        self.starts.push(self.jobs.len());
        Job::encode(draft, identity, place, &mut self.jobs);
    }

    pub(crate) fn is_full(&self) -> bool {
        self.jobs.len() >= BATCH_BYTES
    }
}

impl SourceProgram {
    /// `None` if the source has no program.
    pub(crate) fn of(source: &Source) -> Result<Option<Self>, TransformError> {
        let Some(setup) = Setup::of(source) else { return Ok(None) };
        Ok(Some(Self { runner: Runner::new(source)?, setup }))
    }

    /// Hands `accept` the outcome of each event in order, until it breaks, and empties the batch.
    pub(crate) fn run(&self, batch: &mut Batch, accept: Accept) -> ControlFlow<()> {
        let flow = if child::is_enabled() {
            self.run_in_children(batch, accept)
        } else {
            self.runner.run_all(&batch.jobs, accept)
        };
        batch.jobs.clear();
        batch.starts.clear();
        flow
    }

    fn run_in_children(&self, batch: &mut Batch, accept: Accept) -> ControlFlow<()> {
        let mut next = 0;
        // A child buffers its replies, so the first death says only that some event is to blame.
        let mut replies_at_once = false;
        while next < batch.starts.len() {
            let request = Request {
                setup: self.setup.clone(),
                replies_at_once,
                cpu_limit: batch.cpu_limit,
                jobs: &batch.jobs[batch.starts[next]..],
            };
            let ending = Lease::take().ask(&request, batch.starts.len() - next, |outcome| {
                next += 1;
                accept(next - 1, outcome)
            })?;
            let Ending::Died(cause) = ending else { break };
            if replies_at_once {
                if cause == child::Cause::Time {
                    batch.cpu_limit = MIN_CPU_LIMIT.max(batch.cpu_limit / 2);
                }
                accept(next, Outcome::Stopped(cause.to_string()))?;
                next += 1;
            }
            replies_at_once = true;
        }
        Continue(())
    }
}
