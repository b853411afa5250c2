//! Runs a source's Vector Remap Language program on its rows.
//!
//! The `vrl` crate is built without the functions that reach the network, the environment or files.

mod from_event;
mod paths;
mod program;
mod repeats;
mod to_event;

pub use program::{CompileError, Failure, Program, Remapped};
