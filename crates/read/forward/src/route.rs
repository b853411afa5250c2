//! What all deliveries to one target share.

use std::sync::{Mutex, MutexGuard, PoisonError};

use silt_config::Name;
use silt_lake::SourceLake;
use silt_query::Filter;

use crate::ForwardError;
use crate::limit::Limit;
use crate::sink::Failure;

/// The way from a source to a target. It outlasts a delivery, so the concurrency limit is learnt only once.
pub(crate) struct Route {
    pub lake: SourceLake,
    pub target: Name,
    pub filter: Option<Filter>,
    pub limit: Mutex<Limit>,
}

impl Route {
    pub(crate) fn limit(&self) -> MutexGuard<'_, Limit> {
        self.limit.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn failed(&self, failure: Failure) -> ForwardError {
        let target = format!("{}.{}", self.lake.source, self.target);
        ForwardError::Target { target, cause: failure }
    }
}
