//! Collects rows in the order of a file.

use silt_lake::Columns;
use silt_row::Row;
use xxhash_rust::xxh3::xxh3_64;

use crate::sort::packer::Packer;
use crate::{Effort, ExternalSort, Result, SortKey};

const MEMORY_BUDGET: usize = 192 << 20;
const MINUTE_MILLIS: i64 = 60_000;
const HOUR_MILLIS: i64 = 60 * MINUTE_MILLIS;
const SERVICE_BYTES_IN_KEY: usize = 12;

pub struct Sorter {
    pub(crate) effort: Effort,
    pub(crate) packer: Packer,
    pub(crate) rows: ExternalSort,
}

impl Sorter {
    pub fn new(columns: Columns, effort: Effort) -> Self {
        Self::with_budget(columns, effort, MEMORY_BUDGET)
    }

    pub(crate) fn with_budget(columns: Columns, effort: Effort, budget: usize) -> Self {
        Self { effort, packer: Packer::new(columns), rows: ExternalSort::new(budget) }
    }

    /// `columns` must begin with those that were in use.
    pub fn use_columns(&mut self, columns: Columns) {
        self.packer.use_columns(columns);
    }

    /// Fields that have no column go to `attrs`.
    pub fn push(&mut self, row: &mut Row) -> Result<()> {
        self.packer.pack(row);
        self.push_packed(row)
    }

    /// If some of the row's fields are due a column, it returns those and does not take the row.
    pub fn try_push(&mut self, row: &mut Row) -> Result<Vec<String>> {
        self.packer.pack(row);
        if self.packer.columns.is_worth_claiming(self.packer.unclaimed(row).count()) {
            return Ok(self.packer.unclaimed(row).map(str::to_owned).collect());
        }
        self.push_packed(row).map(|()| Vec::new())
    }

    #[inline]
    fn push_packed(&mut self, row: &Row) -> Result<()> {
        Ok(self.rows.push(self.key_of(row), &self.packer.packed)?)
    }

    /// Hour, then service, then time: a row group spans few of either, so both prune.
    ///
    /// A file that stays goes by the minute, and then by stream. Neighbours in a stream are alike,
    /// and their `origin` and `seq` cost next to nothing.
    #[inline]
    fn key_of(&self, row: &Row) -> SortKey {
        let (millis, origin) = (row.split_time().0, self.packer.origin);
        let in_hour = millis % HOUR_MILLIS;
        let time = match (self.effort, origin) {
            (Effort::Thorough, Some(_)) => in_hour - in_hour % MINUTE_MILLIS,
            _ => in_hour,
        };
        let service = row.service.map(|service| row.bytes(service)).unwrap_or_default();
        let (start, rest) = service.split_at(service.len().min(SERVICE_BYTES_IN_KEY));
        let mut head = [0; 16];
        head[4..][..start.len()].copy_from_slice(start);
        let head = u128::from_be_bytes(head) | ((millis / HOUR_MILLIS) as u128) << 96;
        // Keeps apart the services that begin alike.
        let rest = if rest.is_empty() { 0 } else { xxh3_64(rest) };
        let middle = rest << 44 | (time as u64) << 22 | u64::from(origin.unwrap_or_default());
        [(head >> 64) as u64, head as u64, middle, row.seq.unwrap_or_default() as u64]
    }
}
