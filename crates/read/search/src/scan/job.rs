//! What a scan is asked for: which rows, which of their values, and what to do to each batch.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::DataType;
use silt_lake::Column;
use silt_query::{Expr, Names, Target};
use silt_row::FixedColumn;

use crate::Result;
use crate::arrays::{as_text, batch_of};

/// A column that only a batch made from tallies has. It says how many rows each of its rows stands for.
pub(crate) const WEIGHT: &str = "weight";
/// A row's place among those that were read, by which its late outputs are found.
pub(super) const POSITION: &str = "position";
const VALUE_PREFIX: &str = "value:";

/// Work on one batch that needs no other.
pub(crate) type BatchStage = Arc<dyn Fn(RecordBatch) -> Result<RecordBatch> + Send + Sync>;

/// A column that the scan can give.
#[derive(Clone, Debug)]
pub(crate) enum Output {
    /// `ts`, `ts_ns`, `ts_guessed`, `seq` or `attrs`, in its stored type.
    Fixed(FixedColumn),
    /// What a name means in each row. Its type is whatever is cheapest to read, and varies from batch to batch.
    Value(String),
    /// One of the table's columns, as SQL sees it.
    Stored(Column),
    /// Whether the row matches. The number tells it from the query's other conditions.
    Matches(usize, Expr),
    /// The time, rounded down to a multiple of this many milliseconds.
    Bin(i64),
    /// The name of the row's source.
    Source,
    /// The whole row, as JSON.
    Row,
}

impl Output {
    /// Its name in batches.
    pub(crate) fn id(&self) -> String {
        match self {
            Self::Fixed(column) => column.name().into(),
            Self::Value(name) => format!("{VALUE_PREFIX}{name}"),
            Self::Stored(column) => format!("stored:{}", column.name),
            Self::Matches(number, _) => format!("matches:{number}"),
            Self::Bin(step) => format!("bin:{step}"),
            Self::Source => "source".into(),
            Self::Row => "row".into(),
        }
    }

    /// Where it looks, if it goes by the query's names.
    pub(super) fn targets(&self, names: &Names) -> Vec<Target> {
        match self {
            Self::Value(name) => names.targets(name),
            Self::Matches(_, expr) => {
                names.resolve(expr).terms().iter().map(|term| term.target.clone()).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The part of a plan that runs next to the data, whether in this process or in a worker.
#[derive(Clone)]
pub(crate) struct Job {
    /// Which rows are wanted, before its names are resolved.
    pub filter: Expr,
    /// The outputs that `stages` need.
    pub early: Vec<Output>,
    /// They may drop rows and add columns. If there are `late` outputs, they do nothing else.
    pub stages: Vec<BatchStage>,
    /// The outputs that are read only for the rows that `stages` keep.
    pub late: Vec<Output>,
    /// Only this many of the newest rows can matter. `ts` is then an early output.
    pub newest: Option<usize>,
    /// Whether `stages` give the same result for a batch with a [`WEIGHT`] as for the rows that it stands for.
    pub accepts_weights: bool,
}

impl Job {
    pub(super) fn outputs(&self) -> impl Iterator<Item = &Output> {
        self.early.iter().chain(&self.late)
    }

    pub(super) fn run_stages(&self, batch: RecordBatch) -> Result<RecordBatch> {
        self.stages.iter().try_fold(batch, |batch, stage| stage(batch))
    }
}

/// Gives `batch` the schema that every batch has at this point of a plan: its columns in order of their names,
/// and all text as plain text.
pub(crate) fn conform(batch: &RecordBatch) -> Result<RecordBatch> {
    let mut columns: Vec<(String, ArrayRef)> = Vec::new();
    for (field, values) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let name = field.name();
        if name.starts_with(VALUE_PREFIX) || matches!(values.data_type(), DataType::Dictionary(..)) {
            columns.push((name.clone(), Arc::new(as_text(values)?)));
        } else if name != POSITION {
            columns.push((name.clone(), values.clone()));
        }
    }
    columns.sort_by(|(a, _), (b, _)| a.cmp(b));
    batch_of(batch.num_rows(), columns)
}
