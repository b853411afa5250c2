//! What the compactor and the registrar note about their own runs.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use silt_config::Retention;
use silt_store::PutMode;

use crate::{RecordedSettings, Result, SourceLake};

/// The compactor's last run. Losing this object costs work, never data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunRecord {
    /// When the latest run began.
    pub started_at: Option<Timestamp>,
    /// When a run last ended.
    pub finished_at: Option<Timestamp>,
    /// Other scheduled runs leave the source alone until then.
    pub lease_until: Option<Timestamp>,
    /// Whether it ran on a schedule, so that a long silence since is a fault.
    pub scheduled: bool,
    /// Why the last run failed, if it did.
    pub error: Option<String>,
    /// Where format 1 recorded the source's retention. It stays until [`RecordedSettings`] are written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<Retention>,
    /// The arrival hour at which the rotation through `raw/` goes on.
    pub cursor: String,
    /// The last time that everything recent was known to be committed.
    pub caught_up_at: Option<Timestamp>,
    /// When the daily sweep last ran.
    pub swept_at: Option<Timestamp>,
    /// The last few daily sweeps, oldest first, each with the settings that it had.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweeps: Vec<(Timestamp, RecordedSettings)>,
}

/// How far Glue has followed the manifest. Where this object is absent there is no Glue.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GlueRecord {
    /// The [version](crate::Manifest::version) of the last manifest that the registrar applied to Glue.
    pub applied_version: u64,
}

impl SourceLake {
    /// The compactor's record, and the mode that replaces just what was read. An absent or damaged record reads
    /// as the default.
    pub async fn run_record(&self) -> Result<(RunRecord, PutMode)> {
        let (record, version) =
            self.read_or(&self.state_key("run.json"), RunRecord::default()).await?.unzip();
        Ok((record.unwrap_or_default(), PutMode::replacing(version)))
    }

    /// Stores the compactor's record, on the condition of `mode`.
    pub async fn write_run_record(&self, record: &RunRecord, mode: PutMode) -> Result<()> {
        self.write(&self.state_key("run.json"), record, mode).await.map(drop)
    }

    /// The key of the source's [`GlueRecord`].
    pub fn glue_record_key(&self) -> String {
        self.state_key("glue.json")
    }

    /// How far Glue has come, or `None` if no registrar has ever run.
    pub async fn glue_record(&self) -> Result<Option<GlueRecord>> {
        // The default says that Glue has applied nothing, so nothing is deleted until the registrar has run.
        Ok(self.read_or(&self.glue_record_key(), GlueRecord::default()).await?.map(|(record, _)| record))
    }

    /// Stores how far Glue has come, whatever was stored before.
    pub async fn write_glue_record(&self, record: &GlueRecord) -> Result<()> {
        self.write(&self.glue_record_key(), record, PutMode::Overwrite).await.map(drop)
    }
}
