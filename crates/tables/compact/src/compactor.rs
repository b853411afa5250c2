use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use silt_config::{Config, Name};
use silt_lake::{Clock, SourceLake};
use silt_store::SharedStore;

use crate::run::Run;
use crate::{Policy, Report, Result, Workers};

/// Time kept in hand for the tasks that are under way when a run decides to stop.
const MAX_MARGIN: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Copy, Debug)]
pub enum Trigger {
    /// One of a series. It gives way to a run in progress, lists old hours in rotation,
    /// and starts nothing that it does not expect to end by the deadline.
    Schedule { started_at: Timestamp, deadline: Timestamp },
    /// It looks everywhere and goes on until nothing is pending. With `seal`, it then seals every partition.
    Command { seal: bool },
}

/// A change in the work in hand, in bytes of input.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Found(u64),
    Finished(u64),
}

pub struct Compactor {
    pub store: SharedStore,
    pub clock: Clock,
    pub policy: Policy,
    pub workers: Workers,
    pub trigger: Trigger,
    pub on_progress: Box<dyn Fn(Progress) + Send + Sync>,
}

impl Compactor {
    pub fn new(store: SharedStore, clock: Clock, workers: Workers, trigger: Trigger) -> Self {
        Self { store, clock, policy: Policy::default(), workers, trigger, on_progress: Box::new(drop) }
    }

    /// Runs for several sources may go on side by side, and then share the workers.
    /// A source that has left the config is still compacted, and keeps the retention that it had.
    pub async fn run_source(&self, config: &Config, name: &Name) -> Result<Report> {
        Run::perform(self, SourceLake::new(&self.store, name), config).await
    }

    /// Whether the run is still in its first third, the share that other chores may take.
    pub fn has_time_to_spare(&self) -> bool {
        let Trigger::Schedule { started_at, deadline } = self.trigger else { return true };
        self.now() < started_at + deadline.duration_since(started_at) / 3
    }

    /// How long it is until the run's deadline.
    pub fn time_left(&self) -> Duration {
        let Trigger::Schedule { deadline, .. } = self.trigger else { return Duration::MAX };
        deadline.duration_since(self.now()).try_into().unwrap_or_default()
    }

    pub(crate) fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub(crate) fn has_time(&self) -> bool {
        let Trigger::Schedule { started_at, deadline } = self.trigger else { return true };
        self.now() + MAX_MARGIN.min(deadline.duration_since(started_at) / 3) < deadline
    }
}
