//! The worker's side: runs one task, any number of times, with one effect.

pub(crate) mod append;
mod intake;
pub(crate) mod rebuild;

use futures::{StreamExt, TryStreamExt, stream};
use silt_lake::{FileName, PARALLEL_REQUESTS, SourceLake, Stage};
use silt_parquet::WrittenFile;
use silt_store::SharedStore;

use crate::Result;
use crate::plan::{FileReport, Order, Task, TaskReport};

pub async fn run_order(store: &SharedStore, order: &Order) -> Result<TaskReport> {
    let lake = SourceLake::new(store, &order.source);
    let report = match &order.task {
        Task::Append(inputs) => append::work(&lake, order, inputs).await?,
        Task::Rebuild(task) => rebuild::work(&lake, order, task).await?,
    };
    lake.write_once(&order.marker(&lake, "done"), &report).await?;
    Ok(report)
}

pub(crate) fn describe(order: &Order, stage: Stage, file: &WrittenFile) -> FileReport {
    let spans = &file.summary.spans;
    let (first, last) = (spans[0].0, spans[spans.len() - 1].1);
    let name = FileName { stage, plan: order.plan.number, task: order.index, first, last }.to_string();
    FileReport { date: file.date, name, bytes: file.bytes.len() as u64, counts: (&file.summary).into() }
}

/// Puts each file at its key unless an earlier run has.
pub(crate) async fn upload(lake: &SourceLake, files: Vec<(String, WrittenFile)>) -> Result<()> {
    let puts =
        files.into_iter().map(|(key, file)| async move { lake.store.put_once(&key, file.bytes).await });
    Ok(stream::iter(puts.collect::<Vec<_>>()).buffer_unordered(PARALLEL_REQUESTS).try_collect().await?)
}
