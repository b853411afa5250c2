use serde::Serialize;

use crate::DAYS_A_MONTH;

/// Logs that have been coming for at least as long as they are kept.
#[derive(Clone, Debug, Serialize)]
pub struct Workload {
    pub gb_a_day: f64,
    pub line_bytes: f64,
    /// How much of the text's size is left in Parquet, if that is known.
    pub sealed_share: Option<f64>,
    pub kept_days: u16,
    /// If not, `kept_days` is only how far the bill looks ahead.
    pub is_deleted: bool,
    pub cold_after_days: Option<u16>,
    /// How many times queries read each log, all while it is not cold.
    pub scans: f64,
}

impl Workload {
    pub(crate) fn gb_a_month(&self) -> f64 {
        self.gb_a_day * DAYS_A_MONTH
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    pub item: &'static str,
    pub dollars: f64,
}

/// A month's.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Bill {
    pub lines: Vec<Line>,
    pub total: f64,
}

impl<I: IntoIterator<Item = (&'static str, f64)>> From<I> for Bill {
    /// Adds up the amounts for each item, and leaves out those that cost nothing.
    fn from(amounts: I) -> Self {
        let mut bill = Self::default();
        for (item, dollars) in amounts.into_iter().filter(|(_, dollars)| *dollars > 0.0) {
            bill.total += dollars;
            match bill.lines.iter_mut().find(|line| line.item == item) {
                Some(line) => line.dollars += dollars,
                None => bill.lines.push(Line { item, dollars }),
            }
        }
        bill
    }
}
