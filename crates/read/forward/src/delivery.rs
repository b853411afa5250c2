//! Batches rows, and sees each batch through until every row in it is accounted for.

use std::ops::AddAssign;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use silt_config::Name;
use silt_gzip::gzip;
use silt_lake::SourceLake;
use silt_lake::quarantine::{self, Kind, Note};
use silt_query::Query;
use silt_row::Row;
use tokio::task::JoinSet;
use tokio::time::Instant;
use xxhash_rust::xxh3::xxh3_128;

use crate::filter::Filter;
use crate::limit::{Limit, Reply, Ticket};
use crate::retry::Patience;
use crate::sink::{Failure, Sink, Verdict};
use crate::{ForwardError, Result};

/// What became of the rows that passed the filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The target has them, perhaps from an earlier attempt.
    pub sent: u64,
    /// Older than the target keeps.
    pub too_old: u64,
    /// Refused by the target, and now in quarantine.
    pub refused: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.too_old += other.too_old;
        self.refused += other.refused;
    }
}

/// What lasts from one delivery to the next.
pub(crate) struct Route {
    pub lake: SourceLake,
    pub target: Name,
    pub filter: Option<Query>,
    pub limit: Mutex<Limit>,
}

impl Route {
    fn limit(&self) -> MutexGuard<'_, Limit> {
        self.limit.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn failed(&self, failure: Failure) -> ForwardError {
        let target = format!("{}.{}", self.lake.source, self.target);
        ForwardError::Target { target, cause: failure.to_string() }
    }
}

/// Rows on their way to a target. Only [`Delivery::finish`] tells that they have arrived.
pub struct Delivery {
    courier: Courier,
    filter: Option<Filter>,
    oldest_kept: Timestamp,
    batch: Vec<Row>,
    batch_bytes: usize,
    in_flight: JoinSet<Result<Tally>>,
    tally: Tally,
}

impl Delivery {
    /// Refused rows get a name in quarantine that follows from them and from `occasion`.
    pub(crate) fn new(
        route: Arc<Route>,
        sink: Arc<dyn Sink>,
        filter: Option<Filter>,
        occasion: &str,
        now: Timestamp,
    ) -> Self {
        Self {
            filter,
            oldest_kept: sink.oldest_kept(now),
            courier: Courier { route, sink, occasion: occasion.into() },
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
        if self.batch_bytes >= self.courier.sink.batch_bytes() { self.dispatch().await } else { Ok(()) }
    }

    pub async fn finish(mut self) -> Result<Tally> {
        if !self.batch.is_empty() {
            self.dispatch().await?;
        }
        while !self.in_flight.is_empty() {
            self.collect_one().await?;
        }
        Ok(self.tally)
    }

    async fn dispatch(&mut self) -> Result<()> {
        while self.in_flight.len() >= self.courier.route.limit().allowed() {
            self.collect_one().await?;
        }
        let is_full = std::mem::take(&mut self.batch_bytes) >= self.courier.sink.batch_bytes();
        self.in_flight.spawn(self.courier.clone().deliver(std::mem::take(&mut self.batch), is_full));
        self.courier.route.limit().note_in_flight(self.in_flight.len());
        Ok(())
    }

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
    128 + texts.chain(fields).map(|text| text.len() + 3).sum::<usize>()
}

#[derive(Clone)]
struct Courier {
    route: Arc<Route>,
    sink: Arc<dyn Sink>,
    occasion: Arc<str>,
}

impl Courier {
    /// A batch keeps its place among those in flight while it waits to try again, which holds back new ones.
    async fn deliver(self, batch: Vec<Row>, mut is_full: bool) -> Result<Tally> {
        let (mut tally, mut refused) = (Tally::default(), Vec::new());
        let mut patience = Patience::default();
        // One for all attempts, or a batch that is turned away twice would halve the limit twice.
        let ticket = self.route.limit().ticket();
        let mut parts = vec![batch];
        while let Some(mut rows) = parts.pop() {
            let verdicts = match self.attempt(&rows, ticket, std::mem::take(&mut is_full)).await {
                Ok(verdicts) => verdicts,
                Err(Failure::TooLarge) if rows.len() > 1 => {
                    parts.extend([rows.split_off(rows.len() / 2), rows]);
                    continue;
                }
                Err(failure @ Failure::TooLarge) => vec![Verdict::Refused(failure.to_string())],
                Err(failure) => vec![Verdict::Failed(failure); rows.len()],
            };
            let (count, mut again, mut cause) = (rows.len(), Vec::new(), None);
            for (row, verdict) in rows.into_iter().zip(verdicts) {
                match verdict {
                    Verdict::Taken => tally.sent += 1,
                    Verdict::TooOld => tally.too_old += 1,
                    Verdict::Refused(reason) => refused.push((row, reason)),
                    Verdict::Failed(failure) => {
                        again.push(row);
                        cause = Some(failure);
                    }
                }
            }
            if again.len() < count {
                patience = Patience::default();
            }
            if let Some(failure) = cause {
                patience.wait(failure).await.map_err(|failure| self.route.failed(failure))?;
                parts.push(again);
            }
        }
        tally.refused = refused.len() as u64;
        self.quarantine(refused).await?;
        Ok(tally)
    }

    /// Sends `rows` once, and tells the limit how that went.
    async fn attempt(
        &self,
        rows: &[Row],
        ticket: Ticket,
        is_full: bool,
    ) -> std::result::Result<Vec<Verdict>, Failure> {
        let started = Instant::now();
        let outcome = self.sink.send(rows).await;
        let is_overloaded = |verdict: &Verdict| matches!(verdict, Verdict::Failed(Failure::Overloaded(_)));
        let reply = match &outcome {
            Ok(verdicts) if verdicts.len() != rows.len() => {
                return Err(Failure::Unavailable("its reply does not account for every row".into()));
            }
            Ok(verdicts) if verdicts.iter().any(is_overloaded) => Reply::Overloaded,
            Err(Failure::Overloaded(_)) => Reply::Overloaded,
            Ok(_) if is_full => Reply::Took(started.elapsed()),
            _ => return outcome,
        };
        self.route.limit().observe(ticket, reply);
        outcome
    }

    async fn quarantine(&self, refused: Vec<(Row, String)>) -> Result<()> {
        let Some((_, reason)) = refused.first() else { return Ok(()) };
        let mut lines = Vec::new();
        refused.iter().for_each(|(row, _)| row.write_json(&mut lines));
        let note = Note {
            kind: Kind::Refused,
            reason: reason[..reason.floor_char_boundary(1000)].to_owned(),
            from: format!("{}/{}{:032x}", self.route.target, self.occasion, xxh3_128(&lines)),
            count: refused.len() as u64,
        };
        Ok(quarantine::add(&self.route.lake, &note, gzip(&lines)).await?)
    }
}
