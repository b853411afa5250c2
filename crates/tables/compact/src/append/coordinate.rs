//! Finds pending objects, plans their append, and commits it.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use silt_lake::{Backlog, FileName, Manifest, PARALLEL_REQUESTS, Partition, RawObject, Scan, SourceLake};

use crate::plan::{FileReport, Plan, Task};
use crate::run::Run;
use crate::supervise::Underway;
use crate::{Progress, Result, Trigger};

/// Bounds the memory that a backlog takes. The rest is found when this much is done.
const MAX_QUEUE: usize = 200_000;
/// Firehose names an object after its oldest record, so new objects land in hours this old.
const RECENT: SignedDuration = SignedDuration::from_hours(2);
/// A rotation through all of `raw/` takes about this many runs, however much it holds.
const RUNS_PER_ROTATION: u64 = 12;

impl Run<'_> {
    pub(crate) async fn scan(&mut self) -> Result<()> {
        let now = self.compactor.now();
        let everything = Scan { max_pending: MAX_QUEUE, ..Scan::EVERYTHING };
        let mut found = match self.compactor.trigger {
            Trigger::Command { .. } => self.lake.scan(self.manifest(), &everything).await?,
            Trigger::Schedule { .. } => self.scan_in_rotation(everything, now).await?,
        };
        let is_cut_short = found.pending.len() >= MAX_QUEUE;
        found.pending.retain(|object| !self.unreadable.contains(&object.path));
        (self.compactor.on_progress)(Progress::Found(found.pending.iter().map(|object| object.size).sum()));
        self.scanned_at = (!is_cut_short || found.pending.is_empty()).then_some(now);
        self.queue = found.pending.into();
        self.committed_hours = found.committed_hours;
        Ok(())
    }

    /// Lists the next stretch of old hours, and every hour since the compactor last caught up.
    async fn scan_in_rotation(&mut self, everything: Scan, now: Timestamp) -> Result<Backlog> {
        let kept: u64 = self.manifest().inputs.values().map(|list| list.objects).sum();
        let max_committed = self.compactor.policy.rotation_objects.max((kept / RUNS_PER_ROTATION) as usize);
        let stretch = Scan { from_hour: self.record.cursor.clone(), max_committed, ..everything.clone() };
        let since = self.record.caught_up_at.map_or(now, |at| at.min(now));
        let recent = Scan { from_hour: SourceLake::hour_of(since - RECENT), ..everything };
        let mut found = self.lake.scan(self.manifest(), &stretch).await?;
        if found.stopped_at.is_some() || stretch.from_hour > recent.from_hour {
            found.pending.extend(self.lake.scan(self.manifest(), &recent).await?.pending);
            found.pending.sort_by(|a, b| a.path.cmp(&b.path));
            found.pending.dedup_by(|a, b| a.path == b.path);
        }
        self.record.cursor = found.stopped_at.take().unwrap_or_default();
        Ok(found)
    }

    /// Finishes the open append plan, or a new one. Tells whether there was anything to do.
    pub(crate) async fn append(&mut self) -> Result<bool> {
        let mut underway = match self.manifest().append.clone() {
            Some(open) => self.resume(open).await?,
            None if self.queue.is_empty() => return Ok(false),
            None => {
                let plan = self.plan_append();
                self.open(plan, |manifest| &mut manifest.append).await?
            }
        };
        self.run_tasks(&mut underway, usize::MAX).await?;
        if underway.is_finished() {
            self.commit(&underway).await?;
        } else {
            let inputs = underway.plan.tasks.iter().flat_map(Task::raw_inputs);
            inputs.for_each(|input| self.report.note_pending(input.landed_at));
        }
        Ok(true)
    }

    fn plan_append(&mut self) -> Plan {
        let policy = &self.compactor.policy;
        let queued: u64 = self.queue.iter().map(|object| object.size).sum();
        // A modest backlog is cut finer, to give every core a task.
        let cores = self.compactor.workers.cores() as u64;
        let task_bytes = queued.div_ceil(cores).clamp(policy.append_bytes / 16, policy.append_bytes);
        let suspects = &self.snapshot.manifest.suspects;
        let mut batches: Vec<Vec<RawObject>> = Vec::new();
        while batches.len() < policy.append_tasks
            && let Some(first) = self.queue.pop_front()
        {
            let mut bytes = if suspects.contains(&first.path) { u64::MAX } else { first.size };
            let mut batch = vec![first];
            while batch.len() < policy.append_objects
                && bytes < task_bytes
                && let Some(next) = self.queue.pop_front_if(|next| {
                    bytes + next.size <= policy.append_bytes && !suspects.contains(&next.path)
                })
            {
                bytes += next.size;
                batch.push(next);
            }
            batches.push(batch);
        }
        let generations =
            self.manifest().partitions.iter().map(|(date, live)| (*date, live.generation)).collect();
        Plan { generations, tasks: batches.into_iter().map(Task::Append).collect(), ..Plan::default() }
    }

    async fn commit(&mut self, underway: &Underway) -> Result<()> {
        let (now, plan) = (self.compactor.now(), underway.open.number);
        let mut next = Manifest { append: None, ..self.manifest().successor() };
        let mut by_hour: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        let mut done = self.report.clone();
        let mut quarantined = Vec::new();
        for (index, report) in &underway.reports {
            for input in underway.plan.tasks[*index].raw_inputs() {
                if report.abandoned {
                    next.suspects.insert(input.path.clone());
                    self.scanned_at = None;
                } else if let Some(why) = report.skipped.get(&input.path) {
                    done.problems.push(format!("cannot read {why}"));
                    done.note_pending(input.landed_at);
                    self.unreadable.insert(input.path.clone());
                } else {
                    next.suspects.remove(&input.path);
                    by_hour.entry(input.hour()).or_default().push(input.path.clone());
                    (done.objects, done.raw_bytes) = (done.objects + 1, done.raw_bytes + input.size);
                }
            }
            for file in &report.files {
                add_file(&mut next, plan, file, now);
                done.rows += file.counts.rows;
            }
            quarantined.extend(report.rejected.keys().map(|path| self.lake.raw_folder() + path));
        }

        let (lake, manifest) = (&self.lake, self.manifest());
        let writes = by_hour.into_iter().map(|(hour, paths)| async move {
            Result::Ok((hour.to_owned(), lake.extend_committed(manifest, plan, hour, paths, now).await?))
        });
        let lists: Vec<_> =
            stream::iter(writes.collect::<Vec<_>>()).buffered(PARALLEL_REQUESTS).try_collect().await?;
        next.inputs.extend(lists);
        self.close(&underway.open, next).await?;
        done.quarantined += quarantined.len() as u64;
        self.report = done;
        if !quarantined.is_empty() {
            // Left in place, they would fail every query on the raw table for days.
            self.lake.store.delete(&quarantined).await?;
        }
        Ok(())
    }
}

fn add_file(manifest: &mut Manifest, plan: u64, file: &FileReport, now: Timestamp) {
    let new =
        || Partition { generation: plan, first_write: now, generation_since: now, ..Partition::default() };
    let partition = manifest.partitions.entry(file.date).or_insert_with(new);
    partition.add_rows(file.date, file.counts.rows, now);
    partition.guessed_times += file.counts.guessed_times;
    partition.parse_errors += file.counts.parse_errors;
    partition.bytes += file.bytes;
    partition.files += 1;
    partition.small_files +=
        u64::from(file.name.parse().is_ok_and(|name: FileName| name.is_worth_merging(file.bytes)));
}
