//! `eval`: a field from a SQL expression, which DataFusion plans and runs.
//!
//! Fields are text, so `took / 1000` would be an error in plain SQL. Here text is read as a number wherever the
//! expression needs one, and is null there if it is not one.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Float64Type, Schema, TimeUnit};
use datafusion::common::DFSchema;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::DataFusionError;
use datafusion::logical_expr::expr::{Between, BinaryExpr, Cast, InList, ScalarFunction, TryCast};
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{Expr, ExprSchemable, Operator, ident, try_cast};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::physical_expr::{PhysicalExpr, expressions};
use datafusion::sql::sqlparser::ast::{self, Ident, visit_expressions_mut};
use silt_query::{FieldName, Located};

use crate::arrays::{as_text, batch_of, column, floats, with_columns};
use crate::plan::{Column, Kind, Planner};
use crate::{Result, SearchError, sql};

const TIME: DataType = DataType::Timestamp(TimeUnit::Millisecond, None);
/// Put before the name of a text column, this names the numbers in it.
const AS_NUMBER: &str = "number:";

type Planned<T> = std::result::Result<T, DataFusionError>;

pub(super) fn plan(planner: &mut Planner, name: &str, text: &Located<String>) -> Result<()> {
    let query = planner.query;
    let in_query = |error: DataFusionError| -> SearchError {
        query.error_at(text.at, format!("in this expression, {}", SearchError::from(error))).into()
    };
    let state = sql::expression_state();
    let mut parsed = sql::parse_expression(&text.value).map_err(in_query)?;
    let inputs = bind_fields(planner, &mut parsed.expr, text.at)?;

    let fields: Vec<Field> = inputs.iter().flat_map(fields_of).collect();
    let schema = DFSchema::try_from(Schema::new(fields))?;
    let written = state.create_logical_expr_from_sql_expr(parsed, &schema).map_err(in_query)?;
    let lenient = written
        .transform_up(|expr| with_numbers_read(expr, &schema).map(Transformed::yes))
        .map_err(in_query)?
        .data;
    let now = chrono::DateTime::from_timestamp_millis(planner.options.now.as_millisecond());
    let context =
        SimplifyContext::builder().with_schema(Arc::new(schema.clone())).with_query_execution_start_time(now);
    let simplifier = ExprSimplifier::new(context.build());
    let expr =
        simplifier.coerce(lenient, &schema).and_then(|expr| simplifier.simplify(expr)).map_err(in_query)?;
    let (kind, data_type) = result_of(&expr.get_type(&schema).map_err(in_query)?);

    // Only the forms of each input that the expression came to use are made.
    let used: HashSet<String> = expr.column_refs().iter().map(|column| column.name.clone()).collect();
    let used: Vec<Field> =
        inputs.iter().flat_map(fields_of).filter(|field| used.contains(field.name())).collect();
    let physical = state
        .create_physical_expr(expr, &DFSchema::try_from(Schema::new(used.clone()))?)
        .map_err(in_query)?;

    let physical = physical.transform_up(failing_on_overflow)?.data;

    let made = planner.new_column(kind);
    let id = made.id.clone();
    planner.each_batch(move |batch| {
        let mut arguments: Vec<(String, ArrayRef)> = Vec::new();
        for field in &used {
            let values = column(&batch, field.name().trim_start_matches(AS_NUMBER));
            let values: ArrayRef = match field.data_type() {
                DataType::Float64 => Arc::new(floats(values)?),
                DataType::Utf8 => Arc::new(as_text(values)?),
                _ => values.clone(),
            };
            arguments.push((field.name().clone(), values));
        }
        let values =
            physical.evaluate(&batch_of(batch.num_rows(), arguments)?)?.into_array(batch.num_rows())?;
        with_columns(&batch, [(id.clone(), only_finite(cast(&values, &data_type)?))])
    });
    planner.name(name, made);
    Ok(())
}

/// Replaces each field's name in `expr` by that of its column, and returns those columns.
fn bind_fields(planner: &mut Planner, expr: &mut ast::Expr, at: usize) -> Result<Vec<Column>> {
    let mut inputs: Vec<Column> = Vec::new();
    let bound = visit_expressions_mut(expr, |expr| {
        let parts: Vec<&str> = match expr {
            ast::Expr::Identifier(name) => vec![&name.value],
            ast::Expr::CompoundIdentifier(parts) => parts.iter().map(|part| part.value.as_str()).collect(),
            // In SQL, `user` with no brackets is a function.
            ast::Expr::Function(call) if call.name.to_string().eq_ignore_ascii_case("user") => {
                call.name.0.iter().filter_map(|part| Some(part.as_ident()?.value.as_str())).collect()
            }
            _ => return ControlFlow::Continue(()),
        };
        match planner.column(&FieldName { value: parts.join("."), at }) {
            Ok(column) => {
                *expr = ast::Expr::Identifier(Ident::with_quote('"', &column.id));
                if !inputs.iter().any(|known| known.id == column.id) {
                    inputs.push(column);
                }
                ControlFlow::Continue(())
            }
            Err(error) => ControlFlow::Break(error),
        }
    });
    bound.break_value().map_or(Ok(inputs), Err)
}

/// The forms in which an expression can read `input`.
fn fields_of(input: &Column) -> Vec<Field> {
    let as_itself = |data_type| Field::new(&input.id, data_type, true);
    match input.kind {
        Kind::Text | Kind::Level => {
            vec![
                as_itself(DataType::Utf8),
                Field::new(format!("{AS_NUMBER}{}", input.id), DataType::Float64, true),
            ]
        }
        Kind::Decimal | Kind::Float => vec![as_itself(DataType::Float64)],
        Kind::Integer => vec![as_itself(DataType::Int64)],
        Kind::Boolean => vec![as_itself(DataType::Boolean)],
        Kind::Time => vec![as_itself(TIME)],
    }
}

fn result_of(data_type: &DataType) -> (Kind, DataType) {
    match data_type {
        DataType::Boolean => (Kind::Boolean, DataType::Boolean),
        DataType::Timestamp(..) | DataType::Date32 | DataType::Date64 => (Kind::Time, TIME),
        whole if whole.is_integer() => (Kind::Integer, DataType::Int64),
        number if number.is_numeric() => (Kind::Float, DataType::Float64),
        _ => (Kind::Text, DataType::Utf8),
    }
}

/// By default, arithmetic on whole numbers wraps round, and so gives a wrong number with no error.
fn failing_on_overflow(expr: Arc<dyn PhysicalExpr>) -> Planned<Transformed<Arc<dyn PhysicalExpr>>> {
    Ok(match expr.downcast_ref::<expressions::BinaryExpr>() {
        Some(binary) => {
            let checked =
                expressions::BinaryExpr::new(binary.left().clone(), *binary.op(), binary.right().clone());
            Transformed::yes(Arc::new(checked.with_fail_on_overflow(true)))
        }
        None => Transformed::no(expr),
    })
}

/// A division by zero gives no number, and so no value.
fn only_finite(values: ArrayRef) -> ArrayRef {
    match values.as_primitive_opt::<Float64Type>() {
        Some(numbers) => Arc::new(
            numbers.iter().map(|number| number.filter(|number| number.is_finite())).collect::<Float64Array>(),
        ),
        None => values,
    }
}

/// `expr`, with its operands read as numbers if it needs numbers. Its operands have been through this already.
fn with_numbers_read(expr: Expr, schema: &DFSchema) -> Planned<Expr> {
    let is_text = |expr: &Expr| expr.get_type(schema).is_ok_and(|data_type| data_type.is_string());
    let is_number = |expr: &Expr| expr.get_type(schema).is_ok_and(|data_type| data_type.is_numeric());
    let number = |expr: Expr| match expr {
        Expr::Column(column) if is_text(&ident(&column.name)) => ident(format!("{AS_NUMBER}{}", column.name)),
        text if is_text(&text) => try_cast(text, DataType::Float64),
        other => other,
    };
    let numbers = |expr: Expr| Ok(expr.map_children(|child| Ok(Transformed::yes(number(child))))?.data);
    match &expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            let is_literal = |side: &Expr| matches!(side, Expr::Literal(..));
            let both = |left: &Expr, right: &Expr| {
                Expr::BinaryExpr(BinaryExpr::new(left.clone().into(), *op, right.clone().into()))
            };
            let as_numbers = || both(&number((**left).clone()), &number((**right).clone()));
            match op {
                // `errors / total` is a share, and not zero.
                Operator::Divide | Operator::Modulo
                    if [left, right].iter().all(|side| is_text(side) || is_number(side)) =>
                {
                    let float = |side: &Expr| try_cast(number(side.clone()), DataType::Float64);
                    Ok(both(&float(left), &float(right)))
                }
                Operator::Plus | Operator::Minus | Operator::Multiply => Ok(as_numbers()),
                Operator::Lt | Operator::LtEq | Operator::Gt | Operator::GtEq
                    if [left, right].iter().all(|side| is_text(side) && !is_literal(side)) =>
                {
                    Ok(datafusion::functions::expr_fn::coalesce(vec![as_numbers(), expr.clone()]))
                }
                Operator::StringConcat => Ok(expr),
                _ if is_number(left) || is_number(right) => Ok(as_numbers()),
                _ => Ok(expr),
            }
        }
        Expr::Negative(_) => numbers(expr),
        Expr::Between(Between { expr: value, low, high, .. })
            if [value, low, high].iter().any(|part| is_number(part)) =>
        {
            numbers(expr)
        }
        Expr::InList(InList { list, .. }) if list.iter().any(is_number) => numbers(expr),
        // One odd value in a log must not fail the query.
        Expr::Cast(Cast { expr: value, field }) => {
            Ok(Expr::TryCast(TryCast { expr: value.clone(), field: field.clone() }))
        }
        Expr::ScalarFunction(ScalarFunction { func, args }) => {
            let chooses = matches!(func.name(), "coalesce" | "nvl" | "nullif" | "greatest" | "least");
            if expr.get_type(schema).is_ok() && !(chooses && args.iter().any(is_number)) {
                return Ok(expr);
            }
            let read = numbers(expr.clone())?;
            Ok(if read.get_type(schema).is_ok() { read } else { expr })
        }
        Expr::Case(case) => {
            let mut case = case.clone();
            let results = case.when_then_expr.iter().map(|(_, then)| then).chain(&case.else_expr);
            // With a number in one branch, a field in another is a number too.
            if results.clone().any(|result| is_number(result))
                && results.clone().all(|result| !is_text(result) || matches!(**result, Expr::Column(_)))
            {
                for result in case.when_then_expr.iter_mut().map(|(_, then)| then).chain(&mut case.else_expr)
                {
                    **result = number((**result).clone());
                }
            }
            if case.when_then_expr.iter().any(|(when, _)| is_number(when)) {
                case.expr = case.expr.map(|value| number(*value).into());
            }
            Ok(Expr::Case(case))
        }
        _ => Ok(expr),
    }
}
