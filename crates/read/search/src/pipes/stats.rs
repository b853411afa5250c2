//! `stats`, `top` and `compare`: a row for each group.
//!
//! Each batch is first reduced by itself, on its dictionary keys, to a state for each of its groups. That happens
//! in the scan, so a worker replies with states and not with rows. DataFusion then merges the states.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, RecordBatch, TimestampMillisecondArray, UInt32Array, new_null_array,
};
use arrow::compute::take;
use arrow::datatypes::TimestampMillisecondType;
use datafusion::logical_expr::AggregateUDF;
use silt_query::{self as query, Direction, FieldName, GroupKey, Located, Named};
use silt_row::FixedColumn;

use super::compared_span_of;
use super::condition::Condition;
use crate::Result;
use crate::aggregates::{self, Aggregate, Count};
use crate::arrays::{Groups, as_text, batch_of, column, with_columns};
use crate::plan::{Column, Comparison, Kind, Planner, Role, Rows, SortBy};
use crate::scan::{BatchStage, Output, bins};

pub(super) const COUNT: &str = "count";
const BEFORE: &str = "_before";

/// One aggregate of a pipe.
pub(super) struct Call {
    pub name: String,
    pub aggregate: Box<dyn Aggregate>,
    pub condition: Option<Condition>,
}

/// A call, and the columns of its states.
struct Planned {
    call: Call,
    states: Vec<String>,
    /// False if an earlier call makes the same states.
    makes_states: bool,
}

/// The columns that tell groups apart, and those that hold their states, each with the function that merges it.
#[derive(Clone)]
pub(super) struct Merge {
    pub keys: Vec<String>,
    pub states: Vec<(String, Arc<AggregateUDF>)>,
}

pub(super) fn plan_stats(
    planner: &mut Planner,
    aggregates: &[Named<query::Aggregate>],
    by: &[Named<GroupKey>],
    at: usize,
) -> Result<()> {
    let mut keys = Vec::new();
    for Named { name, value } in by {
        let column = match value {
            GroupKey::Field(field) => Column { role: Role::Key, ..planner.column(field)? },
            GroupKey::Bin(width) => Column { role: Role::Bin(width.value), ..bin(planner, width)? },
        };
        keys.push((name.clone(), column));
    }
    let mut calls = Vec::new();
    for Named { name, value } in aggregates {
        let aggregate = aggregates::plan(planner, value)?;
        let condition =
            value.condition.as_ref().map(|condition| Condition::plan(planner, condition)).transpose()?;
        calls.push(Call { name: name.clone(), aggregate, condition });
    }
    plan_groups(planner, keys, calls, at, |_, _| ())
}

pub(super) fn plan_top(planner: &mut Planner, limit: usize, by: &[FieldName], at: usize) -> Result<()> {
    let mut keys = Vec::new();
    for field in by {
        keys.push((field.value.clone(), Column { role: Role::Key, ..planner.column(field)? }));
    }
    plan_groups(planner, keys, vec![count_of_rows()], at, |_, _| ())?;
    commonest_first(planner, at)?;
    planner.apply_order(Some(limit));
    Ok(())
}

pub(super) fn count_of_rows() -> Call {
    Call { name: COUNT.into(), aggregate: Box::new(Count::of_rows()), condition: None }
}

pub(super) fn commonest_first(planner: &mut Planner, at: usize) -> Result<()> {
    let column = planner.column(&FieldName { value: COUNT.into(), at })?;
    planner.sort_by(vec![SortBy { column, direction: Direction::Descending }]);
    Ok(())
}

fn bin(planner: &mut Planner, width: &Located<std::time::Duration>) -> Result<Column> {
    let step = width.value.as_millis() as i64;
    let ts = FixedColumn::Ts.name();
    if planner.rows != Rows::Groups && planner.made(ts).is_none_or(|column| column.id == ts) {
        return Ok(planner.scanned(Output::Bin(step), Kind::Time));
    }
    let times = planner.column(&FieldName { value: ts.into(), at: width.at })?;
    if times.kind != Kind::Time {
        return Err(planner.error_at(
            width.at,
            "`bin` needs `ts` to be a time, and an earlier pipe has made it something else",
        ));
    }
    let made = planner.new_column(Kind::Time);
    let id = made.id.clone();
    planner.each_batch(move |batch| {
        let times = column(&batch, &times.id).as_primitive::<TimestampMillisecondType>();
        let starts =
            bins(times.values(), 0, step).as_primitive::<TimestampMillisecondType>().values().clone();
        let starts: ArrayRef = Arc::new(TimestampMillisecondArray::new(starts, times.nulls().cloned()));
        with_columns(&batch, [(id.clone(), starts)])
    });
    Ok(made)
}

/// Plans a row for each combination of `keys`. `regroup` may add stages between the merged states and the results.
pub(super) fn plan_groups(
    planner: &mut Planner,
    keys: Vec<(String, Column)>,
    calls: Vec<Call>,
    at: usize,
    regroup: impl FnOnce(&mut Planner, &Merge),
) -> Result<()> {
    let planned = Arc::new(assign_states(planner, calls));
    let mut named: Vec<(String, Column)> = Vec::new();
    for (name, input) in &keys {
        named.push((name.clone(), Column { role: input.role, ..planner.new_column(input.kind) }));
    }
    let mut merge = Merge { keys: named.iter().map(|(_, key)| key.id.clone()).collect(), states: Vec::new() };
    for Planned { call, states, .. } in planned.iter().filter(|planned| planned.makes_states) {
        merge.states.extend(states.iter().cloned().zip(call.aggregate.mergers()));
    }
    let mut order: Vec<SortBy> = named
        .iter()
        .map(|(_, key)| SortBy { column: key.clone(), direction: Direction::Ascending })
        .collect();
    order.sort_by_key(|key| !matches!(key.column.role, Role::Bin(_)));

    if planner.is_in_scan() {
        planner.job.accepts_weights = planned.iter().all(|planned| planned.call.aggregate.accepts_weights());
    }
    let inputs: Vec<(Column, String)> =
        keys.into_iter().map(|(_, input)| input).zip(merge.keys.clone()).collect();
    let reducing = planned.clone();
    planner.each_batch(move |batch| reduce(&batch, &inputs, &reducing));
    let span = compared_span_of(planner.query, at);
    if let Some(span_millis) = span {
        let own_periods =
            planned.iter().filter(|planned| planned.makes_states && !planned.call.aggregate.spans_periods());
        let split: Vec<String> = own_periods.flat_map(|planned| planned.states.clone()).collect();
        let earlier = merge
            .states
            .iter()
            .filter(|(id, _)| split.contains(id))
            .map(|(id, merger)| (before(id), merger.clone()));
        merge.states.extend(earlier.collect::<Vec<_>>());
        planner.comparison =
            Some(Comparison { span_millis, stages: planner.stages_after_scan(), marks: period_marks(split) });
    }
    let merging = merge.clone();
    planner.all_rows(move |batches, resources| batches.merge(&merging.keys, &merging.states, resources));
    regroup(planner, &merge);

    // For each result, the index of its call, the columns of its states, and its own column.
    let mut results: Vec<(usize, Vec<String>, String)> = Vec::new();
    for (index, Planned { call, states, .. }) in planned.iter().enumerate() {
        let kind = call.aggregate.kind();
        let mut periods = vec![(call.name.clone(), states.clone())];
        if span.is_some() && kind.is_number() {
            periods.push((before(&call.name), states.iter().map(|id| before(id)).collect()));
        }
        for (name, states) in periods {
            if named.iter().any(|(known, _)| *known == name) {
                return Err(
                    planner.error_at(at, format!("two fields would be named `{name}`: rename one with `as`"))
                );
            }
            let column = planner.new_column(kind);
            results.push((index, states, column.id.clone()));
            named.push((name, column));
        }
    }
    planner.each_batch(move |batch| {
        let mut columns: Vec<(String, ArrayRef)> =
            merge.keys.iter().map(|id| (id.clone(), column(&batch, id).clone())).collect();
        for (index, states, id) in &results {
            let merged: Vec<ArrayRef> = states.iter().map(|id| column(&batch, id).clone()).collect();
            columns.push((id.clone(), planned[*index].call.aggregate.finish(&merged)?));
        }
        batch_of(batch.num_rows(), columns)
    });
    planner.become_groups(order, named);
    Ok(())
}

/// Gives each call the columns of its states. Calls such as `p50(a)` and `p99(a)` share theirs.
fn assign_states(planner: &mut Planner, calls: Vec<Call>) -> Vec<Planned> {
    let mut planned: Vec<Planned> = Vec::new();
    for call in calls {
        let shares_with = |other: &&Planned| {
            call.condition.is_none()
                && other.call.condition.is_none()
                && call.aggregate.state_name() == other.call.aggregate.state_name()
        };
        let shared = planned.iter().find(shares_with).map(|other| other.states.clone());
        let makes_states = shared.is_none();
        let states = shared.unwrap_or_else(|| {
            call.aggregate.mergers().iter().map(|_| planner.new_column(Kind::Text).id).collect()
        });
        planned.push(Planned { call, states, makes_states });
    }
    planned
}

/// A row of keys and states for each group in `batch`. `keys` pairs each input with the name of its output.
fn reduce(batch: &RecordBatch, keys: &[(Column, String)], calls: &[Planned]) -> Result<RecordBatch> {
    let groups = Groups::by(batch.num_rows(), keys.iter().map(|(input, _)| column(batch, &input.id)))?;
    let first_rows = UInt32Array::from(groups.first_rows.clone());
    let mut columns: Vec<(String, ArrayRef)> = Vec::new();
    for (input, id) in keys {
        let values = take(column(batch, &input.id), &first_rows, None)?;
        columns.push((id.clone(), if input.kind.is_text() { Arc::new(as_text(&values)?) } else { values }));
    }
    for Planned { call, states, .. } in calls.iter().filter(|planned| planned.makes_states) {
        let partial = match &call.condition {
            Some(condition) => {
                call.aggregate.partial(batch, &groups.setting_aside_all_but(&condition.matches(batch)?))?
            }
            None => call.aggregate.partial(batch, &groups)?,
        };
        columns.extend(states.iter().cloned().zip(partial.iter().map(|state| state.slice(0, groups.len()))));
    }
    batch_of(groups.len(), columns)
}

fn before(name: &str) -> String {
    format!("{name}{BEFORE}")
}

/// Stages that give each of `states` a second column for the earlier period. The other period's column is null.
fn period_marks(states: Vec<String>) -> [BatchStage; 2] {
    [false, true].map(|is_earlier| {
        let states = states.clone();
        let mark: BatchStage = Arc::new(move |batch| {
            let mut columns = Vec::new();
            for (field, values) in batch.schema_ref().fields().iter().zip(batch.columns()) {
                let id = field.name().clone();
                if !states.contains(&id) {
                    columns.push((id, values.clone()));
                    continue;
                }
                let (own, other) = if is_earlier { (before(&id), id) } else { (id.clone(), before(&id)) };
                columns.push((own, values.clone()));
                columns.push((other, new_null_array(values.data_type(), values.len())));
            }
            batch_of(batch.num_rows(), columns)
        });
        mark
    })
}
