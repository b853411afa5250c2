//! Takes the place of `silt-vrl` in a build without the `vrl` feature. It refuses every program,
//! so that no event is stored unredacted.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use silt_parse::{Draft, Parser};

/// The source has a program, which this build cannot run.
#[derive(Debug, thiserror::Error)]
#[error("this binary was built without the `vrl` feature")]
pub struct CompileError;

pub(crate) enum Program {}

impl Program {
    pub(crate) fn compile(_: &str, _: &TimeZone) -> Result<Self, CompileError> {
        Err(CompileError)
    }

    pub(crate) fn run(&self, _: &Draft) -> Result<Remapped, CompileError> {
        match *self {}
    }
}

pub(crate) enum Remapped {}

impl Remapped {
    pub(crate) fn next_into(&mut self, _: &Parser, _: Timestamp, _: Timestamp, _: &mut Draft) -> bool {
        match *self {}
    }
}
