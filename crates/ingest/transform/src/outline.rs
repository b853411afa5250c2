//! What some text says about its events, short of making their rows. No program runs.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

use jiff::Timestamp;
use silt_parse::{Event, Scratch};

use crate::identity::{Identity, Numbering, Place, Seq};
use crate::times::TimeVariety;
use crate::transformer::Transformer;

/// The last event of a text.
pub struct LastEvent {
    /// Where it begins and ends in the text.
    pub span: std::ops::Range<usize>,
    /// Its `seq`, unless it brought a numbering of its own.
    pub seq: Option<i64>,
    /// Whether its row would have `parse_error` set.
    pub is_parse_error: bool,
    /// Whether its time was read from it, and not guessed.
    pub has_own_time: bool,
}

impl Transformer {
    /// Whether the events of `text` have such times that no other log could have the same text.
    pub fn has_distinctive_times(&self, text: &[u8]) -> bool {
        let mut variety = TimeVariety::default();
        let flow = self.visit_events(text, 1, |event, _| {
            variety.add(&event.draft.row);
            if variety.is_distinctive() { Break(()) } else { Continue(()) }
        });
        flow.is_break()
    }

    /// The times that the events of `text` have of their own, if those are distinctive, and otherwise none.
    pub fn distinctive_times(&self, text: &[u8]) -> BTreeSet<Timestamp> {
        let mut variety = TimeVariety::default();
        let mut times = BTreeSet::new();
        _ = self.visit_events(text, 1, |event, _| {
            let row = &event.draft.row;
            variety.add(row);
            if !row.ts_guessed {
                times.insert(row.ts);
            }
            Continue(())
        });
        if variety.is_distinctive() { times } else { BTreeSet::new() }
    }

    /// Whether each event of `texts` has its own time, to a fraction of a second.
    pub fn has_precise_times<'a>(&self, texts: impl IntoIterator<Item = &'a [u8]>) -> bool {
        // Some clients pad whole seconds with zeros, so at least one fraction must not be zero.
        let mut has_fraction = false;
        let mut check = |event: &Event, _: Identity| {
            let row = &event.draft.row;
            let is_whole_second = row.ts.subsec_nanosecond() == 0;
            has_fraction |= !is_whole_second;
            let is_precise = !row.ts_guessed && (!is_whole_second || spells_out_zeros(event.raw, row.ts));
            if is_precise { Continue(()) } else { Break(()) }
        };
        for text in texts {
            if self.visit_events(text, 1, &mut check).is_break() {
                return false;
            }
        }
        has_fraction
    }

    /// The event that begins last in `text`, whose first line has the number `first_line`.
    pub fn last_event(&self, text: &[u8], first_line: i64) -> Option<LastEvent> {
        let mut last = None;
        _ = self.visit_events(text, first_line, |event, identity| {
            last = Some(LastEvent {
                span: event.span.clone(),
                seq: identity.is_by_position().then_some(identity.seq),
                is_parse_error: event.draft.row.parse_error.is_some(),
                has_own_time: !event.draft.row.ts_guessed,
            });
            Continue(())
        });
        last
    }

    /// Whether an event of `text` begins before `offset` and ends after it.
    pub fn has_event_across(&self, text: &[u8], offset: usize) -> bool {
        let visit = |event: &Event, _: Identity| {
            if event.span.start < offset && offset < event.span.end { Break(()) } else { Continue(()) }
        };
        self.visit_events(text, 1, visit).is_break()
    }

    fn visit_events(
        &self,
        text: &[u8],
        first_line: i64,
        mut visit: impl FnMut(&Event, Identity) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        // Any time that a log can write is believed, so that the answer does not depend on when it is asked.
        const FAR_AHEAD: Timestamp = Timestamp::constant(4_102_444_800, 0);
        let text = silt_parse::same_length_utf8(text);
        let place = Place::new(FAR_AHEAD, "", Seq::Lines(first_line));
        let mut numbering = Numbering::new(&place, &text);
        self.parser.events(&text, FAR_AHEAD, FAR_AHEAD, &mut Scratch::default(), &mut |event| {
            visit(&event, numbering.next(&event))
        })
    }
}

/// Whether `event` writes a whole second as `05.000`, or as a count of milliseconds or less.
fn spells_out_zeros(event: &str, time: Timestamp) -> bool {
    let seconds = time.as_second();
    let of_minute = seconds % 60;
    let spellings = [
        format!(":{of_minute:02}.0"),
        format!(":{of_minute:02},0"),
        format!("{seconds}.0"),
        format!("{seconds}000"),
    ];
    spellings.iter().any(|spelling| event.contains(spelling))
}
