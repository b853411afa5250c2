use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use silt_store::{Call, Observed, Observer, SharedStore};

use crate::Stats;

/// Adds up a search's requests, and whatever else it is told.
#[derive(Default)]
pub(crate) struct Meter(Mutex<Stats>);

impl Meter {
    pub(crate) fn around(store: &SharedStore) -> (SharedStore, Arc<Self>) {
        let meter = Arc::new(Self::default());
        (Observed::wrap(store.clone(), meter.clone()), meter)
    }

    pub(crate) fn add(&self, more: Stats) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) += more;
    }

    pub(crate) fn total(&self) -> Stats {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Observer for Meter {
    async fn after(&self, call: Call<'_>, size: usize) -> silt_store::Result<()> {
        self.add(match call {
            Call::Get(_) => Stats { gets: 1, bytes_read: size as u64, ..Stats::default() },
            _ => Stats { lists: 1, ..Stats::default() },
        });
        Ok(())
    }
}
