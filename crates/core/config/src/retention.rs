use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::Deserialize;

/// How long a source's rows stay in each tier. With nothing set, they stay in S3 Standard for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retention {
    /// Days in OpenSearch, if a forward to it is set.
    pub hot_days: Option<NonZeroU16>,
    /// Days until files move to Glacier Instant Retrieval.
    pub cold_after_days: Option<NonZeroU16>,
    /// Days until a partition is deleted.
    pub delete_after_days: Option<NonZeroU16>,
}

impl Retention {
    pub(crate) fn check_order(&self) -> Result<(), String> {
        let Some(delete) = self.delete_after_days else { return Ok(()) };
        match (self.hot_days, self.cold_after_days) {
            (_, Some(cold)) if cold >= delete => {
                Err(format!("cold_after_days ({cold}) must be less than delete_after_days ({delete})"))
            }
            (Some(hot), _) if hot > delete => {
                Err(format!("hot_days ({hot}) must not be more than delete_after_days ({delete})"))
            }
            _ => Ok(()),
        }
    }
}
