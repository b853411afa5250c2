//! Runs a source's Vector Remap Language program on its rows.
//!
//! [`Program::compile`] checks a program once. [`Program::run`] shows it one parsed row as a VRL event, and
//! returns the events that it left as a [`Remapped`]. [`Remapped::next_into`] turns each back into a row.
//! A program can exhaust its process, so callers go through `silt-transform`, which runs it in a child.
//!
//! The `vrl` crate is built without the functions that reach the network, the environment or files.

mod columns;
mod from_event;
mod paths;
mod program;
mod repeats;
mod to_event;

pub use program::{CompileError, Failure, Program, Remapped};
