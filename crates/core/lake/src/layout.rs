//! Where everything lives.

use std::collections::BTreeSet;

use jiff::Timestamp;
use jiff::civil::Date;
use silt_config::{Config, Name};
use silt_store::SharedStore;

use crate::Result;

/// One source's share of a lake.
#[derive(Clone)]
pub struct SourceLake {
    pub store: SharedStore,
    pub source: Name,
}

impl SourceLake {
    pub fn new(store: &SharedStore, source: &Name) -> Self {
        Self { store: store.clone(), source: source.clone() }
    }

    pub fn raw_folder(&self) -> String {
        format!("raw/{}/", self.source)
    }

    /// The key for rows that arrived at `arrival`. `name` must be unique to those rows.
    pub fn raw_key(&self, arrival: Timestamp, name: &str) -> String {
        format!("{}{}/{name}.json.gz", self.raw_folder(), Self::hour_of(arrival))
    }

    /// An arrival hour as it is spelled below `raw/`.
    pub fn hour_of(arrival: Timestamp) -> String {
        arrival.strftime("%Y-%m-%d/%H").to_string()
    }

    pub fn errors_folder(&self) -> String {
        format!("errors/{}/", self.source)
    }

    pub fn quarantine_folder(&self) -> String {
        format!("quarantine/{}/", self.source)
    }

    pub fn original_folder(&self) -> String {
        format!("original/{}/", self.source)
    }

    pub fn table_folder(&self) -> String {
        format!("tables/{}/", self.source)
    }

    pub fn generation_folder(&self, date: Date, generation: u64) -> String {
        format!("{}dt={date}/g{generation}/", self.table_folder())
    }

    /// The inverse of [`Self::generation_folder`], for a path below the table's folder.
    pub fn generation_of(path: &str) -> Option<(Date, u64)> {
        let (date, rest) = path.strip_prefix("dt=")?.split_once("/g")?;
        Some((date.parse().ok()?, rest.split_once('/')?.0.parse().ok()?))
    }

    pub fn state_key(&self, name: &str) -> String {
        format!("state/{}/{name}", self.source)
    }

    /// The key that says how far the replay of an error object has come. With no `id`, their folder.
    pub fn replay_key(&self, id: &str) -> String {
        self.state_key(&format!("replays/{id}"))
    }

    pub fn manifest_key(&self) -> String {
        self.state_key("manifest.json")
    }
}

/// The sources in the config, and those that have left it but still have data.
pub async fn known_sources(store: &SharedStore, config: &Config) -> Result<Vec<Name>> {
    let (with_rows, with_state) = futures::try_join!(store.folders("raw/"), store.folders("state/"))?;
    let stored = with_rows.iter().chain(&with_state).filter_map(|folder| folder.parse().ok());
    let all: BTreeSet<Name> = stored.chain(config.sources.keys().cloned()).collect();
    Ok(all.into_iter().collect())
}
