//! Sends each field of a row to its column or to `attrs`, and notes which fields each day has.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use silt_config::ColumnType;
use silt_lake::Columns;
use silt_row::{Level, Row, Short, Text};

use crate::sort::dictionary::Dictionary;
use crate::sort::packed::{self, FIRST_FIELD};
use crate::{DAY_MILLIS, typed};

/// A field is known by the number of its first column.
struct KnownField {
    name: Box<[u8]>,
    short_name: Option<Short>,
    /// The types, other than string, that its values must fit.
    types: Vec<ColumnType>,
    has_string_column: bool,
    /// The field that followed it last time. Rows repeat their shape, so this saves most lookups.
    successor: u16,
    last_seen_in: u64,
}

impl KnownField {
    /// Whether `value` must be kept in `attrs` too: it misfits a typed column, or no column keeps its spelling.
    #[inline]
    fn needs_attribute(&self, row: &Row, value: Text) -> bool {
        let is_kept = if self.has_string_column { typed::fits } else { typed::round_trips };
        self.types.iter().any(|kind| !is_kept(*kind, row.text(value)))
    }
}

#[derive(Default)]
struct KnownFields {
    numbers: HashMap<Box<[u8]>, u16>,
    all: Vec<KnownField>,
    first: u16,
}

impl KnownFields {
    fn of(columns: &Columns) -> Self {
        let (mut known, mut names) = (Self::default(), Row::default());
        for (number, column) in columns.columns.iter().enumerate() {
            let (text, name) = (names.keep(&column.field), Box::<[u8]>::from(column.field.as_bytes()));
            let first = *known.numbers.entry(name.clone()).or_insert(number as u16);
            let short_name = names.short(text);
            known.all.push(KnownField {
                name,
                short_name,
                types: Vec::new(),
                has_string_column: false,
                successor: 0,
                last_seen_in: 0,
            });
            let field = &mut known.all[usize::from(first)];
            match column.kind {
                ColumnType::String => field.has_string_column = true,
                kind => field.types.push(kind),
            }
        }
        known
    }

    #[inline]
    fn number_of(&mut self, row: &Row, name: Text, previous: Option<u16>) -> Option<u16> {
        let guess = previous.map_or(self.first, |number| self.all[usize::from(number)].successor);
        let field = self.all.get(usize::from(guess))?;
        let short_name = row.short(name);
        if field.short_name == short_name && (short_name.is_some() || *field.name == *row.bytes(name)) {
            return Some(guess);
        }
        let number = *self.numbers.get(row.bytes(name))?;
        match previous {
            Some(previous) => self.all[usize::from(previous)].successor = number,
            None => self.first = number,
        }
        Some(number)
    }
}

#[derive(Default)]
pub(crate) struct Packer {
    pub columns: Columns,
    pub dictionary: Dictionary,
    /// Per day, which fields have a value, by their number.
    pub fields_by_day: BTreeMap<i64, Vec<bool>>,
    /// The row that was packed last, and the number of its origin.
    pub packed: Vec<u8>,
    pub origin: Option<u32>,
    fields: KnownFields,
    levels: [u32; Level::ALL.len()],
    rows: u64,
    /// Which of that row's fields have no column.
    strangers: Vec<usize>,
}

impl Packer {
    pub(crate) fn new(columns: Columns) -> Self {
        let mut packer = Self::default();
        packer.levels = Level::ALL.map(|level| packer.dictionary.add(packed::LEVEL, level.name().as_bytes()));
        packer.use_columns(columns);
        packer
    }

    pub(crate) fn use_columns(&mut self, columns: Columns) {
        self.dictionary.make_room_for(usize::from(FIRST_FIELD) + columns.columns.len());
        (self.fields, self.columns) = (KnownFields::of(&columns), columns);
    }

    pub(crate) fn pack(&mut self, row: &mut Row) {
        while !self.pack_if_names_are_unique(row) {
            row.rename_repeated_fields();
        }
    }

    /// The fields of the row just packed that went to `attrs` but are due a column.
    pub(crate) fn unclaimed<'a>(&self, row: &'a Row) -> impl Iterator<Item = &'a str> {
        let names = self.strangers.iter().map(|index| row.text(row.fields[*index].0));
        names.filter(|name| self.columns.would_admit(name))
    }

    fn pack_if_names_are_unique(&mut self, row: &Row) -> bool {
        self.rows += 1;
        self.packed.clear();
        self.strangers.clear();
        packed::put_head(&mut self.packed, row);
        if let Some(level) = row.level {
            packed::put_numbered(&mut self.packed, self.levels[level as usize]);
        }
        let mut cells = CellWriter { dictionary: &mut self.dictionary, out: &mut self.packed, row };
        self.origin = row.origin.and_then(|origin| cells.put(packed::ORIGIN, origin));
        row.host.map(|host| cells.put(packed::HOST, host));
        row.service.map(|service| cells.put(packed::SERVICE, service));
        row.message.map(|message| cells.put(packed::MESSAGE, message));
        row.parse_error.map(|cause| cells.put(packed::PARSE_ERROR, cause));

        let present = self.fields_by_day.entry(row.split_time().0 / DAY_MILLIS).or_default();
        present.resize(self.fields.all.len(), false);
        let mut previous = None;
        for (index, &(name, value)) in row.fields.iter().enumerate() {
            let Some(number) = self.fields.number_of(row, name, previous) else {
                self.strangers.push(index);
                cells.put_attribute(name, value);
                continue;
            };
            let field = &mut self.fields.all[usize::from(number)];
            if std::mem::replace(&mut field.last_seen_in, self.rows) == self.rows {
                return false;
            }
            present[usize::from(number)] = true;
            cells.put(FIRST_FIELD + number, value);
            if field.needs_attribute(row, value) {
                cells.put_attribute(name, value);
            }
            previous = Some(number);
        }
        let names = self.strangers.iter().map(|index| row.bytes(row.fields[*index].0));
        self.strangers.len() < 2 || names.collect::<HashSet<_>>().len() == self.strangers.len()
    }
}

struct CellWriter<'a> {
    dictionary: &'a mut Dictionary,
    out: &'a mut Vec<u8>,
    row: &'a Row,
}

impl CellWriter<'_> {
    /// Returns the value's number, if it has one.
    #[inline(always)]
    fn put(&mut self, column: u16, value: Text) -> Option<u32> {
        let number = self.dictionary.number_of(column, self.row, value);
        match number {
            Some(number) => packed::put_numbered(self.out, number),
            None => packed::put_spelled(self.out, column, self.row.bytes(value)),
        }
        number
    }

    fn put_attribute(&mut self, name: Text, value: Text) {
        self.put(packed::ATTRIBUTE_NAME, name);
        self.put(packed::ATTRIBUTE_VALUE, value);
    }
}
