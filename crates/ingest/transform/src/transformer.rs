use std::cell::RefCell;

use silt_config::Source;
use silt_parse::{InvalidSetting, Parser, Scratch};

use crate::identity::Numbering;
use crate::limits::{MAX_EVENT_BYTES, MAX_ROW_BYTES_PER_RECORD};
use crate::program::SourceProgram;
use crate::remap::CompileError;
use crate::unpack::unpack;
use crate::writer::Writer;
use crate::{Output, Place, Rejected, decode};

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Turns the records and files of one source into rows.
pub struct Transformer {
    pub(crate) parser: Parser,
    /// The source's `fields`.
    constants: Vec<(String, String)>,
    program: Option<SourceProgram>,
}

/// A source's settings cannot be used. The message starts with the key at fault.
#[derive(Debug, thiserror::Error)]
pub enum TransformError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("vrl: {0}")]
    Program(#[from] CompileError),
}

impl Transformer {
    pub fn new(source: &Source) -> Result<Self, TransformError> {
        Ok(Self {
            parser: Parser::new(source)?,
            constants: source.fields.clone().into_iter().collect(),
            program: SourceProgram::of(source)?,
        })
    }

    pub fn has_program(&self) -> bool {
        self.program.is_some()
    }

    /// One Firehose or Kafka record, packed or not. What cannot become rows goes to `out.rejected`.
    pub fn record(&self, data: &[u8], place: &Place, out: &mut Output) {
        let reason = match unpack(data) {
            Ok(bytes) => {
                let before = out.mark();
                let text = decode::text(&bytes);
                if self.write(&text, &mut Numbering::new(place, &text), place, MAX_ROW_BYTES_PER_RECORD, out)
                {
                    return;
                }
                out.rewind(before);
                format!("the record's rows take more than {} MiB", MAX_ROW_BYTES_PER_RECORD >> 20)
            }
            Err(error) => error.to_string(),
        };
        let (arrival, origin, seq) = (place.arrival, place.origin.to_owned(), place.seq.first());
        out.rejected.push(Rejected { reason, data: data.to_vec(), arrival, origin, seq, has_row: false });
    }

    /// A piece of an unpacked file that holds whole events. Returns the `seq` at which the next piece starts.
    pub fn text(&self, text: &[u8], place: &Place, out: &mut Output) -> i64 {
        let text = decode::text(text);
        let mut numbering = Numbering::new(place, &text);
        self.write(&text, &mut numbering, place, usize::MAX, out);
        numbering.end()
    }

    /// For text that more will follow: a length, near the end, at which it can be cut without
    /// splitting an event. The last event always stays behind, since more lines may belong to it.
    pub fn safe_cut(&self, text: &[u8]) -> Option<usize> {
        if decode::ends_lines_with_cr(text) {
            let with_newlines: Vec<u8> =
                text.iter().map(|byte| if *byte == b'\r' { b'\n' } else { *byte }).collect();
            return self.parser.safe_cut(&with_newlines);
        }
        self.parser.safe_cut(text)
    }

    /// Returns false if it stopped because the output grew by more than `max_bytes`.
    fn write<'a>(
        &'a self,
        text: &str,
        numbering: &mut Numbering<'a>,
        place: &'a Place,
        max_bytes: usize,
        out: &'a mut Output,
    ) -> bool {
        let mut writer = Writer::new(&self.constants, self.program.as_ref(), place, max_bytes, out);
        let flow = SCRATCH.with_borrow_mut(|scratch| {
            let mut was_huge = false;
            let flow = self.parser.events(text, place.arrival, place.now, scratch, &mut |event| {
                was_huge |= event.span.len() > MAX_EVENT_BYTES;
                writer.write(numbering.next(&event), event)
            });
            if was_huge {
                *scratch = Scratch::default();
            }
            flow
        });
        flow.is_continue() && writer.flush().is_continue()
    }
}
