//! What a name in a query means, given a source's columns. Searches and forward filters both go by this.

use silt_query::{JsonPath, Place};

use crate::Columns;

/// Reaches the event's own field where a name means something else, as `fields.source` does.
const OWN_FIELD_PREFIX: &str = "fields.";

/// The fields that `name` could reach into: `a.b` and `a` for `a.b.c`.
fn paths_of(name: &str) -> impl Iterator<Item = JsonPath> {
    name.rmatch_indices('.')
        .map(|(dot, _)| JsonPath { field: name[..dot].to_owned(), rest: name[dot + 1..].to_owned() })
}

impl Columns {
    /// Whether `name` is that of a field with a column, or leads into one.
    pub fn reaches_field(&self, name: &str) -> bool {
        self.has_field(name)
            || paths_of(name).any(|path| self.has_field(&path.field))
            || name.strip_prefix(OWN_FIELD_PREFIX).is_some_and(|field| self.has_field(field))
    }

    /// Where a row may have the value of `name`, in the order in which to look.
    pub fn places_of(&self, name: &str) -> Vec<Place> {
        let fields = self.fields_behind(name).unwrap_or_else(|| vec![name.to_owned()]);
        let mut places: Vec<Place> = fields.into_iter().map(Place::Field).collect();
        let has_column = self.has_field(name);
        if !has_column {
            places.extend(name.strip_prefix(OWN_FIELD_PREFIX).map(|field| Place::Field(field.to_owned())));
        }
        places.extend(
            paths_of(name).filter(|path| !has_column || self.has_field(&path.field)).map(Place::Inside),
        );
        places
    }
}
