//! Sees that no one writes rows to a source without running its program, which may be what redacts them.

use silt_config::Config;
use silt_lake::{LakeError, RecordedSettings, SourceLake};
use silt_store::ErrorKind;

use crate::{IngestError, Result};

fn is_denied(error: &LakeError) -> bool {
    matches!(error, LakeError::Store(error) if error.kind == ErrorKind::Denied)
}

/// Call this before writing rows. It fails if the lake knows of a program that `config` lacks.
pub async fn ensure_program_is_known(lake: &SourceLake, config: &Config) -> Result<()> {
    if config.path.is_none() {
        ensure_no_program_is_possible(lake).await
    } else if config.source(&lake.source)?.vrl.is_some() {
        record_program(lake).await
    } else {
        ensure_no_program_is_recorded(lake).await
    }
}

async fn record_program(lake: &SourceLake) -> Result<()> {
    match lake.change_settings(|settings| RecordedSettings { has_program: true, ..settings }).await {
        // A shipper may have the right to put rows and no other. The compactor records the program too.
        Err(error) if !is_denied(&error) => Err(error.into()),
        _ => Ok(()),
    }
}

/// A config that names no program is believed, unless the lake says outright that it is out of date.
async fn ensure_no_program_is_recorded(lake: &SourceLake) -> Result<()> {
    match lake.is_program_recorded().await {
        Ok(true) => Err(IngestError::OutdatedConfig(lake.source.clone())),
        Err(error) if !is_denied(&error) => Err(error.into()),
        _ => Ok(()),
    }
}

/// With no config, any doubt is a reason to refuse.
async fn ensure_no_program_is_possible(lake: &SourceLake) -> Result<()> {
    let may_have_program = match lake.recorded_settings().await {
        Ok(settings) => settings.is_some_and(|settings| settings.has_program),
        Err(error) if is_denied(&error) => true,
        Err(error) => return Err(error.into()),
    };
    if may_have_program { Err(IngestError::NeedsConfig(lake.source.clone())) } else { Ok(()) }
}
