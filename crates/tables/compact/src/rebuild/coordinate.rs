//! Plans merges and seals, runs them a wave at a time, and publishes the new generations.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use jiff::civil::Date;
use silt_lake::{DataFile, Manifest, PARALLEL_REQUESTS, Partition, RetiredItem, Stage, days};
use silt_parquet::TableFile;

use super::revive;
use super::split::{merge_tasks, seal_tasks, whole_seal_task};
use crate::plan::{Counts, Plan, Rebuild, Task, TaskReport};
use crate::run::Run;
use crate::supervise::Underway;
use crate::task::rebuild::naming_the_file;
use crate::{CompactError, Progress, Result, Trigger, retention};

const MAX_PARTITIONS_PER_PLAN: usize = 256;
/// A plan takes no further partition once it has this many tasks' worth.
const MAX_TASKS_PER_PLAN: u64 = 256;
/// Each partition's requests are themselves parallel.
const PARALLEL_PARTITIONS: usize = 8;

/// The finished tasks of one partition.
type Finished<'a> = Vec<(&'a Rebuild, &'a TaskReport)>;

impl Run<'_> {
    /// Runs one wave of the open rebuild, or of a new one. Tells whether there was anything to do.
    /// No append may be open: it would add files to the generations that this lists.
    pub(crate) async fn rebuild(&mut self) -> Result<bool> {
        let mut underway = match (self.manifest().rebuild.clone(), self.rebuild.take()) {
            (Some(open), Some(underway)) if underway.open == open => underway,
            (Some(open), _) => self.resume(open).await?,
            (None, _) if let Some(plan) = self.plan_revivals() => {
                self.open(plan, |manifest| &mut manifest.rebuild).await?
            }
            // A backlog comes first, and would only make the work stale.
            (None, _) if !self.queue.is_empty() || self.scanned_at.is_none() => return Ok(false),
            (None, _) => match self.due_for_rebuild() {
                due if due.is_empty() => return Ok(false),
                due => match self.plan_rebuild(due).await? {
                    Some(underway) => underway,
                    None => return Ok(true),
                },
            },
        };
        let workers = &self.compactor.workers;
        let is_light = underway.unfinished_bytes() <= self.compactor.policy.rebuild_bytes;
        let wave = if is_light { usize::MAX } else { workers.remote_cap().unwrap_or(2 * workers.cores()) };
        match self.run_tasks(&mut underway, wave).await {
            Ok(()) if !underway.is_finished() => self.rebuild = Some(underway),
            // Whatever keeps it from finishing must not block every later merge, nor retention.
            Err(error) if self.compactor.now() < underway.open.opened_at + days(1) => return Err(error),
            _ => self.publish(&underway).await?,
        }
        Ok(true)
    }

    /// A plan for the wrongly expired days that have had rows since, if there are any.
    fn plan_revivals(&self) -> Option<Plan> {
        let manifest = self.manifest();
        let days = retention::wrongly_expired(manifest, &self.settings.retention, self.compactor.now());
        let days = days
            .filter(|day| manifest.partitions.contains_key(&day.date) && !self.rebuilt.contains(&day.date));
        let revivals: BTreeMap<Date, u64> =
            days.take(MAX_PARTITIONS_PER_PLAN).map(|day| (day.date, day.partition.generation)).collect();
        (!revivals.is_empty()).then(|| Plan { revivals, ..Plan::default() })
    }

    fn due_for_rebuild(&self) -> Vec<(Date, Stage)> {
        let (policy, now) = (&self.compactor.policy, self.compactor.now());
        let seal_all = matches!(self.compactor.trigger, Trigger::Command { seal: true });
        let mut tasks = 0;
        let mut due = Vec::new();
        for (date, partition) in self.manifest().partitions.iter().rev() {
            let forced = partition.unsealed_since.filter(|_| seal_all).map(|_| Stage::Seal);
            let stage =
                forced.or_else(|| policy.rebuild_due(*date, partition, &self.settings.retention, now));
            if let Some(stage) = stage.filter(|_| !self.rebuilt.contains(date)) {
                due.push((*date, stage));
                tasks += partition.bytes / policy.rebuild_bytes;
            }
            if due.len() == MAX_PARTITIONS_PER_PLAN || tasks >= MAX_TASKS_PER_PLAN {
                break;
            }
        }
        due
    }

    /// Opens a plan for those of `due` whose files can be read, if there are any.
    async fn plan_rebuild(&mut self, due: Vec<(Date, Stage)>) -> Result<Option<Underway>> {
        let splits: Vec<_> = due.iter().map(|(date, stage)| self.split(*date, *stage)).collect();
        let splits: Vec<_> = stream::iter(splits).buffered(PARALLEL_PARTITIONS).collect().await;
        let mut plan = Plan::default();
        let mut passed_over = Vec::new();
        for ((date, _), tasks) in due.iter().zip(splits) {
            match tasks {
                Ok(tasks) if tasks.is_empty() => {
                    passed_over.push((*date, "its files are missing".to_owned()))
                }
                Err(CompactError::Broken(why)) => passed_over.push((*date, why)),
                tasks => {
                    plan.tasks.extend(tasks?.into_iter().map(Task::Rebuild));
                    plan.generations.insert(*date, self.manifest().partitions[date].generation);
                }
            }
        }
        if !passed_over.is_empty() {
            let mut next = self.manifest().successor();
            let problems: Vec<_> =
                passed_over.iter().map(|(date, why)| self.abandon(&mut next, *date, why)).collect();
            self.swap(next).await?;
            self.report.problems.extend(problems);
            self.rebuilt.extend(passed_over.iter().map(|(date, _)| *date));
        }
        if plan.tasks.is_empty() {
            return Ok(None);
        }
        let underway = self.open(plan, |manifest| &mut manifest.rebuild).await?;
        self.rebuilt.extend(underway.plan.generations.keys());
        (self.compactor.on_progress)(Progress::Found(underway.unfinished_bytes()));
        Ok(Some(underway))
    }

    async fn split(&self, date: Date, stage: Stage) -> Result<Vec<Rebuild>> {
        let task_bytes = self.compactor.policy.rebuild_bytes;
        let files = self.lake.partition_files(self.manifest(), date).await?;
        if stage == Stage::Merge {
            return Ok(merge_tasks(&files, task_bytes));
        }
        if files.iter().map(|file| file.size).sum::<u64>() < task_bytes / 16 {
            return Ok(whole_seal_task(&files));
        }
        let summarise = |file: DataFile| async move {
            let summary = TableFile::summary_of(&self.lake.store, &file.key, file.size).await;
            summary
                .map_err(|error| naming_the_file(&self.lake, &file.key, error))
                .map(|summary| (file, summary))
        };
        let reads: Vec<_> = files.into_iter().map(summarise).collect();
        Ok(seal_tasks(stream::iter(reads).buffered(PARALLEL_REQUESTS).try_collect().await?, task_bytes))
    }

    /// Closes the plan. Each partition whose tasks all succeeded moves to its new generation.
    async fn publish(&mut self, underway: &Underway) -> Result<()> {
        let mut finished: BTreeMap<Date, Finished> = BTreeMap::new();
        let mut failed: BTreeMap<Date, String> = BTreeMap::new();
        for (index, task) in underway.plan.tasks.iter().enumerate() {
            let Task::Rebuild(task) = task else { continue };
            match underway.reports.get(&index).filter(|report| !report.abandoned) {
                Some(report) => finished.entry(task.date).or_default().push((task, report)),
                None => {
                    let why = underway
                        .failures
                        .get(&index)
                        .map_or("it did not finish within a day", String::as_str);
                    failed.insert(task.date, why.to_owned());
                }
            }
        }
        finished.retain(|date, _| !failed.contains_key(date));
        let generation = underway.open.number;
        let builds: Vec<_> =
            finished.iter().map(|(date, tasks)| self.complete(*date, generation, tasks)).collect();
        let builds: Vec<_> = stream::iter(builds).buffered(PARALLEL_PARTITIONS).collect().await;

        let mut next = Manifest { rebuild: None, ..self.manifest().successor() };
        let mut done = self.report.clone();
        for ((date, tasks), built) in finished.iter().zip(builds) {
            let (new, old) = match built {
                Err(CompactError::Broken(why)) => {
                    failed.insert(*date, why);
                    continue;
                }
                built => (built?, &self.manifest().partitions[date]),
            };
            *(if tasks[0].0.stage == Stage::Seal { &mut done.sealed } else { &mut done.merged }) += 1;
            done.duplicates += old.rows - new.rows;
            next.retire(RetiredItem::Generation { date: *date, generation: old.generation });
            next.partitions.insert(*date, new);
        }
        for (date, expired_generation) in &underway.plan.revivals {
            match revive::join(
                &self.lake,
                &mut next,
                *date,
                *expired_generation,
                generation,
                self.compactor.now(),
            )
            .await
            {
                Ok(()) => done.revived += 1,
                Err(CompactError::Broken(why)) => _ = failed.insert(*date, why),
                Err(error) => return Err(error),
            }
        }
        for (date, why) in &failed {
            next.retire(RetiredItem::Generation { date: *date, generation });
            done.problems.push(self.abandon(&mut next, *date, why));
        }
        self.close(&underway.open, next).await?;
        self.rebuilt.extend(failed.keys());
        self.report = done;
        Ok(())
    }

    /// Copies into the new generation what its tasks did not rewrite: large files, and those appended since.
    async fn complete(&self, date: Date, generation: u64, tasks: &Finished<'_>) -> Result<Partition> {
        let rewritten: BTreeMap<&String, &Counts> =
            tasks.iter().flat_map(|(_, report)| &report.inputs).collect();
        let before: Counts = rewritten.values().copied().copied().sum();
        let after: Counts = tasks.iter().flat_map(|(_, report)| &report.files).map(|file| file.counts).sum();
        let rows_read: u64 = tasks.iter().map(|(_, report)| report.rows_read).sum();
        if rows_read != before.rows {
            return Err(CompactError::Broken(format!("its tasks read {rows_read} of {} rows", before.rows)));
        }

        let (live, built) = futures::try_join!(
            self.lake.partition_files(self.manifest(), date),
            self.lake.generation_files(date, generation)
        )?;
        let kept: Vec<&DataFile> =
            live.iter().filter(|file| !rewritten.contains_key(&file.name.to_string())).collect();
        let present: BTreeSet<String> = built.iter().map(|file| file.name.to_string()).collect();
        if !tasks.iter().flat_map(|(_, report)| &report.files).all(|file| present.contains(&file.name)) {
            return Err(CompactError::Broken("a file that it wrote has gone".into()));
        }
        let folder = &self.lake.generation_folder(date, generation);
        let missing = kept.iter().filter(|file| !present.contains(&file.name.to_string()));
        let copies = missing.map(|file| async move {
            self.lake.store.copy(&file.key, &format!("{folder}{}", file.name)).await
        });
        stream::iter(copies.collect::<Vec<_>>())
            .buffer_unordered(PARALLEL_REQUESTS)
            .try_collect::<()>()
            .await?;

        let files: Vec<&DataFile> =
            built.iter().filter(|file| file.name.plan == generation).chain(kept).collect();
        let (old, now) = (&self.manifest().partitions[&date], self.compactor.now());
        let is_seal = tasks[0].0.stage == Stage::Seal;
        let has_unsealed = files.iter().any(|file| file.name.stage != Stage::Seal);
        Ok(Partition {
            generation,
            rows: old.rows - (before.rows - after.rows),
            parse_errors: old.parse_errors - (before.parse_errors - after.parse_errors),
            guessed_times: (old.guessed_times + after.guessed_times).saturating_sub(before.guessed_times),
            bytes: files.iter().map(|file| file.size).sum(),
            files: files.len() as u64,
            small_files: files.iter().filter(|file| file.name.is_worth_merging(file.size)).count() as u64,
            generation_since: now,
            sealed_at: if is_seal { Some(now) } else { old.sealed_at },
            unsealed_since: if is_seal { has_unsealed.then_some(now) } else { old.unsealed_since },
            abandoned_at: None,
            ..old.clone()
        })
    }

    /// Notes in `next` that `date` stays as it is for now, and returns the news for the report.
    fn abandon(&self, next: &mut Manifest, date: Date, why: &str) -> String {
        next.partitions
            .entry(date)
            .and_modify(|partition| partition.abandoned_at = Some(self.compactor.now()));
        format!("{date} was left as it is, because {why}")
    }
}
