//! Rows that stand for half a line. `silt ingest` withdraws one when it finds the whole line, and the
//! next merge or seal of its day drops it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use silt_row::Row;

use crate::{Result, SourceLake};

const NAME: &str = "withdrawn.json";

/// The events of one source whose rows are to be dropped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Withdrawn {
    /// The `seq` of each withdrawn event, by its origin.
    events: BTreeMap<String, BTreeSet<i64>>,
}

impl Withdrawn {
    /// Whether `row` was made from a withdrawn event.
    #[inline]
    pub fn contains(&self, row: &Row) -> bool {
        if self.events.is_empty() {
            return false;
        }
        let (Some(origin), Some(seq)) = (row.origin, row.seq) else { return false };
        // The rows that a program made of one event have a number after the origin.
        let origin = row.text(origin).split('#').next().unwrap_or_default();
        self.events.get(origin).is_some_and(|seqs| seqs.contains(&seq))
    }
}

impl SourceLake {
    /// Reads the source's withdrawn events.
    pub async fn withdrawn(&self) -> Result<Withdrawn> {
        Ok(self.read_for_update(&self.state_key(NAME)).await?.0)
    }

    /// Adds one event to those that are withdrawn. Adding it again changes nothing.
    pub async fn withdraw(&self, origin: &str, seq: i64) -> Result<()> {
        let key = self.state_key(NAME);
        loop {
            let (mut withdrawn, mode) = self.read_for_update::<Withdrawn>(&key).await?;
            withdrawn.events.entry(origin.to_owned()).or_default().insert(seq);
            match self.write(&key, &withdrawn, mode).await {
                Err(error) if error.is_conflict() => {}
                written => return written.map(drop),
            }
        }
    }
}
