//! The crate's entry point.

use std::ops::ControlFlow;

use jiff::Timestamp;
use silt_config::Source;

use crate::draft::Draft;
use crate::event::Event;
use crate::frame::{self, Scratch};
use crate::promote;
use crate::settings::{InvalidSetting, Settings};
use crate::time::Clock;

/// Reads the logs of one source. It holds only settings, so threads can share it.
pub struct Parser {
    settings: Settings,
}

impl Parser {
    /// Checks and compiles the settings of `source` that bear on parsing.
    pub fn new(source: &Source) -> Result<Self, InvalidSetting> {
        Ok(Self { settings: Settings::new(source)? })
    }

    /// Calls `visit` with each event of `text`, in the order of their first bytes, until it breaks.
    ///
    /// `arrival` stands in for a missing time or year. A time over a day after both it and `now` is not believed.
    pub fn events(
        &self,
        text: &str,
        arrival: Timestamp,
        now: Timestamp,
        scratch: &mut Scratch,
        visit: &mut dyn FnMut(Event) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        frame::events(&self.settings, text, self.clock(arrival, now), scratch, visit)
    }

    /// Finds a length, near the end of `text`, at which it can be cut without splitting an event.
    /// This is for text that more will follow. Returns `None` if there is no such place yet.
    pub fn safe_cut(&self, text: &[u8]) -> Option<usize> {
        frame::safe_cut(&self.settings, text, Clock::new(&self.settings.zone, Timestamp::UNIX_EPOCH))
    }

    /// Adds the values of a JSON object that a program made, filling the columns that are still empty.
    pub fn add_object(&self, json: &str, arrival: Timestamp, now: Timestamp, draft: &mut Draft) {
        promote::add_object(&self.settings, json, &self.clock(arrival, now), draft);
    }

    #[inline]
    fn clock(&self, arrival: Timestamp, now: Timestamp) -> Clock<'_> {
        Clock { now, ..Clock::new(&self.settings.zone, arrival) }
    }
}
