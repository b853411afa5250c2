//! The swaps by which a run changes the manifest, and opens and closes plans.

use silt_lake::{Manifest, OpenPlan, Race, Snapshot};
use xxhash_rust::xxh3::xxh3_128;

use crate::context::Context;
use crate::error::{CompactError, Result};
use crate::plan::{Plan, plan_folder, plan_key};

/// The manifest has room for one open plan of each kind.
#[derive(Clone, Copy, Debug)]
pub(crate) enum PlanKind {
    Append,
    Rebuild,
}

/// The manifest as this run last saw it, and the only way in which the run changes it.
pub(crate) struct ManifestWriter<'a> {
    context: &'a Context<'a>,
    snapshot: Snapshot,
}

impl<'a> ManifestWriter<'a> {
    pub(crate) async fn load(context: &'a Context<'a>) -> Result<Self> {
        Ok(Self { context, snapshot: context.lake.snapshot().await? })
    }

    pub(crate) async fn reload(&mut self) -> Result<()> {
        self.snapshot = self.context.lake.snapshot().await?;
        Ok(())
    }

    pub(crate) fn current(&self) -> &Manifest {
        &self.snapshot.manifest
    }

    /// Replaces the manifest with `next`, or fails with [`CompactError::Overtaken`] if a rival changed it first.
    pub(crate) async fn swap(&mut self, next: Manifest) -> Result<()> {
        match self.context.lake.swap(&mut self.snapshot, next).await? {
            Race::Won => Ok(()),
            Race::Lost => Err(CompactError::Overtaken),
        }
    }

    /// Stores `plan` and opens it. The swap fails if anything has changed since the manifest was read,
    /// and so proves that the plan's inputs are still what they were when it was made.
    pub(crate) async fn open_plan(&mut self, kind: PlanKind, plan: &Plan) -> Result<OpenPlan> {
        let context = self.context;
        let lake = context.lake;
        lake.change_columns(|columns| columns.declare(&context.source)).await?;

        let mut next = self.current().successor();
        next.last_plan += 1;
        let content = serde_json::to_vec(plan).expect("a plan makes valid JSON");
        let id = format!("{}-{:032x}", next.last_plan, xxh3_128(&content));
        lake.write_once(&plan_key(lake, &id), plan).await?;

        let open = OpenPlan { number: next.last_plan, id, opened_at: context.now() };
        match kind {
            PlanKind::Append => next.append = Some(open.clone()),
            PlanKind::Rebuild => next.rebuild = Some(open.clone()),
        }
        self.swap(next).await?;
        Ok(open)
    }

    /// Swaps in `next`, in which `plan` is closed, and then deletes the plan and its markers.
    pub(crate) async fn close_plan(&mut self, plan: &OpenPlan, next: Manifest) -> Result<()> {
        self.swap(next).await?;
        let lake = self.context.lake;
        if let Err(error) = lake.store.delete_under(&plan_folder(lake, &plan.id), |_| true).await {
            tracing::warn!(%error, "a closed plan is left for the daily sweep");
        }
        Ok(())
    }
}
