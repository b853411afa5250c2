//! Cuts text into events. JSON is framed by reading it, so that each byte is looked at once.

mod cloudwatch;
mod container;
mod cut;
mod lines;
mod multiline;
mod objects;
mod otlp;
mod windows;

use std::ops::ControlFlow::{self, Continue};
use std::ops::Range;

use silt_config::Format;

use self::container::Joiner;
pub(crate) use self::cut::safe_cut;
pub use self::cut::same_length_utf8;
use crate::scan::skip_blanks;
use crate::time::Clock;
use crate::{Draft, Event, Parser, format};

/// Buffers that are kept from one text to the next, so that a short record allocates nothing.
#[derive(Default)]
pub struct Scratch {
    draft: Draft,
    joiner: Joiner,
}

pub(crate) fn events(
    parser: &Parser,
    text: &str,
    clock: Clock,
    scratch: &mut Scratch,
    visit: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> ControlFlow<()> {
    Framer::new(parser, text, clock, scratch, visit).run()
}

struct Framer<'a> {
    parser: &'a Parser,
    text: &'a str,
    clock: Clock<'a>,
    draft: &'a mut Draft,
    joiner: &'a mut Joiner,
    visit: &'a mut dyn FnMut(Event) -> ControlFlow<()>,
    /// The line at this offset, already found while looking for the end of the event before it.
    next_line: Option<(usize, &'a str)>,
    /// The last event was an object, so `,` and `]` are the punctuation of a list.
    follows_object: bool,
    /// Whether Docker lines here end in a newline. Some agents strip it.
    keeps_newlines: Option<bool>,
    /// The start of the first event that more text could have extended.
    unfinished: Option<usize>,
    /// Bytes that were read as JSON in vain, and will be read again.
    reread: usize,
    /// The end of the line to which objects were last confined.
    line_end: usize,
}

impl<'a> Framer<'a> {
    fn new(
        parser: &'a Parser,
        text: &'a str,
        clock: Clock<'a>,
        Scratch { draft, joiner }: &'a mut Scratch,
        visit: &'a mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> Self {
        joiner.clear();
        let (next_line, keeps_newlines, unfinished) = (None, None, None);
        Self {
            parser,
            text,
            clock,
            draft,
            joiner,
            visit,
            next_line,
            follows_object: false,
            keeps_newlines,
            unfinished,
            reread: 0,
            line_end: 0,
        }
    }

    fn run(&mut self) -> ControlFlow<()> {
        let mut at = lines::skip_blank(self.text, 0);
        while at < self.text.len() {
            let end = self.step(at)?;
            at = lines::skip_blank(self.text, end);
        }
        self.flush_containers(true)
    }

    /// Handles whatever begins at `at`, and returns where it ends.
    #[inline]
    fn step(&mut self, at: usize) -> ControlFlow<(), usize> {
        let rest = skip_blanks(&self.text[at..]);
        let start = self.text.len() - rest.len();
        if let Some(length) = self.list_punctuation(rest) {
            return Continue(start + length);
        }
        // Blanks after an object on its line are not indentation.
        let at = if self.follows_object && !self.text[..at].ends_with('\n') { start } else { at };
        self.follows_object = rest.starts_with('{');
        if self.follows_object
            && let Some(end) = self.object(start)?
        {
            return Continue(end);
        }
        self.follows_object = false;
        if matches!(self.parser.format, Format::Auto | Format::Windows)
            && let Some(end) = self.windows(start)?
        {
            return Continue(end);
        }
        self.lines(at)
    }

    fn reads_json(&self) -> bool {
        use Format::{Auto, Cloudtrail, Docker, Json, Windows};
        matches!(self.parser.format, Auto | Json | Docker | Cloudtrail | Windows)
    }

    fn reads_containers(&self) -> bool {
        self.parser.format != Format::Raw
    }

    #[inline]
    fn lines(&mut self, start: usize) -> ControlFlow<(), usize> {
        if matches!(self.parser.format, Format::Auto | Format::Syslog)
            && let Some((from, to)) = lines::counted(self.text, start)
        {
            self.read(from..to)?;
            return Continue(to);
        }
        let line = match self.next_line {
            Some((known, line)) if known == start => line,
            _ => lines::line_at(self.text, start),
        };
        if self.reads_containers()
            && let Some(end) = self.container(|piece, _| piece.read_cri(line, start))?
        {
            return Continue(end);
        }
        let is_one_line = matches!(self.parser.format, Format::Access | Format::Alb | Format::Raw);
        let mut end = start + line.len();
        if !is_one_line || self.parser.multiline.is_some() {
            let event = lines::extend(self.parser, self.text, start, line);
            (end, self.next_line) = (event.end, event.next);
            if event.is_undecided {
                self.unfinished.get_or_insert(start);
            }
        }
        self.read(start..end)?;
        Continue(end)
    }

    #[inline]
    fn read(&mut self, span: Range<usize>) -> ControlFlow<()> {
        self.flush_containers(false)?;
        let event = &self.text[span.clone()];
        self.draft.start(self.clock.arrival, event);
        format::read(self.parser, self.parser.format, event, &self.clock, self.draft);
        self.emit(span)
    }

    #[inline]
    fn emit(&mut self, span: Range<usize>) -> ControlFlow<()> {
        self.parser.apply_time_rule(&self.clock, self.draft);
        (self.visit)(Event { raw: &self.text[span.clone()], span, cloudwatch: None, draft: self.draft })
    }
}
