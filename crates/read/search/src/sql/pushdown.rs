//! What the scan can take from a statement's conditions. It may give more rows than they allow, but never fewer.

use std::ops::RangeInclusive;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{BinaryExpr, Expr as SqlExpr, Operator};
use jiff::civil::Date;
use silt_config::ColumnType;
use silt_lake::Columns;
use silt_parquet::{DAY_MILLIS, midnight};
use silt_query::{Check, Expr, Target, Term};
use silt_row::FixedColumn;

use super::table::DAY_COLUMN;

const ALL_TIME: RangeInclusive<i64> = 0..=i64::MAX;

/// A condition of the form `column OPERATOR literal`.
fn comparison(condition: &SqlExpr) -> Option<(&str, Operator, &ScalarValue)> {
    let SqlExpr::BinaryExpr(BinaryExpr { left, op, right }) = condition else { return None };
    match (&**left, &**right) {
        (SqlExpr::Column(column), SqlExpr::Literal(value, _)) => Some((&column.name, *op, value)),
        (SqlExpr::Literal(value, _), SqlExpr::Column(column)) => Some((&column.name, op.swap()?, value)),
        _ => None,
    }
}

/// The times, in epoch milliseconds, outside which no row meets `condition`.
pub(super) fn times_of(condition: &SqlExpr) -> RangeInclusive<i64> {
    if let SqlExpr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) =
        condition
    {
        let left = times_of(left);
        let right = times_of(right);
        return match op {
            Operator::And => *left.start().max(right.start())..=*left.end().min(right.end()),
            _ => *left.start().min(right.start())..=*left.end().max(right.end()),
        };
    }
    let Some((column, operator, value)) = comparison(condition) else { return ALL_TIME };
    let (first, last) = match value {
        ScalarValue::TimestampMillisecond(Some(millis), _) if column == FixedColumn::Ts.name() => {
            (*millis, *millis)
        }
        _ if column == DAY_COLUMN => {
            let text = value.try_as_str().flatten().unwrap_or_default();
            // Days compare as text, which agrees with time only for a date in the same spelling.
            let Some(date) = text.parse::<Date>().ok().filter(|date| date.to_string() == text) else {
                return ALL_TIME;
            };
            (midnight(date), midnight(date) + DAY_MILLIS - 1)
        }
        _ => return ALL_TIME,
    };
    match operator {
        Operator::Eq => first..=last,
        Operator::Gt => last.saturating_add(1)..=i64::MAX,
        Operator::GtEq => first..=i64::MAX,
        Operator::Lt => 0..=first.saturating_sub(1),
        Operator::LtEq => 0..=last,
        _ => ALL_TIME,
    }
}

/// A filter that every row which meets `condition` matches, if one is known that rules anything out.
pub(super) fn filter_of(condition: &SqlExpr, columns: &Columns) -> Option<Expr> {
    if let SqlExpr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) = condition {
        return Some(Expr::Any(vec![filter_of(left, columns)?, filter_of(right, columns)?]));
    }
    let (name, Operator::Eq, value) = comparison(condition)? else { return None };
    let target = match FixedColumn::from_name(name) {
        Some(fixed) => FixedColumn::TEXTS.contains(&fixed).then_some(Target::Fixed(fixed))?,
        None => {
            let column = columns
                .columns
                .iter()
                .find(|column| column.name == name && column.kind == ColumnType::String)?;
            // The filter's own meaning of `source` is not that of a column.
            (column.field != silt_query::SOURCE).then(|| Target::Field(column.field.clone()))?
        }
    };
    Some(Expr::Term(Term { target, check: Check::Exact(value.try_as_str()??.to_owned()), at: 0 }))
}
