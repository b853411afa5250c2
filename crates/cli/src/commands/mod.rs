//! The subcommands, a file each.

mod check;
mod compact;
mod config_schema;
mod connect;
mod cost;
mod files;
mod forward;
mod ingest;
mod init;
mod quarantine;
mod register;
mod retention;
mod schema;
mod search;
mod ship;
mod sql;
mod status;
mod transform;

use std::process::ExitCode;

use anyhow::Result;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

pub(crate) use self::search::with_negations_as_text;
use crate::context::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Init(init::Init),
    Check(check::Check),
    ConfigSchema(config_schema::ConfigSchema),
    Transform(transform::Transform),
    Ingest(ingest::Ingest),
    Ship(ship::Ship),
    Connect(connect::Connect),
    Compact(compact::Compact),
    Files(files::Files),
    Forward(forward::Forward),
    Search(search::Search),
    Sql(sql::Sql),
    Schema(schema::Schema),
    Register(register::Register),
    Status(status::Status),
    Retention(retention::Retention),
    Cost(cost::Cost),
    #[command(subcommand)]
    Quarantine(quarantine::Quarantine),
}

impl Command {
    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Init(command) => command.run(context),
            Self::Check(command) => command.run(context),
            Self::ConfigSchema(command) => command.run(),
            Self::Transform(command) => command.run(context).await,
            Self::Ingest(command) => command.run(context).await,
            Self::Ship(command) => command.run(context).await,
            Self::Connect(command) => command.run(context).await,
            Self::Compact(command) => command.run(context).await,
            Self::Files(command) => command.run(context).await,
            Self::Forward(command) => command.run(context).await,
            Self::Search(command) => command.run(context).await,
            Self::Sql(command) => command.run(context).await,
            Self::Schema(command) => command.run(context).await,
            Self::Register(command) => command.run(context).await,
            Self::Status(command) => command.run(context).await,
            Self::Retention(command) => command.run(context).await,
            Self::Cost(command) => command.run(context).await,
            Self::Quarantine(command) => command.run(context).await,
        }
    }
}

/// For commands that go on after a failure, having reported it.
fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A time with an offset, or a date or time in UTC.
fn parse_time(text: &str) -> Result<Timestamp, String> {
    let in_utc = |_| text.parse::<DateTime>().and_then(|time| Offset::UTC.to_timestamp(time));
    let time = text.parse().or_else(in_utc).ok().filter(|time| *time >= Timestamp::UNIX_EPOCH);
    time.ok_or_else(|| "expected a time such as 2026-01-01T08:00:00Z, or a date".into())
}

/// [`parse_time`], or a length of time before now.
fn parse_time_or_age(text: &str) -> Result<Timestamp, String> {
    let age = text.parse::<Span>().and_then(|age| age.to_duration(SpanRelativeTo::days_are_24_hours()));
    let time = age.and_then(|age| silt_lake::system_clock()().checked_sub(age.abs()));
    let time = time.map(|time| time.max(Timestamp::UNIX_EPOCH)).or_else(|_| parse_time(text));
    time.map_err(|_| {
        "expected a time such as 2026-01-01T08:00:00Z, a date, or an age such as 15m, 2h or 7d".into()
    })
}
