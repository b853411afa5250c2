//! The compactor: `raw/` to Parquet, small files to large ones, and the removal of what is no longer read.
//!
//! A [`Compactor`] coordinates one source at a time, in [`Compactor::run_source`]. Its [`Policy`] says what
//! work is due, and its [`Trigger`] says how long it may go on. It opens a plan by a swap of the manifest,
//! hands each of the plan's tasks to its [`Workers`] as a [`TaskRequest`], and closes the plan by another swap.
//! A worker, in this process or behind a [`Remote`], calls [`run_task`] and answers with a [`TaskReport`].
//! The run ends with a [`Report`].
//!
//! Any number of coordinators and workers may run at once or die at any point. `docs/architecture.md`
//! explains why that is safe.
//!
//! To read the code, begin at `run.rs`. It gives turns to `append/`, `rebuild/` and `collect.rs`. Those change
//! the manifest through `manifest.rs`, and have `supervise.rs` run their tasks. `task/` is the worker's side.

mod append;
mod collect;
mod compactor;
mod context;
mod error;
mod manifest;
mod plan;
mod policy;
mod rebuild;
mod report;
mod retention;
mod run;
mod supervise;
mod task;
mod workers;

pub use compactor::{Compactor, Progress, Trigger};
pub use error::{CompactError, Result};
pub use plan::{TaskReport, TaskRequest};
pub use policy::Policy;
pub use report::Report;
pub use task::run_task;
pub use workers::{Remote, Workers};
