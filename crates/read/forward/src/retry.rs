//! How long to wait between attempts, and when to leave the waiting to the queue.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder, Retryable};

use crate::sink::Failure;

/// Jitter makes each delay up to twice as long, so the longest is 10 seconds.
const DELAYS: ExponentialBuilder = ExponentialBuilder::new()
    .with_jitter()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_secs(5))
    .without_max_times();

/// Repeats `attempt` until it succeeds or [`Backoff`] gives up.
pub(crate) async fn with_retries<T, F>(attempt: impl FnMut() -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    let mut backoff = Backoff::new();
    attempt.retry(DELAYS).adjust(|failure, _| backoff.next_delay(failure)).await
}

/// The delays between attempts in a row that achieved nothing.
pub(crate) struct Backoff {
    delays: ExponentialBackoff,
    retries: u32,
}

impl Backoff {
    pub(crate) fn new() -> Self {
        Self { delays: DELAYS.build(), retries: 0 }
    }

    /// How long to wait after `failure`, or `None` to give up. The latest failure decides how many retries are allowed.
    pub(crate) fn next_delay(&mut self, failure: &Failure) -> Option<Duration> {
        let max_retries = match failure {
            // About a minute in all.
            Failure::Overloaded(_) => 13,
            // About five seconds.
            Failure::Unavailable(_) => 6,
            Failure::Misconfigured(_) | Failure::TooLarge => 0,
        };
        if self.retries >= max_retries {
            return None;
        }
        self.retries += 1;
        self.delays.next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn delays_after(failure: &Failure) -> Vec<Duration> {
        let mut backoff = Backoff::new();
        std::iter::from_fn(|| backoff.next_delay(failure)).collect()
    }

    #[test]
    fn delays_double_up_to_ten_seconds_for_as_long_as_the_failure_deserves() {
        assert_eq!(delays_after(&Failure::Misconfigured(String::new())).len(), 0);
        assert_eq!(delays_after(&Failure::Unavailable(String::new())).len(), 6);
        let delays = delays_after(&Failure::Overloaded(String::new()));
        assert_eq!(delays.len(), 13);
        for (retry, delay) in delays.iter().enumerate() {
            let longest = (100 << retry).min(10_000);
            assert!((longest / 2 - 1..=longest).contains(&delay.as_millis()), "{delays:?}");
        }
    }
}
