use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use silt_config::Source;

use crate::SourceStatus;

/// Two of the longest runs, or six of the schedule's periods.
const OVERDUE: SignedDuration = SignedDuration::from_mins(30);
const QUIET_AFTER: SignedDuration = SignedDuration::from_hours(1);
/// More changes than one run of the compactor makes in the moments that the registrar needs.
const FAR_BEHIND: u64 = 10;
const MAX_DAYS_NAMED: usize = 5;
const MANY_GUESSED_TIMES: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Healthy,
    /// Everything works, and nothing has come.
    Quiet,
    Broken,
}

/// How long before `now` something happened, in its largest unit.
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_secs().max(0) {
        seconds @ ..120 => format!("{seconds} s ago"),
        seconds @ ..7200 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

impl SourceStatus {
    pub fn judge(&mut self, source: &Source, now: Timestamp) {
        let older_than = |limit, at: Option<Timestamp>| {
            at.filter(|at| now.duration_since(*at) > limit).map(|at| ago(at, now))
        };
        let overdue = |at| older_than(OVERDUE, at);
        let silence =
            source.silent_after_minutes.map(|minutes| SignedDuration::from_mins(minutes.get().into()));
        let glue_is_stuck = self.glue.as_ref().is_some_and(|glue| match glue.versions_behind {
            0 => glue.in_step == Some(false),
            1..FAR_BEHIND => overdue(self.manifest_changed_at).is_some(),
            _ => overdue(glue.applied_at).is_some(),
        });
        let problems = [
            overdue(self.last_run)
                .filter(|_| self.scheduled)
                .map(|when| format!("the compactor last finished a run {when}")),
            self.last_run_error.as_ref().map(|error| format!("the last run failed: {error}")),
            overdue(self.backlog.oldest).map(|when| format!("an object that landed {when} is not compacted")),
            overdue(self.firehose_errors.oldest)
                .map(|when| format!("records that failed in Firehose {when} are not replayed")),
            (self.quarantined > 0)
                .then(|| format!("{} in quarantine: see `silt quarantine list`", self.quarantined)),
            self.abandoned_days.first().map(|date| format!("{date} could not be merged or sealed")),
            glue_is_stuck.then(|| "Glue is out of step: check the registrar, or run `silt register`".into()),
            silence
                .and_then(|limit| older_than(limit, self.last_arrival))
                .map(|when| format!("the last logs came {when}")),
        ];
        self.problems.extend(problems.into_iter().flatten());
        self.problems.extend(self.missing_files.iter().take(MAX_DAYS_NAMED).cloned());
        if let more @ 1.. = self.missing_files.len().saturating_sub(MAX_DAYS_NAMED) {
            self.problems.push(format!("{more} more days lack files"));
        }
        self.warnings = self.warnings();
        let is_quiet = self.last_arrival.is_none() || older_than(QUIET_AFTER, self.last_arrival).is_some();
        self.health = match (self.problems.is_empty(), is_quiet) {
            (false, _) => Health::Broken,
            (true, true) => Health::Quiet,
            (true, false) => Health::Healthy,
        };
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.columns.is_running_short {
            let left = self.columns.cap.saturating_sub(self.columns.used);
            warnings.push(format!(
                "columns are running short: {left} are left, and then new fields go to `attrs` unless silt.yaml declares them"
            ));
        }
        for object in &self.columns.full_objects {
            warnings.push(format!(
                "`{object}` has too many keys for columns, so new ones go to `attrs`: consider `keep_as_json`"
            ));
        }
        if self.guessed_time_share > MANY_GUESSED_TIMES {
            warnings.push("most rows are filed under their arrival, as no time was read from them: see `timestamp` in silt.yaml".into());
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use silt_lake::{GlueRecord, RunRecord, SourceLake};
    use silt_store::{MemoryStore, PutMode, SharedStore};

    use super::*;

    /// Everything in it was written at minute 0.
    fn lake() -> SourceLake {
        let store: SharedStore = Arc::new(MemoryStore::default());
        SourceLake::new(&store, &"app".parse().unwrap())
    }

    fn minute(count: i64) -> Timestamp {
        Timestamp::from_second(60 * count).unwrap()
    }

    async fn verdict(lake: &SourceLake, at: i64) -> (Health, String) {
        let mut status = SourceStatus::gather(lake, &Source::default(), minute(at)).await.unwrap();
        status.judge(&Source::default(), minute(at));
        (status.health, status.problems.join("; "))
    }

    #[tokio::test]
    async fn no_logs_is_quiet_while_the_compactor_runs_and_broken_once_it_stops() {
        let lake = lake();
        let run = RunRecord { scheduled: true, finished_at: Some(minute(500)), ..RunRecord::default() };
        lake.write_run_record(&run, PutMode::Overwrite).await.unwrap();
        assert_eq!(verdict(&lake, 505).await, (Health::Quiet, String::new()));
        assert_eq!(
            verdict(&lake, 540).await,
            (Health::Broken, "the compactor last finished a run 40 min ago".into())
        );
    }

    #[tokio::test]
    async fn a_backlog_is_healthy_until_it_is_overdue() {
        let lake = lake();
        lake.store.put_once(&lake.raw_key(minute(0), "a"), "rows".into()).await.unwrap();
        assert_eq!(verdict(&lake, 5).await.0, Health::Healthy);
        assert!(verdict(&lake, 31).await.1.contains("not compacted"));
    }

    #[tokio::test]
    async fn glue_may_lag_for_a_while_but_not_for_long() {
        let lake = lake();
        let mut snapshot = lake.snapshot().await.unwrap();
        let next = snapshot.manifest.successor();
        lake.swap(&mut snapshot, next).await.unwrap();
        lake.write_glue_record(&GlueRecord::default()).await.unwrap();
        assert_eq!(verdict(&lake, 1).await.0, Health::Quiet);
        assert!(verdict(&lake, 31).await.1.contains("Glue is out of step"));
    }
}
