//! `silt.yaml`: the one file that configures the functions, the command and the stack.

mod adopted;
mod config;
mod error;
mod example;
mod forward;
mod name;
mod program;
mod receive;
mod retention;
mod schema;
mod source;
mod template;

pub use adopted::AdoptedTable;
pub use config::Config;
pub use error::{ConfigError, did_you_mean};
pub use example::{Example, ExpectedRow};
pub use forward::{CloudWatchTarget, Forward, KafkaTarget, OpenSearchTarget, SaslMechanism};
pub use name::Name;
pub use receive::{KafkaAuth, KafkaTopic, Receive};
pub use retention::Retention;
pub use schema::json_schema;
pub use source::{ColumnType, Format, Source, TimestampRule};
pub use template::PathTemplate;
