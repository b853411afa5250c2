use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use silt_store::PutMode;

use crate::{Result, SourceLake};

/// The only way that Silt's logic learns the time.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// The real time. Tests and simulations pass a clock of their own instead.
#[expect(clippy::disallowed_methods, reason = "this is where real time comes in")]
pub fn system_clock() -> Clock {
    Arc::new(Timestamp::now)
}

/// `count` days of 24 hours, as all days are in UTC.
pub const fn days(count: u16) -> SignedDuration {
    SignedDuration::from_hours(24 * count as i64)
}

/// Whether a stored time lies so far ahead that the clock which wrote it was wrong.
pub fn is_from_a_wrong_clock(time: Timestamp, now: Timestamp) -> bool {
    time.duration_since(now) > days(1)
}

/// Whether `wait` has passed since a stored time. A wrong clock must not put work off for a year,
/// so its times count as long past. Never use this to decide on a deletion.
pub fn has_waited(since: Timestamp, wait: SignedDuration, now: Timestamp) -> bool {
    now.duration_since(since) >= wait || is_from_a_wrong_clock(since, now)
}

impl SourceLake {
    /// The time by the store's own clock, at some moment during this call. It takes a write and a listing.
    ///
    /// A directory has no clock apart from this machine's, so it gives `None` and is left alone.
    pub async fn store_time(&self) -> Result<Option<Timestamp>> {
        let key = self.state_key("clock.json");
        if std::path::Path::new(&self.store.url(&key)).is_absolute() {
            return Ok(None);
        }
        self.write(&key, &(), PutMode::Overwrite).await?;
        let written = self.store.list(&key).await?.into_iter().find(|entry| entry.key == key);
        let written =
            written.ok_or_else(|| self.damaged(&key, "it was deleted as soon as it was written"))?;
        Ok(Some(written.modified))
    }
}
