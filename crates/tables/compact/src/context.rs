//! What the parts of a run have in common.

use jiff::Timestamp;
use silt_config::Source;
use silt_lake::{RecordedSettings, SourceLake};

use crate::compactor::{Compactor, Progress};

/// The facts that stay the same throughout one run over one source.
pub(crate) struct Context<'a> {
    pub compactor: &'a Compactor,
    pub lake: &'a SourceLake,
    /// The source's config, or the default if no config names it.
    pub source: Source,
    /// The settings of `source`, or the last that the lake saw if no config names the source.
    pub settings: RecordedSettings,
    /// Whether there is a config, and the source has left it.
    pub is_removed: bool,
}

impl Context<'_> {
    pub(crate) fn now(&self) -> Timestamp {
        self.compactor.now()
    }

    pub(crate) fn report_progress(&self, progress: Progress) {
        (self.compactor.on_progress)(progress);
    }
}

/// How one turn of appending, rebuilding or collecting ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    /// There was work, so another turn may find more.
    Worked,
    /// There was nothing to do.
    Idle,
}
