//! Collects rows in the order of a file.

use silt_lake::Columns;
use silt_row::Row;

use crate::sort::key::sort_key;
use crate::sort::packer::Packer;
use crate::{Effort, ExternalSort, Result};

/// The bytes of packed rows that are held before they spill to a temporary file.
const MEMORY_BUDGET: usize = 192 << 20;

/// Takes rows in any order, for [`crate::write_files`] to write by hour, service and time.
pub struct Sorter {
    pub(crate) effort: Effort,
    pub(crate) packer: Packer,
    pub(crate) rows: ExternalSort,
}

/// What [`Sorter::try_push`] did with a row.
pub enum Pushed {
    /// The row is in the sorter.
    Taken,
    /// The row was left out, because these fields of it are due a column. Claim them, and push it again.
    NeedsColumns(Vec<String>),
}

impl Sorter {
    /// An empty sorter for a table with these `columns`. `effort` affects the order as well as the encoding.
    pub fn new(columns: Columns, effort: Effort) -> Self {
        Self::with_budget(columns, effort, MEMORY_BUDGET)
    }

    pub(crate) fn with_budget(columns: Columns, effort: Effort, budget: usize) -> Self {
        Self { effort, packer: Packer::new(columns), rows: ExternalSort::new(budget) }
    }

    /// Switches to `columns` for the rows that follow. They must begin with the columns that were in use.
    pub fn use_columns(&mut self, columns: Columns) {
        self.packer.use_columns(columns);
    }

    /// Takes a row. Fields that have no column go to `attrs`, and repeated fields are renamed in `row`.
    pub fn push(&mut self, row: &mut Row) -> Result<()> {
        self.packer.pack(row);
        self.push_packed(row)
    }

    /// Takes a row, unless some of its fields are due a column.
    pub fn try_push(&mut self, row: &mut Row) -> Result<Pushed> {
        self.packer.pack(row);
        if self.packer.columns.is_worth_claiming(self.packer.unclaimed(row).count()) {
            return Ok(Pushed::NeedsColumns(self.packer.unclaimed(row).map(str::to_owned).collect()));
        }
        self.push_packed(row)?;
        Ok(Pushed::Taken)
    }

    /// Takes `row`, which must be the one that the packer packed last.
    #[inline]
    fn push_packed(&mut self, row: &Row) -> Result<()> {
        let key = sort_key(row, self.packer.origin_number, self.effort);
        Ok(self.rows.push(key, &self.packer.packed)?)
    }
}
