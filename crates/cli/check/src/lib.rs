//! What helps before a deploy: running the `tests:` of silt.yaml, and proposing a source's settings from a sample.
//!
//! [`differences`] runs one example for `silt check`. [`Proposal`] is what `silt init` writes for a source.

mod example;
mod field_survey;
mod proposal;

use jiff::Timestamp;
use silt_row::Row;
use silt_transform::{Output, Place, Seq};

pub use example::differences;
pub use proposal::{Proposal, yaml_string};

fn place(arrival: Timestamp) -> Place<'static> {
    Place::new(arrival, "sample", Seq::Lines(1))
}

fn rows(output: &Output) -> Vec<Row> {
    let read = |line| {
        let mut row = Row::default();
        row.read_json(line).expect("a row that was just written");
        row
    };
    output.json.split_inclusive(|byte| *byte == b'\n').map(read).collect()
}
