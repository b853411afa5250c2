use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{BrokenRule, require};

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
    /// Checks that rows reach each tier before they are deleted.
    pub(crate) fn check_order(&self, key: &str) -> Result<(), BrokenRule> {
        let Some(delete) = self.delete_after_days else { return Ok(()) };
        if let Some(cold) = self.cold_after_days {
            let advice = format!("cold_after_days ({cold}) must be less than delete_after_days ({delete})");
            require(cold < delete, key, advice)?;
        }
        if let Some(hot) = self.hot_days {
            let advice = format!("hot_days ({hot}) must not be more than delete_after_days ({delete})");
            require(hot <= delete, key, advice)?;
        }
        Ok(())
    }
}
