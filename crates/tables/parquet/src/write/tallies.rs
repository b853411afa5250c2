//! Makes the tallies of a row group.

use crate::par_map;
use crate::sort::packed::{LEVEL, SERVICE};
use crate::tally::{TALLY_STEP_MILLIS, Tally};
use crate::write::cells::TextCells;
use crate::write::group::Group;
use crate::write::schema::{Content, FileColumn};

/// A smaller row group is as quickly read as its tally.
const MIN_ROWS: usize = 4096;
/// A tally is kept only if it has this many times fewer entries than there are rows.
const MIN_ROWS_PER_ENTRY: usize = 32;
const MAX_VALUES: usize = 2048;
/// Counting takes a table with a slot for every combination of values.
const MAX_COMBINATIONS: usize = 1 << 20;

/// The values of a column, and a code for each row. Code 0 means absent, and 1 is the first value.
struct Coded {
    values: Vec<String>,
    codes: Vec<u32>,
}

impl Coded {
    fn of_cells(cells: &TextCells, rows: usize) -> Option<Self> {
        if cells.value_count() > MAX_VALUES.min(rows / MIN_ROWS_PER_ENTRY) {
            return None;
        }
        let values = cells.values().ok()?.iter().flatten().map(str::to_owned).collect();
        let mut codes = vec![0; rows];
        for (first, run) in cells.runs() {
            for (code, key) in codes[first..].iter_mut().zip(run) {
                *code = key + 1;
            }
        }
        Some(Self { values, codes })
    }

    fn of_minutes(millis: &[i64]) -> Option<Self> {
        let first = millis.iter().min()? / TALLY_STEP_MILLIS;
        let last = millis.iter().max()? / TALLY_STEP_MILLIS;
        Some(Self {
            values: (first..=last).map(|minute| (minute * TALLY_STEP_MILLIS).to_string()).collect(),
            codes: millis.iter().map(|time| (time / TALLY_STEP_MILLIS - first + 1) as u32).collect(),
        })
    }

    fn code_count(&self) -> usize {
        self.values.len() + 1
    }
}

/// The tallies of `group` that are worth keeping, each with its column's name.
pub(crate) fn tallies_of(group: &Group, columns: &[FileColumn]) -> Vec<(String, Tally)> {
    let rows = group.rows();
    if rows < MIN_ROWS {
        return Vec::new();
    }
    let coded = |number| Coded::of_cells(group.cells(number), rows);
    let (Some(service), Some(level)) = (coded(SERVICE), coded(LEVEL)) else { return Vec::new() };
    let tallies: Vec<_> = par_map(rows, columns.iter().collect(), |column| {
        let by = match column.content {
            Content::Millis => Coded::of_minutes(group.millis()),
            // Every tally counts by these two. That of `level` counts by nothing else.
            Content::Cells(SERVICE, _) => None,
            Content::Cells(LEVEL, _) => coded(LEVEL),
            Content::Cells(number, _) if group.cells(number).len() > 0 => coded(number),
            _ => None,
        };
        Some((column.field.name().clone(), count(by?, &service, &level)?))
    });
    tallies.into_iter().flatten().collect()
}

fn count(by: Coded, service: &Coded, level: &Coded) -> Option<Tally> {
    let levels = level.code_count();
    let pairs = service.code_count() * levels;
    let combinations = by.code_count() * pairs;
    if combinations > MAX_COMBINATIONS {
        return None;
    }
    let mut rows_in_slot = vec![0_u32; combinations];
    for ((by, service), level) in by.codes.iter().zip(&service.codes).zip(&level.codes) {
        rows_in_slot[*by as usize * pairs + *service as usize * levels + *level as usize] += 1;
    }
    let used = rows_in_slot.into_iter().enumerate().filter(|(_, rows)| *rows > 0);
    let codes = |slot: usize| [slot / pairs, slot % pairs / levels, slot % levels].map(|code| code as u32);
    let counts: Vec<_> = used.map(|(slot, rows)| (codes(slot), rows)).collect();
    let is_worth_keeping = counts.len() <= by.codes.len() / MIN_ROWS_PER_ENTRY;
    is_worth_keeping
        .then(|| Tally { values: [by.values, service.values.clone(), level.values.clone()], counts })
}
