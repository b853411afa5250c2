//! Turns records and files into rows: unwraps them, parses them, applies the source's rules and limits,
//! and gives each event its own `origin` and `seq`.

mod decode;
mod identity;
pub mod limits;
mod outline;
mod output;
mod program;
#[cfg(not(feature = "vrl"))]
mod remap;
mod transformer;
mod unpack;
mod writer;

#[cfg(feature = "vrl")]
use silt_vrl as remap;

pub use identity::{Place, Seq};
pub use outline::LastEvent;
pub use output::{Counts, Mark, Output, Rejected};
pub use program::isolate_programs;
pub use transformer::{TransformError, Transformer};
