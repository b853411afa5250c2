//! AWS's list prices, and what a month of logs, a search or a query costs at them.

mod bill;
mod peers;
mod prices;
mod silt;

pub use bill::{Bill, Line, Workload};
pub use prices::{InvalidPrices, PRICE_TABLE, Prices};

/// AWS bills storage and transfer in these.
pub const GB: f64 = (1u64 << 30) as f64;
const HOURS_A_MONTH: f64 = 730.0;
const DAYS_A_MONTH: f64 = HOURS_A_MONTH / 24.0;
