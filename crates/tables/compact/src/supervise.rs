//! Gets the tasks of an open plan done, and gives up on those that keep failing.
//!
//! A task can take its process down with it, so attempts are counted in the store: a `try` marker
//! goes in before each one but the first.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use silt_lake::{OpenPlan, PARALLEL_REQUESTS};

use crate::plan::{Order, Plan, Task, TaskReport, plan_folder, plan_key};
use crate::run::Run;
use crate::workers::Placement;
use crate::{CompactError, Progress, Result, append};

const MAX_TRIES: usize = 3;
/// Tries that left no word may be rivals still at work, so they count only once they go back this far.
const MIN_TIME_FAILING: SignedDuration = SignedDuration::from_mins(15);
/// Up to this much input is quicker to do than to hand out.
const SMALL_WORK_BYTES: u64 = 64 << 20;

/// An open plan and what is known of its tasks.
pub(crate) struct Underway {
    pub open: OpenPlan,
    pub plan: Plan,
    pub reports: BTreeMap<usize, TaskReport>,
    /// Whether this run opened the plan and has started nothing yet.
    is_fresh: bool,
    /// When each unfinished task was tried before this run.
    earlier_tries: BTreeMap<usize, Vec<Timestamp>>,
    /// Why each abandoned task was.
    pub failures: BTreeMap<usize, String>,
}

impl Underway {
    pub(crate) fn new(open: OpenPlan, plan: Plan) -> Self {
        Self {
            open,
            plan,
            reports: BTreeMap::new(),
            is_fresh: true,
            earlier_tries: BTreeMap::new(),
            failures: BTreeMap::new(),
        }
    }

    fn unfinished(&self) -> impl Iterator<Item = usize> {
        (0..self.plan.tasks.len()).filter(|index| !self.reports.contains_key(index))
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.unfinished().next().is_none()
    }

    pub(crate) fn unfinished_bytes(&self) -> u64 {
        self.unfinished().map(|index| self.plan.tasks[index].input_bytes()).sum()
    }
}

impl Run<'_> {
    /// Picks up a plan that someone else opened.
    pub(crate) async fn resume(&self, open: OpenPlan) -> Result<Underway> {
        let folder = plan_folder(&self.lake, &open.id);
        let plan = self.lake.read_required(&plan_key(&self.lake, &open.id)).await?;
        let mut underway = Underway { is_fresh: false, ..Underway::new(open, plan) };
        let mut reads = Vec::new();
        for marker in self.lake.store.list(&folder).await? {
            let Some((index, kind)) = marker.key[folder.len()..].split_once('.') else { continue };
            let Ok(index) = index.parse() else { continue };
            if let Some(time) = kind.strip_prefix("try-").and_then(|time| time.parse().ok()) {
                underway
                    .earlier_tries
                    .entry(index)
                    .or_default()
                    .extend(Timestamp::from_millisecond(time).ok());
            } else if kind == "done" {
                reads.push(async move { Result::Ok((index, self.lake.read_required(&marker.key).await?)) });
            }
        }
        underway.reports = stream::iter(reads).buffered(PARALLEL_REQUESTS).try_collect().await?;
        (self.compactor.on_progress)(Progress::Found(underway.unfinished_bytes()));
        Ok(underway)
    }

    /// Runs up to `limit` unfinished tasks, as far as time allows.
    pub(crate) async fn run_tasks(&self, underway: &mut Underway, limit: usize) -> Result<()> {
        let workers = &self.compactor.workers;
        let tasks: Vec<usize> = underway.unfinished().take(limit).collect();
        let is_small = tasks.len() <= workers.cores() && underway.unfinished_bytes() <= SMALL_WORK_BYTES;
        let runs = tasks.iter().map(|&index| {
            let tries = underway.earlier_tries.get(&index).map_or(&[][..], Vec::as_slice);
            let placement = match (workers.remote_cap(), tries.is_empty()) {
                (Some(_), untried) if !(untried && is_small) => Placement::Elsewhere,
                (_, true) => Placement::Here,
                (_, false) => Placement::HereAlone,
            };
            let order = Order {
                source: self.lake.source.clone(),
                plan: underway.open.clone(),
                index,
                generations: underway.plan.generations.clone(),
                task: underway.plan.tasks[index].clone(),
            };
            let is_fresh = underway.is_fresh;
            async move { Result::Ok((index, self.see_through(&order, placement, tries, is_fresh).await?)) }
        });
        let at_once = workers.remote_cap().unwrap_or_default().max(workers.cores());
        let ends: Vec<_> =
            stream::iter(runs.collect::<Vec<_>>()).buffer_unordered(at_once).try_collect().await?;
        underway.is_fresh = false;
        for (index, (report, failure)) in ends {
            underway.reports.extend(report.map(|report| (index, report)));
            underway.failures.extend(failure.map(|failure| (index, failure)));
        }
        Ok(())
    }

    /// Returns the task's report unless time ran out, and why it was given up on if it was.
    async fn see_through(
        &self,
        order: &Order,
        placement: Placement,
        earlier_tries: &[Timestamp],
        is_fresh: bool,
    ) -> Result<(Option<TaskReport>, Option<String>)> {
        let compactor = self.compactor;
        let long_failing = earlier_tries.iter().any(|at| compactor.now() >= *at + MIN_TIME_FAILING);
        let mut verdict = (earlier_tries.len() >= MAX_TRIES && long_failing)
            .then(|| "the compactor died each time that it tried".to_owned());
        for attempt in 1.. {
            if let Some(reason) = &verdict {
                tracing::error!(source = %order.source, plan = order.plan.number, task = order.index, reason, "giving up");
                let report = match &order.task {
                    Task::Append(inputs) => {
                        append::give_up(&self.lake, self.manifest(), order, inputs, reason).await?
                    }
                    Task::Rebuild(_) => Some(TaskReport { abandoned: true, ..TaskReport::default() }),
                };
                if report.is_some() {
                    return Ok((report, verdict));
                }
            }
            let slot = compactor.workers.slot(placement).await;
            if !compactor.has_time() {
                break;
            }
            let marker = order.marker(&self.lake, &format!("try-{}", compactor.now().as_millisecond()));
            let is_counted = !is_fresh || attempt > 1;
            if is_counted {
                self.lake.store.put_once(&marker, Default::default()).await?;
            }
            match slot.run(&self.lake.store, order).await {
                Ok(report) => {
                    (compactor.on_progress)(Progress::Finished(order.task.input_bytes()));
                    return Ok((Some(report), None));
                }
                Err(CompactError::Broken(reason)) if verdict.is_none() => {
                    verdict = (attempt >= MAX_TRIES).then_some(reason);
                }
                Err(error) => {
                    if is_counted {
                        // An outage is not the task's fault.
                        _ = self.lake.store.delete(&[marker]).await;
                    }
                    return Err(error);
                }
            }
        }
        Ok((None, None))
    }
}
