//! Sees that no one writes rows to a source without running its program, which may be what redacts them.

use silt_config::Config;
use silt_lake::{LakeError, RecordedSettings, SourceLake};
use silt_store::ErrorKind;

use crate::{IngestError, Result};

fn is_denied(error: &LakeError) -> bool {
    matches!(error, LakeError::Store(error) if error.kind == ErrorKind::Denied)
}

/// Call this before writing rows. With a config that gives the source a program, it records in the lake that
/// there is one. With no config, it fails if the lake has such a record or may not be read.
pub async fn ensure_program_is_known(lake: &SourceLake, config: &Config) -> Result<()> {
    if config.path.is_some() {
        if config.source(&lake.source)?.vrl.is_none() {
            return Ok(());
        }
        let recorded =
            lake.change_settings(|settings| RecordedSettings { has_program: true, ..settings }).await;
        return match recorded {
            // A shipper may have the right to put rows and no other. The compactor records the program too.
            Err(error) if !is_denied(&error) => Err(error.into()),
            _ => Ok(()),
        };
    }
    let may_have_program = match lake.recorded_settings().await {
        Ok(settings) => settings.is_some_and(|settings| settings.has_program),
        Err(error) if is_denied(&error) => true,
        Err(error) => return Err(error.into()),
    };
    if may_have_program { Err(IngestError::NeedsConfig(lake.source.clone())) } else { Ok(()) }
}
