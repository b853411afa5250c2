mod print;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use silt_athena::Execution;
use silt_config::Config;
use silt_cost::Prices;

use self::print::{Format, Printer};
use crate::context::Context;
use crate::terminal::{complain, counted, dollars, size};

/// What a shell reports for a program that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

/// Run a query on Athena, in the stack's workgroup and database. Ctrl-C cancels it
#[derive(clap::Args)]
pub(crate) struct Sql {
    #[arg(long, default_value = "table")]
    format: Format,
    /// The statement, or `-` to read it from standard input
    query: String,
}

impl Sql {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        let name = Config::load(context.config_path())?.name;
        let sql = if self.query == "-" { io::read_to_string(io::stdin())? } else { self.query };
        // Listening from before the start, so that no query is left running.
        let interrupted = tokio::spawn(tokio::signal::ctrl_c());
        let execution =
            Execution::start(name.as_str(), &name.in_sql(), sql.trim_start_matches('\u{feff}')).await?;
        tokio::select! {
            printed = print_result(&execution, self.format) => printed.map(|()| ExitCode::SUCCESS),
            _ = interrupted => {
                execution.cancel().await?;
                complain(format_args!("cancelled query {}", execution.id));
                Ok(ExitCode::from(INTERRUPTED))
            }
        }
    }
}

async fn print_result(execution: &Execution, format: Format) -> Result<()> {
    let finished = execution.wait().await?;
    let mut printer = Printer::new(format);
    let mut rows = 0;
    let mut next = None;
    loop {
        let page = execution.page(next).await?;
        printer.page(&page)?;
        rows += page.rows.len() as u64;
        next = page.next;
        if next.is_none() {
            break;
        }
    }
    let scanned = size(finished.bytes_scanned);
    let cost = dollars(Prices::list().athena_query(finished.bytes_scanned));
    _ = writeln!(
        io::stderr(),
        "{} in {:.1} s; scanned {scanned} for {cost}",
        counted(rows, "row"),
        finished.time.as_secs_f64()
    );
    Ok(())
}
