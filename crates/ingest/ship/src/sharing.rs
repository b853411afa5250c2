//! Keeps a shipper that writes straight to a lake in step with `silt ingest`, which may be given the same files.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use silt_ingest::IngestError;
use silt_ingest::files::Ingester;
use silt_logfile::Content;

use crate::progress::Progress;
use crate::reading::whole_lines_length;
use crate::{Round, Settings, State};

/// An exchange costs a few requests, so a busy log has one only this often.
const EXCHANGE_EVERY: SignedDuration = SignedDuration::from_mins(5);
const LOGS_AT_ONCE: usize = 32;
const READ_BYTES: usize = 1 << 20;

/// Tells the lake how far each log has been sent, and passes over what `silt ingest` has stored of it.
/// Its methods are for when the outbox is empty, since only then has all that was read been sent.
pub struct Sharing {
    settings: Arc<Settings>,
    ingester: Ingester,
    /// When each log last had an exchange in this process, by its origin.
    exchanged_at: HashMap<String, Timestamp>,
}

impl Sharing {
    /// Shares the logs with whoever ingests into the lake of `ingester`.
    pub fn new(settings: Arc<Settings>, ingester: Ingester) -> Self {
        Self { settings, ingester, exchanged_at: HashMap::new() }
    }

    /// Has an exchange for each log that is due for one. Call it between [`Follower::locate`] and
    /// [`Follower::read`]. A log for which the lake cannot be reached waits for the next round.
    ///
    /// [`Follower::locate`]: crate::Follower::locate
    /// [`Follower::read`]: crate::Follower::read
    pub async fn exchange(&mut self, state: &mut State, round: &mut Round, now: Timestamp) {
        self.exchanged_at.retain(|_, at| now.duration_since(*at).abs() < EXCHANGE_EVERY);
        let is_due = |log: &&mut Progress| {
            let has_news = !log.is_drained || log.shared_length != log.read.length;
            log.lost_at.is_none() && has_news && !self.exchanged_at.contains_key(&log.origin)
        };
        let mut due: Vec<&mut Progress> = state.files.iter_mut().filter(is_due).collect();
        let mut outage = None;
        for logs in due.chunks_mut(LOGS_AT_ONCE) {
            if outage.is_none() {
                outage = self.exchange_all(logs, round).await.err();
            }
            let origins = logs.iter().map(|log| log.origin.clone());
            match outage {
                None => self.exchanged_at.extend(origins.map(|origin| (origin, now))),
                Some(_) => round.held_back.extend(origins),
            }
        }
        round.problems.extend(outage.map(|error| error.to_string()));
    }

    /// Tells the lake of all that it does not yet know to be sent. Call it before the shipper exits.
    pub async fn finish(&self, state: &mut State) -> Result<(), IngestError> {
        let is_untold = |log: &&mut Progress| log.lost_at.is_none() && log.shared_length != log.read.length;
        let mut untold: Vec<&mut Progress> = state.files.iter_mut().filter(is_untold).collect();
        for logs in untold.chunks_mut(LOGS_AT_ONCE) {
            self.exchange_all(logs, &mut Round::default()).await?;
        }
        Ok(())
    }

    /// Fails only if trying again may help. After any other failure, a log is sent as if nobody else had it.
    async fn exchange_all(&self, logs: &mut [&mut Progress], round: &mut Round) -> Result<(), IngestError> {
        let note = async |log: &Progress| {
            let sender = self.settings.sender(&log.origin, &log.fields);
            self.ingester.note_shipment(&log.known.holder, &sender, &log.read, log.shared_length).await
        };
        let answers = join_all(logs.iter().map(|log| note(log))).await;
        for (log, answer) in logs.iter_mut().zip(answers) {
            let stored_length = match answer {
                Ok(length) => length,
                Err(error) if error.is_outage() => return Err(error),
                Err(_) => 0,
            };
            round.is_changed |= log.shared_length != log.read.length || stored_length > log.read.length;
            log.shared_length = log.read.length;
            if stored_length > log.read.length
                && let Err(error) = pass_over(log, stored_length)
            {
                round.note(&log.known.holder.path, &error);
            }
        }
        Ok(())
    }
}

/// Moves `log` on to the offset `end`, as if the text before that had been sent.
fn pass_over(log: &mut Progress, end: u64) -> io::Result<()> {
    let mut content = Content::open(&log.known.holder)?;
    let mut passed = log.clone();
    let mut text = Vec::new();
    while passed.read.length < end {
        let offset = passed.read.length + text.len() as u64;
        let held = text.len();
        content.read_at(offset, (end - offset).min(READ_BYTES as u64) as usize, &mut text)?;
        if text.len() == held {
            return Ok(());
        }
        // Lines are counted as they are passed, so a step must not end inside one.
        let is_last_step = passed.read.length + text.len() as u64 == end;
        if let Some(length) = if is_last_step { Some(text.len()) } else { whole_lines_length(&text) } {
            passed.advance(&text[..length]);
            text.drain(..length);
        }
    }
    // Checked after reading, or a file that was truncated and refilled meanwhile could pass for the old one.
    if log.fingerprint().is_in(&mut content) {
        *log = passed;
    }
    Ok(())
}
