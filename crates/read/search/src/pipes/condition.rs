//! `where`, and the `if` of an aggregate: a filter that may also name the fields that pipes have made.

use arrow::array::{AsArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use silt_query::{Check, Expr, FieldName, Target, Term};

use crate::Result;
use crate::arrays::{column, keep_rows, passing};
use crate::plan::{Planner, Rows};

/// A filter whose terms have been tied to columns.
pub(super) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    /// A column's value passes a check.
    Passes(String, Check),
    /// The scan has found the answer, and put it in this column.
    Scanned(String),
}

impl Condition {
    pub(super) fn plan(planner: &mut Planner, expr: &Expr) -> Result<Self> {
        if is_about_events_as_logged(planner, expr) {
            return Ok(Self::Scanned(planner.matches_in_scan(expr).id));
        }
        let mut each =
            |parts: &[Expr]| parts.iter().map(|part| Self::plan(planner, part)).collect::<Result<_>>();
        Ok(match expr {
            Expr::All(parts) => Self::All(each(parts)?),
            Expr::Any(parts) => Self::Any(each(parts)?),
            Expr::Not(part) => Self::Not(Self::plan(planner, part)?.into()),
            Expr::Term(Term { target, check, at }) => match target.name() {
                Some(name) => Self::Passes(
                    planner.column(&FieldName { value: name.to_owned(), at: *at })?.id,
                    check.clone(),
                ),
                None => {
                    let named = planner
                        .named
                        .iter()
                        .map(|(_, column)| Self::Passes(column.id.clone(), check.clone()));
                    let mut anywhere: Vec<Self> = named.collect();
                    if planner.rows == Rows::Events {
                        anywhere.push(Self::Scanned(planner.matches_in_scan(expr).id));
                    }
                    Self::Any(anywhere)
                }
            },
        })
    }

    pub(super) fn matches(&self, batch: &RecordBatch) -> Result<BooleanBuffer> {
        let rows = batch.num_rows();
        match self {
            Self::All(parts) => parts
                .iter()
                .try_fold(BooleanBuffer::new_set(rows), |all, part| Ok(&all & &part.matches(batch)?)),
            Self::Any(parts) => parts
                .iter()
                .try_fold(BooleanBuffer::new_unset(rows), |any, part| Ok(&any | &part.matches(batch)?)),
            Self::Not(part) => Ok(!&part.matches(batch)?),
            Self::Passes(id, check) => passing(check, column(batch, id)),
            Self::Scanned(id) => Ok(column(batch, id).as_boolean().values().clone()),
        }
    }
}

/// Whether the scan can evaluate `expr`, as it looks at nothing that a pipe has made or taken away.
fn is_about_events_as_logged(planner: &Planner, expr: &Expr) -> bool {
    let is_as_logged = |target: &Target| match target.name() {
        Some(name) => planner.made(name).is_none(),
        None => planner.named.is_empty(),
    };
    planner.rows == Rows::Events && expr.terms().iter().all(|term| is_as_logged(&term.target))
}

pub(super) fn plan_where(planner: &mut Planner, expr: &Expr) -> Result<()> {
    if planner.is_in_scan() && is_about_events_as_logged(planner, expr) {
        planner.filter_scan(expr);
        return Ok(());
    }
    let condition = Condition::plan(planner, expr)?;
    planner.each_batch(move |batch| keep_rows(&batch, condition.matches(&batch)?));
    Ok(())
}
