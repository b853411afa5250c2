//! Gathers rows into batches, and keeps as many batches in flight as the target can take.

use std::sync::Arc;

use jiff::Timestamp;
use silt_row::Row;
use tokio::task::JoinSet;

use crate::batch::BatchSender;
use crate::filter::TargetFilter;
use crate::route::Route;
use crate::sink::Sink;
use crate::{Result, Tally};

/// About what a row's JSON spends on its time, its level and the names of its fixed columns.
const ROW_OVERHEAD_BYTES: usize = 128;
/// Two quotes and a separator.
const TEXT_OVERHEAD_BYTES: usize = 3;

/// Rows on their way to a target. Only [`Delivery::finish`] tells that they have arrived.
pub struct Delivery {
    sender: BatchSender,
    filter: Option<TargetFilter>,
    oldest_kept: Timestamp,
    batch: Vec<Row>,
    batch_bytes: usize,
    in_flight: JoinSet<Result<Tally>>,
    tally: Tally,
}

impl Delivery {
    /// Refused rows get a name in quarantine that follows from them and from `quarantine_prefix`.
    pub(crate) fn new(
        route: Arc<Route>,
        sink: Arc<dyn Sink>,
        filter: Option<TargetFilter>,
        quarantine_prefix: &str,
        now: Timestamp,
    ) -> Self {
        Self {
            filter,
            oldest_kept: sink.oldest_kept(now),
            sender: BatchSender { route, sink, quarantine_prefix: quarantine_prefix.into() },
            batch: Vec::new(),
            batch_bytes: 0,
            in_flight: JoinSet::new(),
            tally: Tally::default(),
        }
    }

    /// Adds `row` if it passes the filter. Waits while the target has as much as it can take.
    pub async fn push(&mut self, row: &Row) -> Result<()> {
        if self.filter.as_mut().is_some_and(|filter| !filter.passes(row)) {
            return Ok(());
        }
        if row.ts < self.oldest_kept {
            self.tally.too_old += 1;
            return Ok(());
        }
        self.batch_bytes += rough_size(row);
        self.batch.push(row.clone());
        if self.batch_bytes >= self.sender.sink.batch_bytes() {
            self.dispatch().await?;
        }
        Ok(())
    }

    /// Sends the last batch, and waits until every row is accounted for.
    pub async fn finish(mut self) -> Result<Tally> {
        if !self.batch.is_empty() {
            self.dispatch().await?;
        }
        while !self.in_flight.is_empty() {
            self.collect_one().await?;
        }
        Ok(self.tally)
    }

    /// Starts to send the current batch, once the concurrency limit allows.
    async fn dispatch(&mut self) -> Result<()> {
        while self.in_flight.len() >= self.sender.route.limit().allowed() {
            self.collect_one().await?;
        }
        let is_full = self.batch_bytes >= self.sender.sink.batch_bytes();
        let batch = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        self.in_flight.spawn(self.sender.clone().send(batch, is_full));
        self.sender.route.limit().note_in_flight(self.in_flight.len());
        Ok(())
    }

    /// Waits for any batch in flight to end, and adds its counts.
    async fn collect_one(&mut self) -> Result<()> {
        match self.in_flight.join_next().await {
            Some(Ok(tally)) => self.tally += tally?,
            Some(Err(error)) => std::panic::resume_unwind(error.into_panic()),
            None => {}
        }
        Ok(())
    }
}

/// About the length of the row's JSON.
fn rough_size(row: &Row) -> usize {
    let texts = [row.host, row.service, row.message, row.parse_error, row.origin].into_iter().flatten();
    let fields = row.fields.iter().flat_map(|(name, value)| [*name, *value]);
    ROW_OVERHEAD_BYTES + texts.chain(fields).map(|text| text.len() + TEXT_OVERHEAD_BYTES).sum::<usize>()
}
