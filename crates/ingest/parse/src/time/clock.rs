//! Decides which instant a written time means, and whether to believe it.

use jiff::civil::Date;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use silt_row::EARLIEST_TIME;

use super::epoch;
use super::notation::{Written, leading};

/// How far in the future a time may be and still be believed.
const MAX_SECONDS_AHEAD: i64 = 24 * 3600;

/// What is known about an event's time before it is read.
#[derive(Clone, Copy)]
pub(crate) struct Clock<'a> {
    pub zone: &'a TimeZone,
    pub arrival: Timestamp,
    /// When it is being read. A file's arrival is its modification time, which can be years before its events.
    pub now: Timestamp,
    /// When Docker or CloudWatch Logs took the line.
    pub wrapped: Option<Timestamp>,
    /// Whether `wrapped` was taken as the line was written, as a container runtime does. An agent may be much later.
    pub wrapped_at_once: bool,
}

impl<'a> Clock<'a> {
    pub(crate) fn new(zone: &'a TimeZone, arrival: Timestamp) -> Self {
        Self { zone, arrival, now: arrival, wrapped: None, wrapped_at_once: false }
    }

    /// The instant meant by a whole value: a date and time, or a count since 1970 in any unit.
    #[inline]
    pub(crate) fn read(&self, text: &str) -> Option<Timestamp> {
        match leading(text) {
            Some((written, "")) => self.resolve(written),
            // Go prints the zone twice, and Java adds its name in brackets.
            Some((written, rest)) if written.offset.is_some() && rest.starts_with([' ', '[']) => {
                self.resolve(written)
            }
            _ => self.plausible(epoch::read(text, None)?),
        }
    }

    /// [`Clock::read`] for a format whose times are UTC whether or not they say so.
    pub(crate) fn read_utc(&self, text: &str) -> Option<Timestamp> {
        let utc = TimeZone::UTC;
        Clock { zone: &utc, ..*self }.read(text)
    }

    /// Returns `time` unless it is too old to store, or over a day in the future.
    #[inline]
    pub(crate) fn plausible(&self, time: Timestamp) -> Option<Timestamp> {
        let latest = self.arrival.as_second().max(self.now.as_second()) + MAX_SECONDS_AHEAD;
        let range = EARLIEST_TIME.as_second()..=latest;
        range.contains(&time.as_second()).then_some(time)
    }

    /// A missing year is the latest one that does not put the event in the future.
    #[inline]
    pub(crate) fn resolve(&self, written: Written) -> Option<Timestamp> {
        if let Some(year) = written.year {
            return self.plausible(self.in_year(written, year)?);
        }
        let latest = self.reference().as_second() + MAX_SECONDS_AHEAD;
        // One more day, since a local date can be ahead of the UTC date.
        let last_day = Offset::UTC.to_datetime(Timestamp::from_second(latest + MAX_SECONDS_AHEAD).ok()?);
        let last_year = last_day.year() - i16::from(written.month > last_day.month());
        // 29 February can be years back.
        let mut readings = (0..=4).filter_map(|back| self.in_year(written, last_year - back));
        self.plausible(readings.find(|time| time.as_second() <= latest)?)
    }

    /// The known time that is nearest to when the event was written.
    fn reference(&self) -> Timestamp {
        self.wrapped.unwrap_or(self.arrival)
    }

    /// Reads `written` in `year`. Of the two readings when clocks go back, the one nearer the reference wins.
    #[inline(always)]
    fn in_year(&self, written: Written, year: i16) -> Option<Timestamp> {
        let local = Date::new(year, written.month, written.day).ok()?.to_datetime(written.time);
        if let Some(offset) = written.offset {
            return offset.to_timestamp(local).ok();
        }
        let time = match self.zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => {
                offset.to_timestamp(local).ok()?
            }
            AmbiguousOffset::Fold { before, after } => {
                let readings = [before, after].into_iter().flat_map(|offset| offset.to_timestamp(local));
                readings.min_by_key(|time| time.duration_since(self.reference()).abs())?
            }
        };
        Some(self.in_zone_of_container(time).unwrap_or(time))
    }

    /// A container may keep its own zone, which shows as whole quarter hours from the runtime's stamp.
    fn in_zone_of_container(&self, time: Timestamp) -> Option<Timestamp> {
        // All in seconds.
        const QUARTER_HOUR: i64 = 900;
        const MAX_STAMP_DELAY: i64 = 5;
        const MAX_ZONE_OFFSET: i64 = 14 * 3600;
        let lag = self.wrapped.filter(|_| self.wrapped_at_once)?.as_second() - time.as_second();
        let shift = (lag + QUARTER_HOUR / 2).div_euclid(QUARTER_HOUR) * QUARTER_HOUR;
        let is_zone = (lag - shift).abs() <= MAX_STAMP_DELAY && shift.abs() <= MAX_ZONE_OFFSET;
        time.checked_add(SignedDuration::from_secs(shift)).ok().filter(|_| is_zone)
    }
}
