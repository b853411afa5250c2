use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use silt_config::Name;
use silt_lake::SourceLake;
use silt_row::FixedColumn;

use crate::context::Context;
use crate::terminal::{on_one_line, printable};

/// List a source's columns, and the field behind each
#[derive(clap::Args)]
pub(crate) struct Schema {
    /// The source whose table to describe
    #[arg(long)]
    source: Name,
    /// Print one JSON object per column
    #[arg(long)]
    json: bool,
}

impl Schema {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        let store = context.store()?;
        context.sources(&store, &context.config()?, std::slice::from_ref(&self.source)).await?;
        let columns = SourceLake::new(&store, &self.source).columns().await?.columns;
        let fixed = FixedColumn::ALL.map(|column| (column.name(), column.sql_type(), None));
        let partition = ("dt", "string", None);
        let of_fields = columns
            .iter()
            .map(|column| (column.name.as_str(), column.kind.name(), Some(column.field.as_str())));
        let all: Vec<_> = fixed.into_iter().chain([partition]).chain(of_fields).collect();
        let width = all.iter().map(|(name, ..)| name.len()).max().unwrap_or_default();
        let mut out = io::stdout().lock();
        if !self.json {
            writeln!(out, "{:<width$}  {:<18}  FIELD", "COLUMN", "TYPE")?;
        }
        for (name, kind, field) in all {
            if self.json {
                writeln!(out, "{}", printable(json!({"column": name, "type": kind, "field": field})))?;
            } else {
                writeln!(out, "{name:<width$}  {kind:<18}  {}", on_one_line(field.unwrap_or("(built in)")))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
