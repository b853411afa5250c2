//! What the names in a query mean in one source.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Check, Expr, JsonPath, Target, Term};

/// The name under which a query finds a row's source.
pub const SOURCE: &str = "source";

/// Somewhere that a row may have the value of a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// The event's field of this name.
    Field(String),
    /// A value in a field that holds JSON.
    Inside(JsonPath),
}

/// The meanings of a query's names in one source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Names {
    /// The source's own name, which is the value of [`SOURCE`].
    pub source: String,
    /// Each name that is not simply a field's own stands for the first of its places that a row has.
    pub places: BTreeMap<String, Vec<Place>>,
}

impl Names {
    /// Where a row may have the value of `name`, in the order in which to look.
    pub fn targets(&self, name: &str) -> Vec<Target> {
        let Some(places) = self.places.get(name) else { return vec![Target::named(name)] };
        let target = |place: &Place| match place {
            Place::Field(field) => Target::Field(field.clone()),
            Place::Inside(path) => Target::Inside(path.clone()),
        };
        places.iter().map(target).collect()
    }

    /// `expr`, with each name replaced by what it means.
    pub fn resolve(&self, expr: &Expr) -> Expr {
        let each = |parts: &[Expr]| parts.iter().map(|part| self.resolve(part)).collect();
        match expr {
            Expr::All(parts) => Expr::All(each(parts)),
            Expr::Any(parts) => Expr::Any(each(parts)),
            Expr::Not(part) => Expr::Not(Box::new(self.resolve(part))),
            Expr::Term(term) => match &term.target {
                // Many logs have a `source` of their own, so a term that fails on the source's name tries that.
                Target::Field(name) if name == SOURCE && term.check.passes(&self.source) => {
                    Expr::All(Vec::new())
                }
                Target::Field(name) => on_first_present(term, &self.targets(name)),
                _ => expr.clone(),
            },
        }
    }
}

/// The check of `term`, applied to the first of `targets` at which a row has a value.
fn on_first_present(term: &Term, targets: &[Target]) -> Expr {
    let on = |target: &Target, check| Expr::Term(Term { target: target.clone(), check, at: term.at });
    match targets {
        [] => Expr::Any(Vec::new()),
        [only] => on(only, term.check.clone()),
        [first, rest @ ..] => {
            let first_is_absent = Expr::Not(Box::new(on(first, Check::Exists)));
            let on_the_rest = Expr::All(vec![first_is_absent, on_first_present(term, rest)]);
            Expr::Any(vec![on(first, term.check.clone()), on_the_rest])
        }
    }
}
