//! What a shipper asks of a log's ledger, and tells it.

use silt_envelope::Sender;
use silt_logfile::{Fingerprint, Found};
use silt_store::off_thread;

use super::judge::Growth;
use super::ledger::{Ledger, Saved};
use super::prefix::Prefix;
use super::shipment::Shipment;
use super::walk::Walk;
use super::{Arrival, Ingester, Input};
use crate::Result;

impl Ingester {
    /// Notes that a shipper follows `file` as `sender`, and has stored the text of `sent`. Returns the length
    /// of the file's beginning that the shipper can pass over because it is stored.
    /// `told_length` is how much it had sent when it last made a note, in this lake or another.
    pub async fn note_shipment(
        &self,
        file: &Found,
        sender: &Sender,
        sent: &Fingerprint,
        told_length: u64,
    ) -> Result<u64> {
        let input = Input::found(file);
        // The registry knows files by their real paths.
        let path = file.path.canonicalize().map_err(|error| input.unreadable(error))?;
        let pieces = self.open(&input).await?;
        let growth = if sent.length > 0 { Growth::Followed } else { Growth::Unchecked };
        let log =
            self.registry.identify(Found { path, ..file.clone() }, pieces.first_line.clone(), growth).await?;
        let mut ledger = Ledger::load(&self.lake, &log.ledger).await?;
        loop {
            let shipment = self.next_shipment(ledger.shipment(), file, sender, sent, told_length).await?;
            if ledger.set_shipment(shipment).await? == Saved::Written {
                break;
            }
        }
        let follows_other_log = ledger.shipment().is_some_and(|shipment| shipment.follows_other_log);
        if follows_other_log || ledger.total_length() <= sent.length {
            return Ok(0);
        }

        let _permit = self.large_files.acquire().await;
        let walk = pass_stored_pieces(Walk::new(pieces, log, Arrival::default(), None), &ledger).await;
        // The shipper goes on from the beginning of a line that was ingested in part, and so stores it whole.
        if let Some((origin, seq)) = walk.cut_row().filter(|_| walk.whole_length() >= sent.length) {
            self.lake.withdraw(&origin, seq).await?;
        }
        Ok(walk.whole_length())
    }

    /// The note that is to replace `earlier`.
    async fn next_shipment(
        &self,
        earlier: Option<&Shipment>,
        file: &Found,
        sender: &Sender,
        sent: &Fingerprint,
        told_length: u64,
    ) -> Result<Shipment> {
        let (noted, follows_other_log) = match earlier {
            Some(earlier) if earlier.origin == sender.origin => (earlier.sent, earlier.follows_other_log),
            other => (Prefix::default(), other.is_some()),
        };
        // A shipper makes a note before it first reads a log. If this lake lacks that note or a later one, the
        // state file has been used with another lake or with Firehose.
        let has_gap = match earlier.filter(|earlier| earlier.origin == sender.origin) {
            Some(earlier) => earlier.has_gap || earlier.sent.length < told_length,
            None => sent.length > 0,
        };
        let to_read = file.clone();
        let sent = sent.clone();
        let extended =
            if has_gap { Ok(noted) } else { off_thread(move || noted.extended_to(&sent, &to_read)).await };
        // A program may remove a field such as a container's label, which must then not be kept here either.
        let may_be_kept =
            !self.transformer.has_program() || sender.fields.iter().all(|(name, _)| name == "log_file");
        Ok(Shipment {
            origin: sender.origin.clone(),
            sender: may_be_kept.then(|| sender.clone()),
            sent: extended.map_err(|error| Input::found(file).unreadable(error))?,
            follows_other_log,
            has_gap,
        })
    }
}

/// Moves `walk` past the pieces at the file's beginning that `ledger` has as stored.
async fn pass_stored_pieces(mut walk: Walk, ledger: &Ledger<'_>) -> Walk {
    loop {
        let known = ledger.pieces_after(&walk.after);
        let (passed, moved) = off_thread(move || (walk.pass_stored(&known), walk)).await;
        walk = moved;
        if passed.is_none() {
            return walk;
        }
    }
}
