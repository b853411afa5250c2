//! The columns that a source's fields have been given. They are only ever added.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use silt_config::{ColumnType, Source};
use silt_row::FixedColumn;

use crate::naming::{looks_like_data, natural_name};
use crate::{LakeError, Result, SourceLake};

/// SQL engines show a file's day as a column of this name.
const PARTITION_KEY: &str = "dt";
const DEFAULT_CAP: usize = 500;
/// Columns are numbered in 16 bits. Only a long history of changes to silt.yaml could come near this.
const MAX_COLUMNS: usize = 60_000;
/// An object with this many keys has data for keys, so no further field below it gets a column.
const MAX_KEYS_PER_OBJECT: usize = 100;
/// The same for one with this many columns at any depth.
const MAX_COLUMNS_PER_OBJECT: usize = 250;
/// An event may bring this many new fields, or a quarter of the room that is left. One with more is sprawling.
const ORDINARY_NEW_FIELDS: usize = 25;
/// The last columns are kept for ordinary events.
const RESERVED_COLUMNS: usize = 100;
/// A field that this many sprawling events have is part of a wide format, and not junk.
const RECURRING_EVENTS: usize = 3;

/// A column that holds one field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// Its name in files and in SQL, which needs no quoting.
    pub name: String,
    /// The field's dotted name, as events have it.
    pub field: String,
    /// Its type, which never changes.
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// Some rows may have the field in `attrs`: it is typed, or it may have been seen before it got the column.
    #[serde(rename = "declared", default, skip_serializing_if = "std::ops::Not::not")]
    pub may_be_in_attrs: bool,
}

/// The columns of a source, beyond the fixed ones, and the state that decides which fields get new ones.
///
/// A field without a column is not lost: it is stored in the map `attrs`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Columns {
    /// With this many columns, only fields that silt.yaml names get more. Frozen with the first column.
    pub cap: usize,
    /// In the order that they were added.
    pub columns: Vec<Column>,
    /// The objects whose further fields get no columns, by their dotted names.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub full_objects: BTreeSet<String>,
    /// Whether a sprawling event has ever had to leave fields in `attrs` that a later event may give a column.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_deferred: bool,
}

impl Default for Columns {
    fn default() -> Self {
        Self { cap: DEFAULT_CAP, columns: Vec::new(), full_objects: BTreeSet::new(), has_deferred: false }
    }
}

/// The objects that `field` is inside: `a` and `a.b` for `a.b.c`.
fn objects_around(field: &str) -> impl Iterator<Item = &str> {
    field.match_indices('.').map(|(dot, _)| &field[..dot])
}

impl Columns {
    /// How many more fields can get a column by themselves.
    pub fn room(&self) -> usize {
        self.cap.saturating_sub(self.columns.len())
    }

    /// Whether only the reserved columns are left, which `silt status` warns of.
    pub fn is_running_short(&self) -> bool {
        self.room() <= RESERVED_COLUMNS
    }

    /// Whether `field` has a column.
    pub fn has_field(&self, field: &str) -> bool {
        self.columns.iter().any(|column| column.field == field)
    }

    /// Whether a field that has no column would get one from an ordinary event. Once false, it is false for ever.
    pub fn would_admit(&self, field: &str) -> bool {
        self.room() > 0
            && !looks_like_data(field)
            && !objects_around(field).any(|object| self.full_objects.contains(object))
    }

    /// Whether compacted rows may have `field` though it has no column.
    pub fn may_be_in_attrs(&self, field: &str) -> bool {
        self.has_deferred || !self.would_admit(field)
    }

    /// What `name` means in a query, if it is a column's name: in each row, the first of these fields that
    /// the row has. Returns `None` if it just means the field of that name.
    ///
    /// A field's own name wins over another field's column name. Where it cannot be known whether such a
    /// field exists, it wins in the rows that have it.
    pub fn fields_behind(&self, name: &str) -> Option<Vec<String>> {
        if self.has_field(name) {
            return None;
        }
        let column = self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))?;
        let mut fields = Vec::new();
        if self.may_be_in_attrs(name) {
            fields.push(name.to_owned());
        }
        fields.push(column.field.clone());
        Some(fields)
    }

    /// Gives string columns to new fields, first come first served.
    pub fn admit(&mut self, fields: &[String]) {
        loop {
            let new = fields.iter().filter(|field| self.would_admit(field) && !self.has_field(field));
            let mut new: Vec<&String> = new.unique().take(self.room()).collect();
            if new.is_empty() {
                return;
            }
            // Where `Env` and `env` arrive together, `env` keeps its own spelling.
            new.sort_by_key(|field| natural_name(field) != **field);
            for field in new {
                // An object may have filled up meanwhile. Its room then goes to later fields, on the next pass.
                if self.would_admit(field) {
                    self.add(field, natural_name(field), ColumnType::String, self.has_deferred);
                    self.close_full_objects(field);
                }
            }
        }
    }

    /// Gives columns to the new fields of some events, in such a way that no one event can use them all up. Each
    /// item of `events` is the new fields of one event.
    ///
    /// Afterwards each of those fields has a column, or [`Self::may_be_in_attrs`].
    pub fn claim(&mut self, events: &[Vec<String>]) {
        let allowance = self.allowance();
        let (sprawling, ordinary): (Vec<_>, Vec<_>) = events.iter().partition(|new| new.len() > allowance);
        self.admit(&ordinary.into_iter().flatten().unique().cloned().collect::<Vec<_>>());

        let occurrences = sprawling.iter().copied().flatten().counts();
        // Sprawling events share one allowance for fields that do not recur, and never get the reserved columns.
        let mut one_off_allowance = allowance;
        for field in sprawling.into_iter().flatten().unique() {
            if self.has_field(field) || !self.would_admit(field) {
                continue;
            }
            let recurs = occurrences[field] >= RECURRING_EVENTS;
            if self.is_running_short() || (!recurs && one_off_allowance == 0) {
                self.has_deferred = true;
                continue;
            }
            if !recurs {
                one_off_allowance -= 1;
            }
            self.admit(std::slice::from_ref(field));
        }
    }

    /// Whether [`Self::claim`] could change anything for an event that brings this many new fields.
    pub fn is_worth_claiming(&self, new_fields: usize) -> bool {
        let is_hopeless = new_fields > self.allowance() && self.is_running_short() && self.has_deferred;
        new_fields > 0 && !is_hopeless
    }

    /// The most new fields that an ordinary event has.
    fn allowance(&self) -> usize {
        ORDINARY_NEW_FIELDS.max(self.room() / 4)
    }

    /// Adds to `full_objects` each object around `field` that has now reached a limit.
    fn close_full_objects(&mut self, field: &str) {
        for object in objects_around(field) {
            let below =
                self.columns.iter().filter_map(|column| column.field.strip_prefix(object)?.strip_prefix('.'));
            let keys = below.clone().map(|rest| rest.split('.').next()).unique();
            if keys.count() >= MAX_KEYS_PER_OBJECT || below.count() >= MAX_COLUMNS_PER_OBJECT {
                self.full_objects.insert(object.to_owned());
            }
        }
    }

    /// Gives columns to the fields that silt.yaml gives a type. A column is never retyped, so a field that has
    /// one of another type gets a second, such as `code_int` beside `code`.
    pub fn declare(&mut self, source: &Source) {
        for (field, kind) in source.typed_fields() {
            let existing: Vec<&Column> = self.columns.iter().filter(|column| column.field == field).collect();
            if existing.iter().any(|column| column.kind == kind) {
                continue;
            }
            let name = match existing.first() {
                Some(first) => format!("{}_{}", first.name, kind.name()),
                None => natural_name(&field),
            };
            self.add(&field, name, kind, true);
        }
    }

    /// Adds a column called `wanted`, or `wanted_2` and so on if that name is taken.
    fn add(&mut self, field: &str, wanted: String, kind: ColumnType, may_be_in_attrs: bool) {
        let is_taken = |name: &str| {
            name == PARTITION_KEY
                || FixedColumn::from_name(name).is_some()
                || self.columns.iter().any(|column| column.name == name)
        };
        let mut name = wanted.clone();
        let mut suffix = 1;
        while is_taken(&name) {
            suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        self.columns.push(Column { name, field: field.to_owned(), kind, may_be_in_attrs });
    }
}

impl SourceLake {
    /// Reads the source's columns. Read them after the manifest: then they cover every file that it counts.
    pub async fn columns(&self) -> Result<Columns> {
        self.change_columns(|_| ()).await
    }

    /// Applies `change` by compare-and-swap, and returns columns that include it.
    pub async fn change_columns(&self, change: impl Fn(&mut Columns)) -> Result<Columns> {
        let key = self.state_key("columns.json");
        loop {
            let (stored, mode) = self.read_for_update::<Columns>(&key).await?;
            let mut columns = stored.clone();
            change(&mut columns);
            if columns == stored {
                return Ok(columns);
            }
            if columns.columns.len() > MAX_COLUMNS {
                return Err(LakeError::TooManyColumns { limit: MAX_COLUMNS });
            }
            match self.write(&key, &columns, mode).await {
                Err(error) if error.is_conflict() => {}
                written => return written.map(|_| columns),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(columns: &Columns) -> Vec<(&str, &str)> {
        columns.columns.iter().map(|column| (column.field.as_str(), column.name.as_str())).collect()
    }

    #[test]
    fn clashing_names_get_distinct_columns() {
        let mut columns = Columns::default();
        columns.admit(&["Env", "env", "dt", "a.b", "a_b"].map(String::from));
        let expected = [("env", "env"), ("dt", "dt_2"), ("a_b", "a_b"), ("Env", "env_2"), ("a.b", "a_b_2")];
        assert_eq!(names(&columns), expected);
    }

    #[test]
    fn past_the_cap_only_declared_fields_get_columns_and_none_is_retyped() {
        let mut columns = Columns { cap: 1, ..Columns::default() };
        columns.admit(&["code", "late"].map(String::from));
        let mut source = Source::default();
        source.columns.insert("code".into(), ColumnType::Int);
        columns.declare(&source);
        columns.declare(&source);
        assert_eq!(names(&columns), [("code", "code"), ("code", "code_int")]);
        assert_eq!(columns.columns[0].kind, ColumnType::String);
    }

    fn numbered(prefix: &str, count: usize) -> Vec<String> {
        (0..count).map(|number| format!("{prefix}{}x{}", number / 10, number % 10)).collect()
    }

    #[test]
    fn sprawling_events_never_take_the_last_columns() {
        let mut columns = Columns::default();
        columns.claim(&[numbered("junk", 600)]);
        assert_eq!((columns.room(), columns.has_deferred), (375, true));
        for prefix in ["a", "b", "c", "d", "e", "f", "g"] {
            columns.claim(&vec![numbered(prefix, 600); 3]);
        }
        assert!(columns.room() == 100 && !columns.is_worth_claiming(600));
        columns.claim(&[vec!["user_id".into()]]);
        assert!(columns.columns.last().is_some_and(|last| last.field == "user_id" && last.may_be_in_attrs));
    }

    #[test]
    fn a_wide_format_gets_all_its_columns() {
        let mut columns = Columns::default();
        columns.claim(&vec![numbered("wide", 350); 3]);
        assert_eq!((columns.room(), columns.has_deferred), (150, false));
    }

    #[test]
    fn an_object_whose_keys_are_data_is_closed_however_slowly_it_grows() {
        for (children, taken) in [(&[""][..], 100), (&[".a", ".b", ".c", ".d", ".e"], 250)] {
            let mut columns = Columns::default();
            for user in numbered("users.", 600) {
                columns.claim(&[children.iter().map(|child| format!("{user}{child}")).collect()]);
            }
            assert_eq!(columns.columns.len(), taken);
            assert!(columns.would_admit("user") && !columns.would_admit("users.new"));
        }
    }
}
