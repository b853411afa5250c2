//! One coordinator's run over one source: what to do next, and the swaps that open and close plans.

use std::collections::{BTreeSet, VecDeque};

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use silt_config::{Config, Source};
use silt_lake::{
    Manifest, OpenPlan, RawObject, RecordedSettings, RunRecord, Snapshot, SourceLake, is_from_a_wrong_clock,
};
use silt_store::PutMode;
use xxhash_rust::xxh3::xxh3_128;

use crate::plan::{Plan, plan_folder, plan_key};
use crate::supervise::Underway;
use crate::{CompactError, Compactor, Result, Trigger, retention};

/// While a long rebuild goes on, look for new objects this often.
const RESCAN_AFTER: SignedDuration = SignedDuration::from_mins(2);

/// What one run did for one source.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Report {
    /// Another scheduled run was at work, so this one did nothing.
    pub yielded: bool,
    pub objects: u64,
    pub raw_bytes: u64,
    pub rows: u64,
    pub quarantined: u64,
    pub merged: u64,
    pub sealed: u64,
    pub duplicates: u64,
    pub expired: u64,
    /// Expired days that came back, because they were not expired after all.
    pub revived: u64,
    pub deleted_objects: u64,
    /// When the oldest object that is known to be still pending landed.
    pub oldest_pending: Option<Timestamp>,
    /// What was passed over and needs a person: unreadable objects, abandoned rebuilds.
    pub problems: Vec<String>,
}

impl Report {
    pub(crate) fn note_pending(&mut self, landed_at: Timestamp) {
        self.oldest_pending = Some(self.oldest_pending.map_or(landed_at, |known| known.min(landed_at)));
    }
}

pub(crate) struct Run<'a> {
    pub compactor: &'a Compactor,
    pub lake: SourceLake,
    pub source: &'a Source,
    /// Those of `source`, or the last that the lake saw if no config names the source.
    pub settings: RecordedSettings,
    /// Whether there is a config, and the source has left it.
    pub is_removed: bool,
    pub snapshot: Snapshot,
    pub record: RunRecord,
    pub report: Report,
    /// Objects that are pending as of `snapshot`, in key order.
    pub queue: VecDeque<RawObject>,
    /// When `raw/` was listed, unless there is reason to list it again.
    pub scanned_at: Option<Timestamp>,
    /// The hours in which that listing found committed objects.
    pub committed_hours: BTreeSet<String>,
    /// Paths that could not be fetched. The next run tries again.
    pub unreadable: BTreeSet<String>,
    pub rebuild: Option<Underway>,
    /// A partition is rebuilt at most once in a run, so that a run ends.
    pub rebuilt: BTreeSet<Date>,
}

impl<'a> Run<'a> {
    pub(crate) async fn perform(compactor: &Compactor, lake: SourceLake, config: &Config) -> Result<Report> {
        let Some(mut record) = take_lease(compactor, &lake).await? else {
            return Ok(Report { yielded: true, ..Report::default() });
        };
        let source = config.sources.get(&lake.source);
        let is_removed = source.is_none() && config.path.is_some();
        let read_state = async {
            let settings = match source {
                Some(source) => {
                    let settings = lake.change_settings(|settings| settings.updated_by(source)).await?;
                    record.retention = None;
                    settings
                }
                None => lake.recorded_settings().await?.unwrap_or_default(),
            };
            silt_lake::Result::Ok((settings, lake.snapshot().await?))
        };
        let state = read_state.await;
        let source = &source.cloned().unwrap_or_default();
        let (mut record, result) = match state {
            Ok((settings, snapshot)) => {
                let mut run = Run {
                    settings,
                    is_removed,
                    ..Run::new(compactor, lake.clone(), source, snapshot, record)
                };
                let cursor = run.record.cursor.clone();
                let result = run.work().await;
                match run.scanned_at.filter(|_| run.queue.is_empty() && run.manifest().append.is_none()) {
                    Some(at) => run.record.caught_up_at = Some(at),
                    // The rotation stays where there is work left.
                    None => run.record.cursor = cursor,
                }
                (run.record, result.map(|()| run.report))
            }
            Err(error) => (record, Err(error.into())),
        };
        record.finished_at = Some(compactor.now());
        record.lease_until = None;
        record.error = result
            .as_ref()
            .map_or_else(|error| Some(error.to_string()), |report| report.problems.first().cloned());
        let noted = lake.write_run_record(&record, PutMode::Overwrite).await;
        result.and_then(|report| Ok(noted.map(|()| report)?))
    }

    fn new(
        compactor: &'a Compactor,
        lake: SourceLake,
        source: &'a Source,
        snapshot: Snapshot,
        record: RunRecord,
    ) -> Self {
        Self {
            compactor,
            lake,
            source,
            settings: RecordedSettings::default(),
            is_removed: false,
            snapshot,
            record,
            report: Report::default(),
            queue: VecDeque::new(),
            scanned_at: None,
            committed_hours: BTreeSet::new(),
            unreadable: BTreeSet::new(),
            rebuild: None,
            rebuilt: BTreeSet::new(),
        }
    }

    async fn work(&mut self) -> Result<()> {
        while self.compactor.has_time() {
            let version = self.manifest().version;
            match self.round().await {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => {
                    // A rival that gets ahead removes what this run was reading, which shows as any kind of error.
                    let seen = self.manifest().version;
                    self.snapshot = self.lake.snapshot().await?;
                    let overtaken = matches!(error, CompactError::Overtaken) && seen != version;
                    if !overtaken && self.manifest().version == seen {
                        return Err(error);
                    }
                    // It may have committed what is queued here.
                    self.queue.clear();
                    self.scanned_at = None;
                }
            }
        }
        self.queue.iter().for_each(|object| self.report.note_pending(object.landed_at));
        Ok(())
    }

    /// One append plan and one wave of rebuilding, so that neither starves the other.
    /// Tells whether there may be more to do.
    async fn round(&mut self) -> Result<bool> {
        if self.manifest().append.is_none() {
            self.revive_days().await?;
        }
        let stale = |at| self.manifest().rebuild.is_some() && self.compactor.now() >= at + RESCAN_AFTER;
        if self.manifest().append.is_none() && self.queue.is_empty() && self.scanned_at.is_none_or(stale) {
            self.scan().await?;
        }
        let appended = self.append().await?;
        let rebuilt = self.manifest().append.is_none() && self.rebuild().await?;
        Ok(appended || rebuilt || self.scanned_at.is_none() || self.collect().await?)
    }

    async fn revive_days(&mut self) -> Result<()> {
        let mut next = self.manifest().successor();
        let revived = retention::revive_days(&mut next, &self.settings.retention, self.compactor.now());
        if revived > 0 {
            self.swap(next).await?;
            self.report.revived += revived;
        }
        Ok(())
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.snapshot.manifest
    }

    pub(crate) async fn swap(&mut self, next: Manifest) -> Result<()> {
        if self.lake.swap(&mut self.snapshot, next).await? { Ok(()) } else { Err(CompactError::Overtaken) }
    }

    /// Stores `plan` and opens it in `lane`. The swap fails if anything has changed since the
    /// manifest was read, and so proves that the plan's inputs are what it took them for.
    pub(crate) async fn open(
        &mut self,
        plan: Plan,
        lane: fn(&mut Manifest) -> &mut Option<OpenPlan>,
    ) -> Result<Underway> {
        self.lake.change_columns(|columns| columns.declare(self.source)).await?;
        let mut next = self.manifest().successor();
        next.last_plan += 1;
        let content = serde_json::to_vec(&plan).expect("a plan makes valid JSON");
        let id = format!("{}-{:032x}", next.last_plan, xxh3_128(&content));
        self.lake.write_once(&plan_key(&self.lake, &id), &plan).await?;
        let open = OpenPlan { number: next.last_plan, id, opened_at: self.compactor.now() };
        *lane(&mut next) = Some(open.clone());
        self.swap(next).await?;
        Ok(Underway::new(open, plan))
    }

    /// Swaps in the manifest in which `plan` is closed, and then drops the plan and its markers.
    pub(crate) async fn close(&mut self, plan: &OpenPlan, next: Manifest) -> Result<()> {
        self.swap(next).await?;
        if let Err(error) = self.lake.store.delete_under(&plan_folder(&self.lake, &plan.id), |_| true).await {
            tracing::warn!(%error, "a closed plan is left for the daily sweep");
        }
        Ok(())
    }
}

/// Notes that a run has begun, unless a scheduled one is in progress. This only saves work.
async fn take_lease(compactor: &Compactor, lake: &SourceLake) -> Result<Option<RunRecord>> {
    let (mut record, mode) = lake.run_record().await?;
    let now = compactor.now();
    record.started_at = Some(now);
    let Trigger::Schedule { deadline, .. } = compactor.trigger else { return Ok(Some(record)) };
    if record.lease_until.is_some_and(|until| now < until && !is_from_a_wrong_clock(until, now)) {
        return Ok(None);
    }
    (record.lease_until, record.scheduled) = (Some(deadline), true);
    match lake.write_run_record(&record, mode).await {
        Err(error) if error.is_conflict() => {
            let ours = lake.run_record().await?.0.started_at == record.started_at;
            Ok(ours.then_some(record))
        }
        written => Ok(Some(written.map(|()| record)?)),
    }
}
