//! A target's filter. Its names mean what they mean in a search of the same source.

use silt_config::Name;
use silt_lake::Columns;
use silt_query::{Filter, Names};
use silt_row::Row;

pub(crate) struct TargetFilter {
    source: Name,
    as_written: Filter,
    resolved: Filter,
    /// The source's columns. Rows are forwarded before they are compacted, so the columns that their
    /// fields are about to get are added here.
    columns: Columns,
    /// Whether every name is that of a field with a column, which no later field can change.
    is_settled: bool,
}

impl TargetFilter {
    pub(crate) fn new(source: &Name, query: Filter, columns: Columns) -> Self {
        let mut filter = Self {
            source: source.clone(),
            resolved: query.clone(),
            as_written: query,
            columns,
            is_settled: false,
        };
        filter.resolve_names();
        filter
    }

    pub(crate) fn passes(&mut self, row: &Row) -> bool {
        if !self.is_settled {
            self.note_new_fields(row);
        }
        self.resolved.matches(row)
    }

    fn note_new_fields(&mut self, row: &Row) {
        let names = row.fields.iter().map(|(name, _)| row.text(*name));
        let new = names.filter(|name| !self.columns.has_field(name) && self.columns.would_admit(name));
        let new: Vec<String> = new.map(str::to_owned).collect();
        if !new.is_empty() {
            self.columns.admit(&new);
            self.resolve_names();
        }
    }

    fn resolve_names(&mut self) {
        let places =
            self.as_written.field_names().map(|name| (name.to_owned(), self.columns.places_of(name)));
        self.resolved =
            self.as_written.resolved(&Names { source: self.source.to_string(), places: places.collect() });
        self.is_settled = self.as_written.field_names().all(|name| self.columns.has_field(name));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes_with(columns: Columns, query: &str, fields: &[(&str, &str)]) -> bool {
        let mut row = Row::default();
        for (name, value) in fields {
            row.push_field(name, value);
        }
        TargetFilter::new(&"app".parse().unwrap(), Filter::parse(query).unwrap(), columns).passes(&row)
    }

    #[test]
    fn a_field_is_found_by_its_own_name_and_else_by_its_columns() {
        let passes = |query: &str, fields: &[(&str, &str)]| passes_with(Columns::default(), query, fields);
        let status = [("http.status", "503")];
        assert!(passes("http.status>=500", &status) && passes("http_status>=500", &status));
        assert!(!passes("NOT http_status:503", &status) && !passes("status:503", &status));
        assert!(!passes("env:a", &[("Env", "a"), ("env", "b")]));
        assert!(passes("env_2:a", &[("Env", "a"), ("env", "b")]));
    }

    #[test]
    fn a_column_is_named_as_the_lake_named_it() {
        let mut columns = Columns::default();
        columns.admit(&["env".into(), "Env".into(), "user.id".into()]);
        assert!(passes_with(columns.clone(), "env_2:x", &[("Env", "x")]));
        assert!(!passes_with(columns.clone(), "env:x", &[("Env", "x")]));
        assert!(passes_with(columns, "user_id=2", &[("user.id", "1"), ("user_id", "2")]));
    }
}
