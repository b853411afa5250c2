use std::process::ExitCode;

use anyhow::{Result, ensure};
use silt_catalog::{Changes, Depth};
use silt_config::Config;

use crate::context::Context;
use crate::terminal::{counted, say};

/// Make Glue's tables and partitions equal the lake, adopted tables included
#[derive(clap::Args)]
pub(crate) struct Register {}

impl Register {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        ensure!(context.is_on_s3(), "Glue can only describe a lake in S3: give --lake s3://bucket/prefix");
        // The file names the database, so here it cannot be left out.
        let config = Config::load(context.config_path())?;
        let database = config.name.in_sql();
        let registrar = silt_glue::registrar(context.store()?, config).await?;
        for Changes { table, added, updated, removed, total } in registrar.reconcile(Depth::Full).await? {
            let total = counted(total as u64, "partition");
            say(format_args!(
                "{database}.{table}: {total} ({added} added, {updated} updated, {removed} removed)"
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}
