//! Compiling a program, and running it on one event.

use std::ops::ControlFlow::{Break, Continue};
use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::Timestamp;
use silt_parse::{Draft, Parser};
use tracing::Dispatch;
use vrl::compiler::runtime::{Runtime, Terminate};
use vrl::compiler::{ExpressionError, TargetValue, TimeZone};
use vrl::diagnostic::Formatter;
use vrl::value::{ObjectMap, Secrets, Value};

use crate::from_event;
use crate::paths::{AnySpelling, NamedPaths};
use crate::to_event::{self, Original};

/// Steps for one event. Counting them, not seconds, gives the same outcome on every machine.
const MAX_STEPS: u32 = 10_000_000;

/// A compiled program.
pub struct Program {
    compiled: vrl::compiler::Program,
    text: String,
    zone: TimeZone,
    paths: NamedPaths,
}

/// Why a program cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    /// The text is not valid VRL. This holds VRL's diagnostics, rendered with the lines that they point at.
    #[error("the program does not compile\n{0}")]
    Diagnostics(String),
    /// VRL takes only named time zones, and the source has a fixed offset.
    #[error("a source with a program needs its `timezone` as a name, such as Europe/Berlin")]
    Zone,
}

/// Why a program did not finish. VRL's own messages quote the event, so only the place is given.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// An expression raised an error that the program did not handle.
    #[error("the VRL program failed at line {line}, column {column}")]
    At {
        /// Counted from 1.
        line: usize,
        /// Counted from 1, in characters.
        column: usize,
    },
    /// The program was stopped for running too long.
    #[error("the VRL program took more than {MAX_STEPS} steps")]
    Steps,
    /// VRL panicked, or gave no place for the error.
    #[error("the VRL program failed")]
    Unplaced,
}

/// What a program made of one event: none if it aborted, several if it left an array.
pub struct Remapped {
    /// In reverse order, so that popping gives the next.
    events: Vec<Value>,
    original: Original,
}

impl Program {
    /// Compiles `text`. The program reads times that state no zone as being in `zone`.
    pub fn compile(text: &str, zone: &jiff::tz::TimeZone) -> Result<Self, CompileError> {
        let compiled = vrl::compiler::compile(text, &vrl::stdlib::all()).map_err(|diagnostics| {
            CompileError::Diagnostics(Formatter::new(text, diagnostics).to_string().trim().to_owned())
        })?;
        let zone = zone.iana_name().and_then(TimeZone::parse).ok_or(CompileError::Zone)?;
        let paths = NamedPaths::of(compiled.program.info(), text);
        Ok(Self { compiled: compiled.program, text: text.to_owned(), zone, paths })
    }

    /// Runs the program on the row that `draft` holds.
    pub fn run(&self, draft: &Draft) -> Result<Remapped, Failure> {
        let (value, original) = to_event::event(draft, &self.paths);
        let event = TargetValue { value, metadata: Value::Object(ObjectMap::new()), secrets: Secrets::new() };
        let mut target = AnySpelling { event, paths: &self.paths };
        let mut steps = 0;
        let mut control = || {
            steps += 1;
            if steps > MAX_STEPS { Break(()) } else { Continue(()) }
        };
        let resolve =
            || Runtime::default().resolve_with_control(&mut target, &self.compiled, &self.zone, &mut control);
        // `log`, and some functions' warnings, would copy the unredacted event into our own logs.
        let outcome =
            tracing::dispatcher::with_default(&Dispatch::none(), || catch_unwind(AssertUnwindSafe(resolve)));
        let events = match (outcome.map_err(|_| Failure::Unplaced)?, target.event.value) {
            (Ok(_), Value::Array(events)) => events.into_iter().rev().collect(),
            (Ok(_), event) => vec![event],
            (Err(Terminate::Abort(ExpressionError::Abort { .. })), _) => Vec::new(),
            (Err(Terminate::Interrupted), _) => return Err(Failure::Steps),
            (Err(Terminate::Error(error) | Terminate::Abort(error)), _) => return Err(self.place(&error)),
        };
        Ok(Remapped { events, original })
    }

    /// Reduces an error to its place in the program.
    fn place(&self, error: &ExpressionError) -> Failure {
        let ExpressionError::Error { labels, .. } = error else { return Failure::Unplaced };
        let Some(before) = labels.first().and_then(|label| self.text.get(..label.span.start())) else {
            return Failure::Unplaced;
        };
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Failure::At { line: before.matches('\n').count() + 1, column }
    }
}

impl Remapped {
    /// Replaces the draft with the next event. Returns false when there is none left.
    pub fn next_into(
        &mut self,
        parser: &Parser,
        arrival: Timestamp,
        now: Timestamp,
        draft: &mut Draft,
    ) -> bool {
        let Some(event) = self.events.pop() else { return false };
        from_event::fill(event, &self.original, parser, arrival, now, draft);
        true
    }
}
