use std::time::{Duration, Instant};

use culvert_config::Section;
use culvert_connector::{Failure, Outages};

use super::Fault;
use crate::keys;

pub(super) const STORE: &str = "the store";
/// Attempts that time out are slow to use up the retries.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);

/// Exponential back-off with full jitter, as in the AWS SDKs.
#[derive(Clone, Copy)]
pub(super) struct Backoff {
    first_millis: u64,
    most_millis: u64,
    /// How many retries pass without a word.
    quiet_retries: u32,
}

impl Backoff {
    pub fn read(file: &Section<'_>) -> Self {
        Self {
            first_millis: file.integer(&keys::BACKOFF),
            most_millis: file.integer(&keys::MAX_BACKOFF),
            quiet_retries: file.integer(&keys::RETRIES),
        }
    }

    /// Repeats `attempt` for as long as its faults are transient.
    pub async fn retry<T, Attempt: Future<Output = Result<T, Fault>>>(
        self,
        outages: &Outages,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, Failure> {
        let (started, mut retries) = (Instant::now(), 0);
        loop {
            let cause = match attempt().await {
                Err(Fault::Transient(cause)) => cause,
                answer => {
                    outages.clear(STORE);
                    return Ok(answer?);
                }
            };
            if retries >= self.quiet_retries || started.elapsed() > LONGEST_SILENCE {
                outages.report(STORE, cause);
            }
            let most = self.first_millis.saturating_mul(2u64.saturating_pow(retries)).min(self.most_millis);
            tokio::time::sleep(Duration::from_millis(fastrand::u64(..=most))).await;
            retries += 1;
        }
    }
}
