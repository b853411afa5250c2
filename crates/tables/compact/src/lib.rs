//! The compactor: `raw/` to Parquet, small files to large ones, and the removal of what is no longer read.
//!
//! A [`Compactor`] coordinates. It opens a plan by a swap of the manifest, has the plan's tasks run
//! by [`run_order`], and closes the plan by another swap. Any number of coordinators and workers
//! may run at once or die at any point. `docs/architecture.md` explains why that is safe.

mod append;
mod collect;
mod compactor;
mod error;
mod plan;
mod policy;
mod rebuild;
mod retention;
mod run;
mod supervise;
mod task;
mod workers;

pub use compactor::{Compactor, Progress, Trigger};
pub use error::{CompactError, Result};
pub use plan::{Order, TaskReport};
pub use policy::Policy;
pub use run::Report;
pub use task::run_order;
pub use workers::{Remote, Workers};
