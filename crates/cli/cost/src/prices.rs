use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::value::{Error, MapDeserializer};
use silt_config::did_you_mean;

use crate::GB;

pub const PRICE_TABLE: &str = include_str!("../prices.yaml");

/// The fields are those of `prices.yaml`, which explains them.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub firehose_per_gb: f64,
    pub firehose_step_bytes: f64,
    pub lambda_per_gb_second: f64,
    pub lambda_per_million_requests: f64,
    pub s3_per_gb_month: f64,
    pub s3_put_per_thousand: f64,
    pub s3_get_per_thousand: f64,
    pub cold_per_gb_month: f64,
    pub cold_minimum_days: f64,
    pub cold_retrieval_per_gb: f64,
    pub athena_per_tb: f64,
    pub athena_minimum_bytes: f64,
    pub shipped_share: f64,
    pub raw_share: f64,
    pub sealed_share: f64,
    pub transformer_gb_seconds: f64,
    pub transformer_invocations: f64,
    pub compactor_gb_seconds: f64,
    pub s3_puts: f64,
    pub s3_gets: f64,
    pub raw_days: f64,
    pub stack_per_month: f64,
    pub source_per_month: f64,
    pub cloudwatch_ingest_per_gb: f64,
    pub cloudwatch_per_gb_month: f64,
    pub cloudwatch_stored_share: f64,
    pub cloudwatch_query_per_gb: f64,
    pub opensearch_node_per_hour: f64,
    pub opensearch_node_gb: f64,
    pub opensearch_disk_per_gb_month: f64,
    pub opensearch_disk_share: f64,
    pub opensearch_hot_days: f64,
    pub opensearch_warm_node_per_hour: f64,
    pub opensearch_warm_node_gb: f64,
    pub opensearch_warm_per_gb_month: f64,
    pub opensearch_warm_share: f64,
    pub opensearch_masters_per_hour: f64,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidPrices(String);

fn read(yaml: &[u8]) -> Result<BTreeMap<String, f64>, InvalidPrices> {
    serde_saphyr::from_reader(yaml).map_err(|error| {
        InvalidPrices(error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter))
    })
}

impl Prices {
    pub fn list() -> Self {
        Self::changed_by(b"").expect("the built-in table is valid")
    }

    /// The built-in table, with the lines of `yaml` in place of its own.
    pub fn changed_by(yaml: &[u8]) -> Result<Self, InvalidPrices> {
        let mut table = read(PRICE_TABLE.as_bytes())?;
        for (key, value) in read(yaml)? {
            let is_divisor =
                key.ends_with("_node_gb") || key == "firehose_step_bytes" || key == "sealed_share";
            if !table.contains_key(&key) {
                let hint = did_you_mean(&key, &table.keys().collect::<Vec<_>>());
                return Err(InvalidPrices(format!("unknown key `{key}`{hint}")));
            } else if !value.is_finite() || value < 0.0 || (value == 0.0 && is_divisor) {
                return Err(InvalidPrices(format!("`{key}` cannot be {value}")));
            }
            table.insert(key, value);
        }
        Self::deserialize(MapDeserializer::new(table.into_iter()))
            .map_err(|error: Error| InvalidPrices(error.to_string()))
    }

    pub fn s3_requests(&self, gets: f64, puts_and_lists: f64) -> f64 {
        (gets * self.s3_get_per_thousand + puts_and_lists * self.s3_put_per_thousand) / 1000.0
    }

    pub fn lambda(&self, invocations: f64, gigabyte_seconds: f64) -> f64 {
        invocations * self.lambda_per_million_requests / 1e6 + gigabyte_seconds * self.lambda_per_gb_second
    }

    pub fn cold_retrieval(&self, bytes: u64) -> f64 {
        bytes as f64 / GB * self.cold_retrieval_per_gb
    }

    /// A statement that scans nothing is free.
    pub fn athena_query(&self, bytes: u64) -> f64 {
        let billed = if bytes == 0 { 0.0 } else { self.athena_minimum_bytes.max(bytes as f64) };
        billed / GB / 1024.0 * self.athena_per_tb
    }
}
