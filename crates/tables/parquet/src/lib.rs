//! Rows to sorted Parquet files and back, in bounded memory.
//!
//! On the way in, a [`Sorter`] packs each row into a string of bytes and orders those,
//! and [`write_files`] turns them into columns. On the way out, [`TableFile`] fetches row groups and
//! [`BatchRows`] makes rows of them again.

mod checksums;
mod read;
mod sort;
mod summary;
mod typed;
mod word_filter;
mod write;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use rayon::iter::{FromParallelIterator, IntoParallelIterator, ParallelIterator};

pub use read::file::TableFile;
pub use read::row_group::{Batches, RowGroup, Strings};
pub use read::rows::BatchRows;
pub use sort::external_sort::{ExternalSort, SortKey, Sorted};
pub use sort::sorter::Sorter;
pub use summary::Summary;
pub use typed::write_value;
pub use word_filter::WordLookup;
pub use write::encoding::Effort;
pub use write::writer::{Duplicates, WrittenFile, write_files};

pub const DAY_MILLIS: i64 = 86_400_000;

pub type Result<T> = std::result::Result<T, TableError>;

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error(transparent)]
    Store(#[from] silt_store::StoreError),
    #[error("cannot sort in the temporary directory (TMPDIR): {0}")]
    Spill(#[from] std::io::Error),
    #[error(transparent)]
    Parquet(#[from] parquet::errors::ParquetError),
    #[error(transparent)]
    Arrow(#[from] arrow::error::ArrowError),
    #[error("not a file of this table: {0}")]
    Foreign(String),
    #[error("it is damaged: its bytes do not match their checksums")]
    Damaged,
}

impl From<checksums::Mismatch> for TableError {
    fn from(_: checksums::Mismatch) -> Self {
        Self::Damaged
    }
}

/// The first millisecond of a UTC day.
pub fn midnight(date: Date) -> i64 {
    Date::constant(1970, 1, 1).duration_until(date).as_secs() * 1000
}

/// Does the `jobs` for a row group on all cores, unless they would be done before another thread woke.
fn share_out<J: Send, R: Send, C>(rows: usize, jobs: Vec<J>, work: impl Fn(J) -> R + Send + Sync) -> C
where
    C: FromIterator<R> + FromParallelIterator<R>,
{
    if rows < 1000 { jobs.into_iter().map(work).collect() } else { jobs.into_par_iter().map(work).collect() }
}

fn date_of(day: i64) -> Date {
    Offset::UTC.to_datetime(Timestamp::from_millisecond(day * DAY_MILLIS).unwrap_or(Timestamp::MAX)).date()
}

#[cfg(test)]
mod tests;
