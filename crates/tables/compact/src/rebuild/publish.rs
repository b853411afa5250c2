//! Closes a rebuild: checks and completes each new generation, and makes it the live one.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use jiff::civil::Date;
use silt_lake::{DataFile, Manifest, PARALLEL_REQUESTS, Partition, RetiredItem, Stage};

use super::revive;
use crate::context::Context;
use crate::error::{CompactError, Result};
use crate::manifest::ManifestWriter;
use crate::plan::{Counts, Task, TaskReport};
use crate::report::Report;
use crate::supervise::RunningPlan;

/// Each partition's requests are themselves parallel.
pub(super) const PARALLEL_PARTITIONS: usize = 8;

/// A partition whose tasks have all succeeded.
struct Finished<'a> {
    stage: Stage,
    reports: Vec<&'a TaskReport>,
}

/// Closes the plan. Each partition whose tasks all succeeded moves to its new generation.
/// Returns the dates of the others, which stay as they are.
pub(super) async fn publish(
    context: &Context<'_>,
    manifest: &mut ManifestWriter<'_>,
    running: &RunningPlan,
    report: &mut Report,
) -> Result<Vec<Date>> {
    let current = manifest.current();
    let generation = running.open.number;
    let (finished, mut failed) = group_by_partition(running);
    let builds: Vec<_> =
        finished.iter().map(|(date, tasks)| complete(context, current, *date, generation, tasks)).collect();
    let builds: Vec<_> = stream::iter(builds).buffered(PARALLEL_PARTITIONS).collect().await;

    let mut next = Manifest { rebuild: None, ..current.successor() };
    // This replaces `report` only if the swap is won.
    let mut done = report.clone();
    for ((date, tasks), built) in finished.iter().zip(builds) {
        let new = match built {
            Ok(new) => new,
            Err(CompactError::Broken(why)) => {
                failed.insert(*date, why);
                continue;
            }
            Err(error) => return Err(error),
        };
        let old = &current.partitions[date];
        if tasks.stage == Stage::Seal {
            done.sealed += 1;
        } else {
            done.merged += 1;
        }
        done.duplicates += old.rows - new.rows;
        next.retire(RetiredItem::Generation { date: *date, generation: old.generation });
        next.partitions.insert(*date, new);
    }
    for (&date, &expired_generation) in &running.plan.revivals {
        match revive::join(context.lake, &mut next, date, expired_generation, generation, context.now()).await
        {
            Ok(()) => done.revived += 1,
            Err(CompactError::Broken(why)) => {
                failed.insert(date, why);
            }
            Err(error) => return Err(error),
        }
    }
    for (date, why) in &failed {
        next.retire(RetiredItem::Generation { date: *date, generation });
        done.problems.push(abandon(&mut next, *date, why, context.now()));
    }
    manifest.close_plan(&running.open, next).await?;
    *report = done;
    Ok(failed.into_keys().collect())
}

/// Returns the partitions whose tasks all succeeded, and for each of the others why not.
fn group_by_partition(running: &RunningPlan) -> (BTreeMap<Date, Finished<'_>>, BTreeMap<Date, String>) {
    let mut finished = BTreeMap::new();
    let mut failed = BTreeMap::new();
    for (index, task) in running.plan.tasks.iter().enumerate() {
        let Task::Rebuild(task) = task else { continue };
        if let Some(report) = running.reports.get(&index)
            && !report.abandoned
        {
            let partition =
                finished.entry(task.date).or_insert(Finished { stage: task.stage, reports: Vec::new() });
            partition.reports.push(report);
        } else {
            let why = running.failures.get(&index).map_or("it did not finish within a day", String::as_str);
            failed.insert(task.date, why.to_owned());
        }
    }
    finished.retain(|date, _| !failed.contains_key(date));
    (finished, failed)
}

/// Copies into the new generation what its tasks did not rewrite: large files, and those appended since.
async fn complete(
    context: &Context<'_>,
    manifest: &Manifest,
    date: Date,
    generation: u64,
    tasks: &Finished<'_>,
) -> Result<Partition> {
    let lake = context.lake;
    let rewritten: BTreeMap<&String, &Counts> =
        tasks.reports.iter().flat_map(|report| &report.inputs).collect();
    let before: Counts = rewritten.values().copied().copied().sum();
    let after: Counts = tasks.reports.iter().flat_map(|report| &report.files).map(|file| file.counts).sum();
    let rows_read: u64 = tasks.reports.iter().map(|report| report.rows_read).sum();
    if rows_read != before.rows {
        return Err(CompactError::Broken(format!("its tasks read {rows_read} of {} rows", before.rows)));
    }

    let (live, built) =
        futures::try_join!(lake.partition_files(manifest, date), lake.generation_files(date, generation))?;
    let kept: Vec<&DataFile> =
        live.iter().filter(|file| !rewritten.contains_key(&file.name.to_string())).collect();
    let present: BTreeSet<String> = built.iter().map(|file| file.name.to_string()).collect();
    if !tasks.reports.iter().flat_map(|report| &report.files).all(|file| present.contains(&file.name)) {
        return Err(CompactError::Broken("a file that it wrote has gone".into()));
    }
    let folder = &lake.generation_folder(date, generation);
    let missing = kept.iter().filter(|file| !present.contains(&file.name.to_string()));
    let copies = missing
        .map(|file| async move { lake.store.copy(&file.key, &format!("{folder}{}", file.name)).await });
    stream::iter(copies.collect::<Vec<_>>()).buffer_unordered(PARALLEL_REQUESTS).try_collect::<()>().await?;

    let files: Vec<&DataFile> =
        built.iter().filter(|file| file.name.plan == generation).chain(kept).collect();
    let old = &manifest.partitions[&date];
    let now = context.now();
    let is_seal = tasks.stage == Stage::Seal;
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

/// Notes in `next` that `date` stays as it is for now, and returns the problem for the report.
pub(super) fn abandon(next: &mut Manifest, date: Date, why: &str, now: Timestamp) -> String {
    if let Some(partition) = next.partitions.get_mut(&date) {
        partition.abandoned_at = Some(now);
    }
    format!("{date} was left as it is, because {why}")
}
