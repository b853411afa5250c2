//! `parse`: a field for each named group of a regex.

use std::borrow::Cow;

use arrow::array::Array;
use regex::Regex;
use silt_query::FieldName;

use crate::Result;
use crate::arrays::{Texts, column, with_columns};
use crate::plan::{Kind, Planner};

pub(super) fn plan(planner: &mut Planner, field: &FieldName, regex: &Regex) -> Result<()> {
    let input = planner.column(field)?.id;
    // The number of each group in the regex, and the column that it makes.
    let mut groups: Vec<(usize, String)> = Vec::new();
    for (number, name) in regex.capture_names().enumerate() {
        if let Some(name) = name {
            let made = planner.new_column(Kind::Text);
            groups.push((number, made.id.clone()));
            planner.name(name, made);
        }
    }
    let regex = regex.clone();
    planner.each_batch(move |batch| {
        // A clone has its own scratch space, so threads do not contend for one.
        let regex = regex.clone();
        let texts = Texts::of(column(&batch, &input))?;
        let mut places = regex.capture_locations();
        let mut by_group: Vec<Vec<Option<&str>>> =
            vec![Vec::with_capacity(texts.entries.len()); groups.len()];
        for text in &texts.entries {
            let matched = text.filter(|text| regex.captures_read(&mut places, text).is_some());
            for ((number, _), values) in groups.iter().zip(&mut by_group) {
                values
                    .push(matched.and_then(|text| places.get(*number).map(|(start, end)| &text[start..end])));
            }
        }
        let mut made = Vec::new();
        for ((_, id), values) in groups.iter().zip(by_group) {
            made.push((
                id.clone(),
                texts.replaced(values.into_iter().map(|value| value.map(Cow::Borrowed)))?,
            ));
        }
        with_columns(&batch, made)
    });
    Ok(())
}
