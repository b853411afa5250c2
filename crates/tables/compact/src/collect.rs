//! Deletes old generations, expired partitions and committed raw objects.
//!
//! Each goes in three steps. It is retired in the manifest; the registrar takes it out of Glue; and
//! once no query that found it there can still be running, it is deleted.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use silt_lake::{Manifest, NO_HOUR, RetiredItem, SourceLake, days, has_waited, is_from_a_wrong_clock};

use crate::plan::plans_folder;
use crate::run::Run;
use crate::{Result, retention};

/// Bounds one step, so that a run keeps to its deadline.
const MAX_DELETIONS: usize = 256;
const PARALLEL_DELETIONS: usize = 8;

impl Run<'_> {
    /// Call it with no plan open. Tells whether anything changed.
    pub(crate) async fn collect(&mut self) -> Result<bool> {
        let now = self.compactor.now();
        let mut next = self.manifest().successor();
        let deleted = self.delete_what_has_waited(&mut next).await?;
        retention::end_undo_periods(&mut next, &self.settings.retention, now);
        let expired = retention::expire_days(&mut next, &self.settings.retention, now);
        self.retire_raw_hours(&mut next);
        let changed = next.retired != self.manifest().retired;
        if changed {
            self.swap(next).await?;
            self.report.deleted_objects += deleted;
            self.report.expired += expired;
        } else if self.record.swept_at.is_none_or(|at| has_waited(at, days(1), now)) {
            self.use_up_stray_plan_number().await?;
            self.report.deleted_objects += self.sweep().await?;
            let sweeps = &mut self.record.sweeps;
            self.report.deleted_objects +=
                retention::delete_old_events(&self.lake, &self.settings, self.is_removed, sweeps, now)
                    .await?;
            self.record.swept_at = Some(now);
        }
        Ok(changed)
    }

    fn retire_raw_hours(&mut self, next: &mut Manifest) {
        let now = self.compactor.now();
        let keep_raw = self.compactor.policy.keep_raw;
        let mut listed = std::mem::take(&mut self.committed_hours);
        // A late retry can write a committed key again after its hour was cleared.
        for hour in self.manifest().retired_hours().chain(next.inputs.keys().map(String::as_str)) {
            listed.remove(hour);
        }
        // An hour that was dated ahead waits its turn, or it would take all before it out of the raw table.
        let latest = SourceLake::hour_of(now - keep_raw);
        let old = next.inputs.extract_if(.., |hour, list| {
            has_waited(list.committed_at, keep_raw, now) && (*hour <= latest || hour == NO_HOUR)
        });
        let last_plan = next.last_plan;
        let hours: Vec<_> = old
            .map(|(hour, _)| hour)
            .chain(listed)
            .map(|hour| RetiredItem::RawHour { hour, last_plan })
            .collect();
        for hour in hours {
            next.retire(hour);
        }
    }

    /// Starts the wait of what Glue has let go of, and deletes what has waited. Returns how many objects.
    async fn delete_what_has_waited(&self, next: &mut Manifest) -> Result<u64> {
        let now = self.compactor.now();
        for retired in &mut next.retired {
            retired.unlisted_at.take_if(|at| is_from_a_wrong_clock(*at, now));
        }
        if next.retired.iter().any(|retired| retired.unlisted_at.is_none()) {
            let applied = self.lake.glue_record().await?.map_or(u64::MAX, |record| record.applied_version);
            // The time is taken after the read, however long that took.
            let seen_at = self.compactor.now();
            for retired in next.retired.iter_mut().filter(|retired| retired.version <= applied) {
                retired.unlisted_at.get_or_insert(seen_at);
            }
        }
        let grace = self.compactor.policy.grace;
        let due = next.retired.extract_if(.., |retired| {
            retired.revivable.is_none() && retired.unlisted_at.is_some_and(|at| now >= at + grace)
        });
        let deletions: Vec<_> = due.take(MAX_DELETIONS).map(|retired| self.delete(retired.item)).collect();
        let counts: Vec<usize> =
            stream::iter(deletions).buffer_unordered(PARALLEL_DELETIONS).try_collect().await?;
        Ok(counts.iter().sum::<usize>() as u64)
    }

    async fn delete(&self, item: RetiredItem) -> Result<usize> {
        Ok(match item {
            RetiredItem::RawHour { hour, last_plan } => self.lake.delete_committed(&hour, last_plan).await?,
            RetiredItem::Generation { date, generation } => {
                self.lake.store.delete_under(&self.lake.generation_folder(date, generation), |_| true).await?
            }
        })
    }

    /// A plan that was stored and never opened may yet be, by a coordinator that is only slow.
    /// Once its number is used up it cannot, and so can be swept.
    async fn use_up_stray_plan_number(&mut self) -> Result<()> {
        let mut next = self.manifest().successor();
        next.last_plan += 1;
        if self.lake.store.list(&format!("{}{}-", plans_folder(&self.lake), next.last_plan)).await?.is_empty()
        {
            return Ok(());
        }
        self.swap(next).await
    }

    /// Deletes what crashes and late workers left behind. A plan number that the manifest has
    /// passed is never used again, so what bears one and is not named there can never be.
    async fn sweep(&self) -> Result<u64> {
        let manifest = self.manifest();
        let live = manifest.partitions.iter().map(|(date, partition)| (*date, partition.generation));
        let waiting = manifest.retired.iter().filter_map(|retired| match retired.item {
            RetiredItem::Generation { date, generation } => Some((date, generation)),
            RetiredItem::RawHour { .. } => None,
        });
        let named: BTreeSet<_> = live.chain(waiting).collect();
        let is_stray_file = |path: &str| {
            SourceLake::generation_of(path)
                .is_some_and(|folder| manifest.is_closed(folder.1) && !named.contains(&folder))
        };
        let is_stray_marker = |path: &str| {
            path.split_once('-')
                .and_then(|(number, _)| number.parse().ok())
                .is_some_and(|plan| manifest.is_closed(plan))
        };
        let files = self.lake.store.delete_under(&self.lake.table_folder(), is_stray_file).await?;
        let markers = self.lake.store.delete_under(&plans_folder(&self.lake), is_stray_marker).await?;
        // Only a crash after an error object's deletion leaves one of these without its object.
        let mut replays = self.lake.store.list(&self.lake.replay_key("")).await?;
        if !replays.is_empty() && self.lake.store.list(&self.lake.errors_folder()).await?.is_empty() {
            self.lake.store.delete(&replays.drain(..).map(|entry| entry.key).collect::<Vec<_>>()).await?;
        }
        Ok((files + markers + self.lake.delete_superseded_lists(manifest).await?) as u64)
    }
}
