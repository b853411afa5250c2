//! A target's filter. As in a search, a field may go by its column's name.

use std::borrow::Cow;

use foldhash::HashMap;
use silt_lake::natural_name;
use silt_query::{Query, Target};
use silt_row::Row;

/// Field names can be data, so there may be no end to them.
const MAX_REMEMBERED: usize = 10_000;

pub(crate) struct Filter {
    query: Query,
    /// The fields that the query names.
    names: Vec<String>,
    /// The column's name for each field that was seen. The lake is not asked, as rows come before their columns.
    columns: HashMap<String, String>,
}

impl Filter {
    pub(crate) fn new(query: Query) -> Self {
        let names = query.expr.terms().into_iter().filter_map(|term| match &term.target {
            Target::Field(name) => Some(name.clone()),
            _ => None,
        });
        Self { names: names.collect(), columns: HashMap::default(), query }
    }

    pub(crate) fn passes(&mut self, row: &Row) -> bool {
        if self.columns.len() > MAX_REMEMBERED {
            self.columns.clear();
        }
        let mut aliased = Cow::Borrowed(row);
        for name in self.names.iter().filter(|name| row.field(name).is_none()) {
            for (field, value) in row.fields.iter().map(|(field, value)| (row.text(*field), *value)) {
                if !self.columns.contains_key(field) {
                    self.columns.insert(field.to_owned(), natural_name(field));
                }
                if self.columns[field].eq_ignore_ascii_case(name) {
                    aliased.to_mut().push_field(name, row.text(value));
                }
            }
        }
        self.query.matches(&aliased)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_by_its_own_name_and_else_by_its_columns() {
        let passes = |query: &str, fields: &[(&str, &str)]| {
            let mut row = Row::default();
            fields.iter().for_each(|(name, value)| row.push_field(name, value));
            Filter::new(Query::parse(query).unwrap()).passes(&row)
        };
        let status = [("http.status", "503")];
        assert!(passes("http.status>=500", &status) && passes("http_status>=500", &status));
        assert!(!passes("NOT http_status:503", &status) && !passes("status:503", &status));
        assert!(!passes("env:a", &[("Env", "a"), ("env", "b")]));
    }
}
