//! The columns that every table has.

use crate::{Level, Row};

/// A column that every table has, whatever its source's fields are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FixedColumn {
    /// The event's time, to the millisecond.
    Ts,
    /// The nanoseconds below that millisecond.
    TsNs,
    /// Whether the time is the event's arrival.
    TsGuessed,
    /// The machine that logged it.
    Host,
    /// The program that logged it.
    Service,
    /// Its [`Level`].
    Level,
    /// Its text.
    Message,
    /// Why it was kept as it came.
    ParseError,
    /// The stream that it came from.
    Origin,
    /// Its place in that stream.
    Seq,
    /// The fields that have no column.
    Attrs,
}

impl FixedColumn {
    /// In the order that files and tables have them.
    pub const ALL: [Self; 11] = [
        Self::Ts,
        Self::TsNs,
        Self::TsGuessed,
        Self::Host,
        Self::Service,
        Self::Level,
        Self::Message,
        Self::ParseError,
        Self::Origin,
        Self::Seq,
        Self::Attrs,
    ];

    /// Those that hold text, in the same order.
    pub const TEXTS: [Self; 6] =
        [Self::Host, Self::Service, Self::Level, Self::Message, Self::ParseError, Self::Origin];

    /// Its name in files, tables and queries.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ts => "ts",
            Self::TsNs => "ts_ns",
            Self::TsGuessed => "ts_guessed",
            Self::Host => "host",
            Self::Service => "service",
            Self::Level => "level",
            Self::Message => "message",
            Self::ParseError => "parse_error",
            Self::Origin => "origin",
            Self::Seq => "seq",
            Self::Attrs => "attrs",
        }
    }

    /// The inverse of [`FixedColumn::name`].
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|column| column.name() == name)
    }

    /// Its type in Glue.
    pub const fn sql_type(self) -> &'static str {
        match self {
            Self::Ts => "timestamp",
            Self::TsNs => "int",
            Self::TsGuessed => "boolean",
            Self::Seq => "bigint",
            Self::Attrs => "map<string,string>",
            _ => "string",
        }
    }
}

impl Row {
    /// The row's value in `column`, if that is one of [`FixedColumn::TEXTS`].
    #[inline]
    pub fn fixed_text(&self, column: FixedColumn) -> Option<&str> {
        let text = match column {
            FixedColumn::Level => return self.level.map(|level| level.name()),
            FixedColumn::Host => self.host,
            FixedColumn::Service => self.service,
            FixedColumn::Message => self.message,
            FixedColumn::ParseError => self.parse_error,
            FixedColumn::Origin => self.origin,
            _ => None,
        };
        text.map(|text| self.text(text))
    }

    /// Sets the row's value in `column`, if that is one of [`FixedColumn::TEXTS`]. A level must be one of Silt's own.
    #[inline]
    pub fn set_fixed_text(&mut self, column: FixedColumn, value: &str) {
        match column {
            FixedColumn::Level => self.level = Level::from_name(value),
            FixedColumn::Host => self.host = Some(self.keep(value)),
            FixedColumn::Service => self.service = Some(self.keep(value)),
            FixedColumn::Message => self.message = Some(self.keep(value)),
            FixedColumn::ParseError => self.parse_error = Some(self.keep(value)),
            FixedColumn::Origin => self.origin = Some(self.keep(value)),
            _ => {}
        }
    }
}
