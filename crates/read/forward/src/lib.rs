//! Sends rows on to OpenSearch, CloudWatch Logs and Kafka.
//!
//! A [`Forwarder`] stands for one target. Rows pushed into its [`Delivery`] are batched, and sent by a
//! sink that speaks the target's protocol. Retries, concurrency and quarantine are the same for all sinks.

mod cloudwatch;
mod delivery;
mod error;
mod filter;
mod forwarder;
mod http;
mod id;
mod kafka;
mod limit;
mod login;
mod opensearch;
mod retry;
mod sink;
mod tls;

pub use delivery::{Delivery, Tally};
pub use error::{ForwardError, Result};
pub use forwarder::{Forwarder, retry_refused};
