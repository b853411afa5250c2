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
    /// The whole lake, which all sources share.
    pub store: SharedStore,
    /// The source's name, which is the second part of each of its keys.
    pub source: Name,
}

impl SourceLake {
    /// The share of `source` in `store`. This makes no request.
    pub fn new(store: &SharedStore, source: &Name) -> Self {
        Self { store: store.clone(), source: source.clone() }
    }

    /// Where rows land, as gzipped lines of JSON in a folder for each hour of arrival.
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

    /// Where Firehose puts the records that it could not have transformed, until they are replayed.
    pub fn errors_folder(&self) -> String {
        format!("errors/{}/", self.source)
    }

    /// Where what could not become rows is kept: see [`crate::quarantine`].
    pub fn quarantine_folder(&self) -> String {
        format!("quarantine/{}/", self.source)
    }

    /// Where Firehose keeps untransformed copies of records, if the source asks for them.
    pub fn original_folder(&self) -> String {
        format!("original/{}/", self.source)
    }

    /// Where the Parquet files of all days are.
    pub fn table_folder(&self) -> String {
        format!("tables/{}/", self.source)
    }

    /// The folder of one generation of a day. Rebuilding a day writes a new generation beside the live one.
    pub fn generation_folder(&self, date: Date, generation: u64) -> String {
        format!("{}dt={date}/g{generation}/", self.table_folder())
    }

    /// The inverse of [`Self::generation_folder`], for a path below the table's folder.
    pub fn generation_of(path: &str) -> Option<(Date, u64)> {
        let (date, rest) = path.strip_prefix("dt=")?.split_once("/g")?;
        Some((date.parse().ok()?, rest.split_once('/')?.0.parse().ok()?))
    }

    /// The key of the source's state object called `name`.
    pub fn state_key(&self, name: &str) -> String {
        format!("state/{}/{name}", self.source)
    }

    /// Where `silt ingest` keeps hashes of the rows that it has stored.
    pub fn row_hashes_folder(&self) -> String {
        self.state_key("hashes/")
    }

    /// The key that says how far the replay of an error object has come. With no `id`, their folder.
    pub fn replay_key(&self, id: &str) -> String {
        self.state_key(&format!("replays/{id}"))
    }

    /// The key of the source's [`Manifest`](crate::Manifest).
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
