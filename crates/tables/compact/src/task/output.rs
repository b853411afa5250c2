//! Names and uploads the files that a task has built.

use futures::{StreamExt, TryStreamExt, stream};
use silt_lake::{FileName, PARALLEL_REQUESTS, SourceLake, Stage};
use silt_parquet::WrittenFile;

use crate::error::Result;
use crate::plan::{FileReport, TaskRequest};

/// Names `file` after its task and its times, so that every run of the task gives it the same name.
pub(super) fn describe(request: &TaskRequest, stage: Stage, file: &WrittenFile) -> FileReport {
    let spans = &file.summary.spans;
    let (first, _) = spans[0];
    let (_, last) = spans[spans.len() - 1];
    let name = FileName { stage, plan: request.plan.number, task: request.index, first, last }.to_string();
    FileReport { date: file.date, name, bytes: file.bytes.len() as u64, counts: (&file.summary).into() }
}

/// Puts each file at its key unless an earlier run has.
pub(super) async fn upload(lake: &SourceLake, files: Vec<(String, WrittenFile)>) -> Result<()> {
    let puts =
        files.into_iter().map(|(key, file)| async move { lake.store.put_once(&key, file.bytes).await });
    Ok(stream::iter(puts.collect::<Vec<_>>()).buffer_unordered(PARALLEL_REQUESTS).try_collect().await?)
}
