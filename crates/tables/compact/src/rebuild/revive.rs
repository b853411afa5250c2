//! Brings back an expired day that has had rows since it left the table.

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use jiff::civil::Date;
use silt_lake::{DataFile, FileName, Manifest, PARALLEL_REQUESTS, Partition, RetiredItem, SourceLake, Stage};

use crate::error::{CompactError, Result};

/// Copies the day's expired and live files into `new_generation`, and makes that the live one in `next`.
pub(super) async fn join(
    lake: &SourceLake,
    next: &mut Manifest,
    date: Date,
    expired_generation: u64,
    new_generation: u64,
    now: Timestamp,
) -> Result<()> {
    let expired_item = RetiredItem::Generation { date, generation: expired_generation };
    let lost = || CompactError::Broken("the manifest has lost one of its generations".into());
    let entry = next.retired.iter().position(|retired| retired.item == expired_item).ok_or_else(lost)?;
    let expired = next.retired[entry].revivable.clone().ok_or_else(lost)?;
    let live = next.partitions.get(&date).cloned().ok_or_else(lost)?;
    let (older, mut newer) =
        futures::try_join!(lake.files_of(next, date, &expired.partition), lake.files_of(next, date, &live))?;
    for file in newer.iter_mut().filter(|file| file.name.stage == Stage::Seal) {
        // No seal has compared its rows with the older ones.
        file.name = FileName { stage: Stage::Merge, ..file.name };
    }
    let files: Vec<&DataFile> = older.iter().chain(&newer).collect();
    let folder = &lake.generation_folder(date, new_generation);
    let copies = files
        .iter()
        .map(|file| async move { lake.store.copy(&file.key, &format!("{folder}{}", file.name)).await });
    stream::iter(copies.collect::<Vec<_>>()).buffer_unordered(PARALLEL_REQUESTS).try_collect::<()>().await?;

    let mut joined = Partition {
        generation: new_generation,
        generation_since: now,
        parse_errors: expired.partition.parse_errors + live.parse_errors,
        guessed_times: expired.partition.guessed_times + live.guessed_times,
        bytes: files.iter().map(|file| file.size).sum(),
        files: files.len() as u64,
        small_files: files.iter().filter(|file| file.name.is_worth_merging(file.size)).count() as u64,
        ..expired.partition
    };
    joined.add_rows(date, live.rows, live.last_append.max(joined.last_append));
    next.partitions.insert(date, joined);
    next.retired[entry].revivable = None;
    next.retire(RetiredItem::Generation { date, generation: live.generation });
    Ok(())
}
