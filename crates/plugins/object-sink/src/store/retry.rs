use std::time::{Duration, Instant};

use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::Outages;

use super::Fault;
use crate::keys;

pub(super) const STORE: &str = "the store";
/// Attempts that time out are slow to use up the retries.
const MAX_QUIET_TIME: Duration = Duration::from_secs(5);

/// Exponential back-off with full jitter, as in the AWS SDKs.
#[derive(Clone, Copy)]
pub(super) struct Backoff {
    first_millis: u64,
    max_millis: u64,
    /// How many retries pass without a word.
    quiet_retries: u32,
}

/// The attempts at one request.
pub(super) struct Retries<'a> {
    backoff: Backoff,
    outages: &'a Outages,
    started: Instant,
    count: u32,
}

impl Backoff {
    pub fn read(file: &Section<'_>) -> Self {
        Self {
            first_millis: file.get(&keys::BACKOFF),
            max_millis: file.get(&keys::MAX_BACKOFF),
            quiet_retries: file.get(&keys::RETRIES),
        }
    }

    pub fn start(self, outages: &Outages) -> Retries<'_> {
        Retries { backoff: self, outages, started: Instant::now(), count: 0 }
    }

    /// Repeats `attempt` for as long as its faults are transient.
    pub async fn retry<T, Attempt: Future<Output = Result<T, Fault>>>(
        self,
        outages: &Outages,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, Error> {
        let mut retries = self.start(outages);
        loop {
            match attempt().await {
                Ok(answer) => return Ok(answer),
                Err(fault) => retries.after(fault).await?,
            }
        }
    }
}

impl Retries<'_> {
    /// Waits until the next attempt is due, unless `fault` is a lasting one.
    pub async fn after(&mut self, fault: Fault) -> Result<(), Error> {
        let (Fault::Transient(cause) | Fault::Unanswered(cause)) = fault else { return Err(fault.into()) };
        let Backoff { first_millis, max_millis, quiet_retries } = self.backoff;
        if self.count >= quiet_retries || self.started.elapsed() > MAX_QUIET_TIME {
            self.outages.report(STORE, cause);
        }
        let longest = first_millis.saturating_mul(2u64.saturating_pow(self.count)).min(max_millis);
        tokio::time::sleep(Duration::from_millis(fastrand::u64(..=longest))).await;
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
