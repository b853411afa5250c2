//! How long to wait between attempts, and when to leave the waiting to the queue.

use std::time::Duration;

use crate::sink::Failure;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Counts attempts in a row that achieved nothing.
#[derive(Default)]
pub(crate) struct Patience {
    failures: u32,
}

impl Patience {
    /// Waits for the next attempt, or gives `failure` back if there should be none.
    pub(crate) async fn wait(&mut self, failure: Failure) -> Result<(), Failure> {
        let pauses = match failure {
            // About a minute in all.
            Failure::Overloaded(_) => 13,
            // About five seconds.
            Failure::Unavailable(_) => 6,
            Failure::Misconfigured(_) | Failure::TooLarge => 0,
        };
        if self.failures >= pauses {
            return Err(failure);
        }
        let pause = LONGEST_PAUSE.min(FIRST_PAUSE * (1 << self.failures));
        self.failures += 1;
        tokio::time::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        Ok(())
    }
}
