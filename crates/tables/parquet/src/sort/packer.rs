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
    /// The value of `rows_packed` when it was last seen, which reveals a row that has it twice.
    last_seen_in_row: u64,
}

impl KnownField {
    /// Whether `value` must be kept in `attrs` too: it misfits a typed column, or no column keeps its spelling.
    #[inline]
    fn needs_attribute(&self, row: &Row, value: Text) -> bool {
        let is_kept = if self.has_string_column { typed::fits } else { typed::round_trips };
        self.types.iter().any(|kind| !is_kept(*kind, row.text(value)))
    }
}

/// The fields that have columns, arranged for quick lookup by name.
#[derive(Default)]
struct KnownFields {
    numbers: HashMap<Box<[u8]>, u16>,
    /// One for each column. Only the entry of a field's first column has its types.
    all: Vec<KnownField>,
    /// The field that the last row began with.
    first: u16,
}

impl KnownFields {
    fn of(columns: &Columns) -> Self {
        let mut known = Self::default();
        let mut names = Row::default();
        for (number, column) in columns.columns.iter().enumerate() {
            let text = names.keep(&column.field);
            let name = Box::<[u8]>::from(column.field.as_bytes());
            let first = *known.numbers.entry(name.clone()).or_insert(number as u16);
            let short_name = names.short(text);
            known.all.push(KnownField {
                name,
                short_name,
                types: Vec::new(),
                has_string_column: false,
                successor: 0,
                last_seen_in_row: 0,
            });
            let field = &mut known.all[usize::from(first)];
            match column.kind {
                ColumnType::String => field.has_string_column = true,
                kind => field.types.push(kind),
            }
        }
        known
    }

    /// The number of the field called `name`. It first tries the field that came after `previous` last time.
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

/// Packs one row at a time into a buffer that it reuses.
#[derive(Default)]
pub(crate) struct Packer {
    pub columns: Columns,
    pub dictionary: Dictionary,
    /// Per day, which fields have a value, by their number.
    pub fields_by_day: BTreeMap<i64, Vec<bool>>,
    /// The row that was packed last.
    pub packed: Vec<u8>,
    /// The dictionary's number for that row's origin.
    pub origin_number: Option<u32>,
    fields: KnownFields,
    /// The dictionary's number for each level.
    levels: [u32; Level::ALL.len()],
    rows_packed: u64,
    /// The indexes of the last row's fields that have no column.
    unmapped_fields: Vec<usize>,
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
        self.fields = KnownFields::of(&columns);
        self.columns = columns;
    }

    /// Packs `row` into `self.packed`, renaming any of its fields whose names repeat.
    pub(crate) fn pack(&mut self, row: &mut Row) {
        while self.try_pack(row) == Packing::RepeatedName {
            row.rename_repeated_fields();
        }
    }

    /// The fields of the row just packed that went to `attrs` but are due a column.
    pub(crate) fn unclaimed<'a>(&self, row: &'a Row) -> impl Iterator<Item = &'a str> {
        let names = self.unmapped_fields.iter().map(|index| row.text(row.fields[*index].0));
        names.filter(|name| self.columns.would_admit(name))
    }

    fn try_pack(&mut self, row: &Row) -> Packing {
        self.rows_packed += 1;
        self.packed.clear();
        self.unmapped_fields.clear();
        packed::put_head(&mut self.packed, row);
        if let Some(level) = row.level {
            packed::put_numbered(&mut self.packed, self.levels[level as usize]);
        }
        let mut cells = CellWriter { dictionary: &mut self.dictionary, out: &mut self.packed, row };
        self.origin_number = row.origin.and_then(|origin| cells.put(packed::ORIGIN, origin));
        cells.put_if_present(packed::HOST, row.host);
        cells.put_if_present(packed::SERVICE, row.service);
        cells.put_if_present(packed::MESSAGE, row.message);
        cells.put_if_present(packed::PARSE_ERROR, row.parse_error);

        let present = self.fields_by_day.entry(row.split_time().0 / DAY_MILLIS).or_default();
        present.resize(self.fields.all.len(), false);
        let mut previous = None;
        for (index, &(name, value)) in row.fields.iter().enumerate() {
            let Some(number) = self.fields.number_of(row, name, previous) else {
                self.unmapped_fields.push(index);
                cells.put_attribute(name, value);
                continue;
            };
            let field = &mut self.fields.all[usize::from(number)];
            if field.last_seen_in_row == self.rows_packed {
                return Packing::RepeatedName;
            }
            field.last_seen_in_row = self.rows_packed;
            present[usize::from(number)] = true;
            cells.put(FIRST_FIELD + number, value);
            if field.needs_attribute(row, value) {
                cells.put_attribute(name, value);
            }
            previous = Some(number);
        }
        if self.has_repeated_unmapped_name(row) { Packing::RepeatedName } else { Packing::Done }
    }

    #[inline]
    fn has_repeated_unmapped_name(&self, row: &Row) -> bool {
        let names = self.unmapped_fields.iter().map(|index| row.bytes(row.fields[*index].0));
        self.unmapped_fields.len() >= 2 && names.collect::<HashSet<_>>().len() < self.unmapped_fields.len()
    }
}

/// How an attempt to pack a row ended.
#[derive(PartialEq)]
enum Packing {
    Done,
    /// Two fields have one name, so what was packed must not be used.
    RepeatedName,
}

/// Appends the texts of `row` to its packed form.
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

    #[inline(always)]
    fn put_if_present(&mut self, column: u16, value: Option<Text>) {
        if let Some(value) = value {
            self.put(column, value);
        }
    }

    fn put_attribute(&mut self, name: Text, value: Text) {
        self.put(packed::ATTRIBUTE_NAME, name);
        self.put(packed::ATTRIBUTE_VALUE, value);
    }
}
