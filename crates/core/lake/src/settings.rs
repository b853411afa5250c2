//! What the lake remembers of a source's silt.yaml, for those who do not have the file and for
//! the time after the source has left it.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};
use silt_config::{Retention, Source};
use silt_store::PutMode;

use crate::{Result, SourceLake};

const NAME: &str = "settings.json";

/// The settings that were last used with a source, as far as they decide what is deleted or revealed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedSettings {
    /// When its days turn cold, and when they are deleted.
    pub retention: Retention,
    /// The last value that silt.yaml had. It is kept if the key is removed, so that Firehose's copies still
    /// expire.
    pub keep_original_days: Option<NonZeroU16>,
    /// Whether the source has a VRL program, or may have one.
    pub has_program: bool,
}

impl RecordedSettings {
    /// These settings, replaced by those of `source`.
    pub fn updated_by(self, source: &Source) -> Self {
        Self {
            retention: source.retention,
            keep_original_days: source.keep_original_days.or(self.keep_original_days),
            has_program: source.vrl.is_some(),
        }
    }

    /// How long Firehose's untransformed copies stay.
    pub fn original_days(&self) -> Option<NonZeroU16> {
        self.keep_original_days.or(self.retention.delete_after_days)
    }
}

impl SourceLake {
    /// `None` if no config has ever been used with the source.
    pub async fn recorded_settings(&self) -> Result<Option<RecordedSettings>> {
        Ok(self.read_settings().await?.0)
    }

    /// Whether a stored record says that the source has a program. Where nothing is known, this is false.
    pub async fn is_program_recorded(&self) -> Result<bool> {
        let stored = self.read_or(&self.state_key(NAME), RecordedSettings::default()).await?;
        Ok(stored.is_some_and(|(settings, _)| settings.has_program))
    }

    /// Applies `change` by compare-and-swap, and returns the result.
    pub async fn change_settings(
        &self,
        change: impl Fn(RecordedSettings) -> RecordedSettings,
    ) -> Result<RecordedSettings> {
        loop {
            let (stored, mode) = self.read_settings().await?;
            let settings = change(stored.unwrap_or_default());
            if stored == Some(settings) && !matches!(mode, PutMode::IfAbsent) {
                return Ok(settings);
            }
            match self.write(&self.state_key(NAME), &settings, mode).await {
                Err(error) if error.is_conflict() => {}
                written => return written.map(|_| settings),
            }
        }
    }

    async fn read_settings(&self) -> Result<(Option<RecordedSettings>, PutMode)> {
        // Stands in for what is damaged or was never recorded. It has no retention, so nothing is deleted, and it
        // assumes a program, so nothing that a program would have redacted is let through.
        let unknown = RecordedSettings { has_program: true, ..RecordedSettings::default() };
        if let Some((settings, version)) = self.read_or(&self.state_key(NAME), unknown).await? {
            return Ok((Some(settings), PutMode::IfVersion(version)));
        }
        let of_format_1 = self.run_record().await?.0.retention;
        Ok((of_format_1.map(|retention| RecordedSettings { retention, ..unknown }), PutMode::IfAbsent))
    }
}
