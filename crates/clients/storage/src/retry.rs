//! Repeating a request for as long as its errors are transient.

use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_plugin::{Backoff, Jitter, Outages};

use crate::store::{STORE, StoreError};

/// Unlike a connector, a job gives up on a store that stays away.
pub(crate) const JOB_TIMEOUT: Duration = Duration::from_secs(300);
/// Attempts that time out are slow to use up the retries.
const MAX_QUIET_TIME: Duration = Duration::from_secs(5);

/// Exponential back-off with full jitter, as in the AWS SDKs.
#[derive(Clone, Copy)]
pub struct RetryPolicy {
    /// The longest pause before the first retry. It doubles with each retry.
    pub first_millis: u64,
    /// The longest pause before any retry.
    pub max_millis: u64,
    /// How many retries pass before an outage is reported.
    pub quiet_retries: u32,
}

/// The attempts at one request.
pub(crate) struct Retries<'a> {
    backoff: Backoff,
    quiet_retries: u32,
    outages: &'a Outages,
    started: Instant,
    count: u32,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self { first_millis: 100, max_millis: 20_000, quiet_retries: 3 }
    }
}

impl RetryPolicy {
    pub(crate) fn start(self, outages: &Outages) -> Retries<'_> {
        let backoff = Backoff::new(Duration::from_millis(self.max_millis))
            .starting_at(Duration::from_millis(self.first_millis))
            .with_jitter(Jitter::Full);
        Retries { backoff, quiet_retries: self.quiet_retries, outages, started: Instant::now(), count: 0 }
    }

    /// Repeats `attempt` for as long as its errors are transient.
    pub(crate) async fn retry<T, Attempt: Future<Output = Result<T, StoreError>>>(
        self,
        outages: &Outages,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, Error> {
        let mut retries = self.start(outages);
        loop {
            match attempt().await {
                Ok(answer) => return Ok(answer),
                Err(error) => retries.after(error).await?,
            }
        }
    }
}

impl Retries<'_> {
    /// Waits until the next attempt is due, unless `error` is a lasting one.
    pub async fn after(&mut self, error: StoreError) -> Result<(), Error> {
        let (StoreError::Transient(cause) | StoreError::Unanswered(cause)) = error else {
            return Err(error.into());
        };
        if self.count >= self.quiet_retries || self.started.elapsed() > MAX_QUIET_TIME {
            self.outages.report(STORE, cause);
        }
        tokio::time::sleep(self.backoff.next_delay()).await;
        self.count = self.count.saturating_add(1);
        Ok(())
    }
}

/// However a request has ended, nobody waits for it any more.
impl Drop for Retries<'_> {
    fn drop(&mut self) {
        self.outages.clear(STORE);
    }
}
