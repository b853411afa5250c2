//! The order that rows should be in. They are put in it only when a pipe or the result needs that.

use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex};

use arrow::array::{Array, ArrayRef, BinaryBuilder, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{SortOptions, take};
use silt_query::{Direction, Number};
use silt_row::{FixedColumn, Level};

use super::planner::Rows;
use super::{Column, Kind, Planner};
use crate::arrays::{NumberKey, Texts, column, for_each_number, keep_rows, ordered_bits, with_columns};
use crate::order::{TIE_BREAK, TimeKeys, with_tie_break};
use crate::pipes::compared_span;
use crate::scan::Output;
use crate::stats::lock;
use crate::{Order, Result};

/// Up to this limit, the scan keeps the times of the newest rows, to skip whatever is older.
const MAX_TRACKED: usize = 1 << 20;
/// In a key, what comes first whichever way the sort goes: numbers, and then other text.
const NUMBER: u8 = 0;
const TEXT: u8 = 1;

/// One key of a sort.
#[derive(Clone, Debug)]
pub(crate) struct SortBy {
    pub column: Column,
    pub direction: Direction,
}

pub(super) struct Ordering {
    keys: Vec<SortBy>,
    /// What decides between events that are equal in `keys`. Groups are never equal in theirs.
    then_by_time: Option<Order>,
    is_applied: bool,
}

impl Ordering {
    pub(super) fn by_time(order: Order) -> Self {
        Self { keys: Vec::new(), then_by_time: Some(order), is_applied: false }
    }

    pub(super) fn is_by_time_alone(&self) -> bool {
        self.keys.is_empty() && self.then_by_time == Some(Order::NewestFirst)
    }
}

impl Planner<'_> {
    /// Orders the rows by `keys`. Rows that are equal in those keep their order.
    pub(crate) fn sort_by(&mut self, keys: Vec<SortBy>) {
        self.ordering.is_applied = false;
        if let [SortBy { column, direction }] = &keys[..]
            && column.id == FixedColumn::Ts.name()
            && self.ordering.keys.is_empty()
        {
            let is_ascending = *direction == Direction::Ascending;
            self.ordering.then_by_time =
                Some(if is_ascending { Order::OldestFirst } else { Order::NewestFirst });
            return;
        }
        self.ordering.keys.splice(..0, keys);
    }

    /// Says that the rows are now groups, which `keys` tell apart and put in order.
    pub(crate) fn become_groups(&mut self, keys: Vec<SortBy>, named: Vec<(String, Column)>) {
        self.rows = Rows::Groups;
        self.named = named;
        self.ordering = Ordering { is_applied: keys.is_empty(), keys, then_by_time: None };
    }

    /// The first key of the order that the rows are to be put in, unless they are in it already.
    pub(crate) fn leading_key(&mut self) -> Option<SortBy> {
        if self.ordering.is_applied {
            return None;
        }
        if let Some(first) = self.ordering.keys.first() {
            return Some(first.clone());
        }
        let direction = direction_of(self.ordering.then_by_time?);
        Some(SortBy { column: self.scanned(Output::Fixed(FixedColumn::Ts), Kind::Time), direction })
    }

    /// Puts the rows in their order, and keeps the first `limit` of them.
    pub(crate) fn apply_order(&mut self, limit: Option<usize>) {
        if !self.ordering.is_applied {
            match self.ordering.then_by_time.filter(|_| self.ordering.keys.is_empty() && self.is_in_scan()) {
                Some(order) => self.sort_in_time_order(order, limit),
                None => self.sort_by_keys(limit),
            }
            self.ordering.is_applied = true;
        }
        if let Some(limit) = limit {
            self.all_rows(move |batches, _| Ok(batches.take(limit)));
        }
    }

    fn sort_in_time_order(&mut self, order: Order, limit: Option<usize>) {
        match limit {
            Some(limit) if order == Order::NewestFirst && limit <= MAX_TRACKED => {
                let ts = self.scanned(Output::Fixed(FixedColumn::Ts), Kind::Time);
                self.job.early.extend(self.job.late.extract_if(.., |output| output.id() == ts.id));
                self.job.newest = Some(limit.max(1));
            }
            Some(limit) if order == Order::OldestFirst => self.drop_trailing_rows(limit),
            _ => {}
        }
        for column in TimeKeys::COLUMNS {
            self.scanned(Output::Fixed(column), Kind::Integer);
        }
        self.time_order = Some(order);
    }

    fn sort_by_keys(&mut self, limit: Option<usize>) {
        if let Some(limit) = limit {
            self.drop_trailing_rows(limit);
        }
        let keys = self.ordering.keys.clone();
        let ids: Vec<String> = keys.iter().map(|_| self.new_column(Kind::Text).id).collect();
        let mut by: Vec<(String, Direction)> =
            ids.iter().cloned().zip(keys.iter().map(|key| key.direction)).collect();
        let is_of_events = self.ordering.then_by_time.is_some();
        if let Some(order) = self.ordering.then_by_time {
            for column in TimeKeys::COLUMNS {
                by.push((self.scanned(Output::Fixed(column), Kind::Integer).id, direction_of(order)));
            }
            by.push((TIE_BREAK.to_owned(), direction_of(order)));
        }
        let options =
            |direction| SortOptions { descending: direction == Direction::Descending, nulls_first: false };
        let by: Vec<(String, SortOptions)> =
            by.into_iter().map(|(id, direction)| (id, options(direction))).collect();
        let add_keys = Arc::new(move |batch: RecordBatch| {
            let batch = if is_of_events { with_tie_break(&batch)? } else { batch };
            let sortable: Vec<ArrayRef> =
                keys.iter().map(|key| sortable(&batch, key)).collect::<Result<_>>()?;
            with_columns(&batch, ids.iter().cloned().zip(sortable))
        });
        self.all_rows(move |batches, resources| batches.map(add_keys.clone())?.sort(&by, limit, resources));
    }

    /// Drops the rows that are known to have `limit` others before them.
    fn drop_trailing_rows(&mut self, limit: usize) {
        let Some(key) = self.leading_key() else { return };
        // The two periods of `compare` each have their own first rows.
        let shares_ranks = !self.options.is_in_worker && compared_span(self.query).is_none();
        let shared = Mutex::new(BinaryHeap::new());
        self.each_batch(move |batch| {
            let ranks = leading_ranks(&batch, &key)?;
            let own = Mutex::default();
            let mut least = lock(if shares_ranks && limit <= MAX_TRACKED { &shared } else { &own });
            for rank in &ranks {
                if least.len() < limit {
                    least.push(*rank);
                } else if least.peek().is_some_and(|last| rank < last) {
                    least.pop();
                    least.push(*rank);
                }
            }
            let last = least.peek().copied().unwrap_or_default();
            drop(least);
            keep_rows(&batch, BooleanBuffer::collect_bool(ranks.len(), |row| ranks[row] <= last))
        });
    }
}

fn direction_of(order: Order) -> Direction {
    match order {
        Order::NewestFirst => Direction::Descending,
        Order::OldestFirst => Direction::Ascending,
    }
}

fn number_in(text: &str, kind: Kind) -> Option<Number> {
    match kind {
        Kind::Level => Level::from_name(text).map(|level| Number::Whole(level as i128)),
        _ => Number::parse(text),
    }
}

/// An array that Arrow sorts as `key` asks.
fn sortable(batch: &RecordBatch, key: &SortBy) -> Result<ArrayRef> {
    let values = column(batch, &key.column.id);
    if !key.column.kind.is_text() && key.column.kind != Kind::Decimal {
        return Ok(values.clone());
    }
    let class = |class: u8| if key.direction == Direction::Descending { !class } else { class };
    let texts = Texts::of(values)?;
    let mut keys = BinaryBuilder::new();
    let mut bytes = Vec::new();
    for text in texts.entries.iter().map(Option::unwrap_or_default) {
        bytes.clear();
        match number_in(text, key.column.kind) {
            Some(number) => {
                bytes.push(class(NUMBER));
                bytes.extend(NumberKey::of(number).to_bytes());
            }
            None => bytes.push(class(TEXT)),
        }
        // Decimals have one spelling. Other numbers may not, and the order must have no ties that a page could swap.
        bytes.extend(text.bytes());
        keys.append_value(&bytes);
    }
    Ok(take(&keys.finish(), &texts.keys, None)?)
}

/// For each row, a number that is no greater than that of any row which `key` puts after it.
pub(crate) fn leading_ranks(batch: &RecordBatch, key: &SortBy) -> Result<Vec<u64>> {
    const CLASS_BITS: u32 = 2;
    let rank = |class: u8, rising: u64| {
        let directed = if key.direction == Direction::Descending { !rising } else { rising };
        u64::from(class) << (u64::BITS - CLASS_BITS) | directed >> CLASS_BITS
    };
    let of_number = |number: Number| rank(NUMBER, ordered_bits(number.as_float()));
    let values = column(batch, &key.column.id);
    let mut ranks = vec![u64::MAX; values.len()];
    if values.data_type().is_primitive() {
        for_each_number(values, of_number, |row, rank| ranks[row] = rank)?;
        return Ok(ranks);
    }
    let of_text = |text: &str| match number_in(text, key.column.kind) {
        Some(number) => of_number(number),
        None => rank(
            TEXT,
            u64::from_be_bytes(std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0))),
        ),
    };
    let Texts { entries, keys } = Texts::of(values)?;
    let by_entry: Vec<u64> = entries.iter().map(|text| of_text(text.unwrap_or_default())).collect();
    for (rank, key) in ranks.iter_mut().zip(&keys) {
        if let Some(key) = key {
            *rank = by_entry[key as usize];
        }
    }
    Ok(ranks)
}
