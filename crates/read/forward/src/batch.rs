//! Sends one batch, with retries, until every row in it is accounted for.

use std::sync::Arc;

use silt_gzip::gzip;
use silt_lake::quarantine::{self, Kind, Note};
use silt_row::Row;
use tokio::time::Instant;
use xxhash_rust::xxh3::xxh3_128;

use crate::limit::{Reply, Ticket};
use crate::retry::Backoff;
use crate::route::Route;
use crate::sink::{Failure, Sink, Verdict};
use crate::{Result, Tally};

/// How much of a target's reason for refusing rows is kept in quarantine.
const MAX_REASON_BYTES: usize = 1000;

/// What the task that sends a batch needs.
#[derive(Clone)]
pub(crate) struct BatchSender {
    pub route: Arc<Route>,
    pub sink: Arc<dyn Sink>,
    /// Goes before the hash that names refused rows in quarantine.
    pub quarantine_prefix: Arc<str>,
}

impl BatchSender {
    /// Sends `batch` until each row is taken, too old or in quarantine. `is_full` says that the batch has the
    /// size that the sink asks for, so that its latency can be compared with that of others.
    ///
    /// A batch keeps its place among those in flight while it waits to try again, which holds back new ones.
    pub(crate) async fn send(self, batch: Vec<Row>, mut is_full: bool) -> Result<Tally> {
        let mut tally = Tally::default();
        let mut refused = Vec::new();
        let mut backoff = Backoff::new();
        // One for all attempts, or a batch that is turned away twice would halve the limit twice.
        let ticket = self.route.limit().ticket();
        // A stack of the parts of the batch that are still to be sent.
        let mut pending = vec![batch];
        while let Some(mut rows) = pending.pop() {
            let outcome = self.attempt(&rows, ticket, is_full).await;
            // Only the first attempt is timed, as later ones may hold a part of the batch.
            is_full = false;
            let verdicts = match outcome {
                Ok(verdicts) => verdicts,
                Err(Failure::TooLarge) if rows.len() > 1 => {
                    let second_half = rows.split_off(rows.len() / 2);
                    pending.push(second_half);
                    pending.push(rows);
                    continue;
                }
                Err(failure @ Failure::TooLarge) => vec![Verdict::Refused(failure.to_string())],
                Err(failure) => vec![Verdict::Failed(failure); rows.len()],
            };

            let attempted = rows.len();
            let mut failed = Vec::new();
            let mut last_failure = None;
            for (row, verdict) in rows.into_iter().zip(verdicts) {
                match verdict {
                    Verdict::Taken => tally.sent += 1,
                    Verdict::TooOld => tally.too_old += 1,
                    Verdict::Refused(reason) => refused.push((row, reason)),
                    Verdict::Failed(failure) => {
                        failed.push(row);
                        last_failure = Some(failure);
                    }
                }
            }
            let made_progress = failed.len() < attempted;
            if made_progress {
                backoff = Backoff::new();
            }
            if let Some(failure) = last_failure {
                let Some(delay) = backoff.next_delay(&failure) else {
                    return Err(self.route.failed(failure));
                };
                tokio::time::sleep(delay).await;
                pending.push(failed);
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

    /// Stores `refused` as one item, under the first row's reason. The same rows always get the same name.
    async fn quarantine(&self, refused: Vec<(Row, String)>) -> Result<()> {
        let Some((_, reason)) = refused.first() else { return Ok(()) };
        let mut lines = Vec::new();
        for (row, _) in &refused {
            row.write_json(&mut lines);
        }
        let note = Note {
            kind: Kind::Refused,
            reason: reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].to_owned(),
            from: format!("{}/{}{:032x}", self.route.target, self.quarantine_prefix, xxh3_128(&lines)),
            count: refused.len() as u64,
        };
        Ok(quarantine::add(&self.route.lake, &note, gzip(&lines)).await?)
    }
}
