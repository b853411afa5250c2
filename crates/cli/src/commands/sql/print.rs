//! A query's result, a page at a time.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use comfy_table::{CellAlignment, Table};
use serde_json::{Number, Value};
use silt_athena::{Column, Page};

use crate::terminal::{on_one_line, printable};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Table,
    Csv,
    /// One object to a line
    Json,
}

pub(super) struct Printer {
    format: Format,
    is_first: bool,
}

impl Printer {
    pub(super) fn new(format: Format) -> Self {
        Self { format, is_first: true }
    }

    pub(super) fn page(&mut self, page: &Page) -> Result<()> {
        let is_first = std::mem::replace(&mut self.is_first, false);
        let text = match self.format {
            Format::Table if page.columns.is_empty() || (page.rows.is_empty() && !is_first) => String::new(),
            Format::Table => table(page),
            Format::Csv => csv(page, is_first)?,
            Format::Json => page.rows.iter().map(|row| json(&page.columns, row)).collect(),
        };
        let text = if io::stdout().is_terminal() { printable(text) } else { text };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }
}

fn is_number(column: &Column) -> bool {
    ["tinyint", "smallint", "integer", "bigint", "real", "float", "double", "decimal"]
        .contains(&column.kind.as_str())
}

fn table(page: &Page) -> String {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::UTF8_FULL_CONDENSED);
    table.set_header(page.columns.iter().map(|column| on_one_line(&column.name)));
    table.add_rows(
        page.rows.iter().map(|row| row.iter().map(|value| on_one_line(value.as_deref().unwrap_or("NULL")))),
    );
    for (cells, column) in table.column_iter_mut().zip(&page.columns) {
        if is_number(column) {
            cells.set_cell_alignment(CellAlignment::Right);
        }
    }
    format!("{table}\n")
}

fn csv(page: &Page, has_header: bool) -> Result<String> {
    // DESCRIBE puts a whole row in its first column.
    let mut csv = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    if has_header && !page.columns.is_empty() {
        csv.write_record(
            page.columns.iter().map(|column| as_text_in_a_spreadsheet(&column.name).into_owned()),
        )?;
    }
    for row in &page.rows {
        let cells = row.iter().map(|value| as_text_in_a_spreadsheet(value.as_deref().unwrap_or_default()));
        csv.write_record(cells.map(Cow::into_owned))?;
    }
    Ok(String::from_utf8(csv.into_inner()?)?)
}

/// `cell`, behind an apostrophe if a spreadsheet would run it as a formula. A signed number stays a number.
fn as_text_in_a_spreadsheet(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_harmless = cell == "-" || cell.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula && !is_harmless { format!("'{cell}").into() } else { cell.into() }
}

/// Written by hand to keep the columns in their order, and numbers in their own digits.
fn json(columns: &[Column], row: &[Option<String>]) -> String {
    let members = columns.iter().zip(row).map(|(column, value)| {
        let is_bare = |text: &&String| {
            column.kind == "boolean" || (is_number(column) && text.parse::<Number>().is_ok())
        };
        let value = value
            .as_ref()
            .filter(is_bare)
            .cloned()
            .unwrap_or_else(|| Value::from(value.as_deref()).to_string());
        format!("{}:{value}", Value::from(column.name.as_str()))
    });
    format!("{{{}}}\n", members.collect::<Vec<_>>().join(","))
}
