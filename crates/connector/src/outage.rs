use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const REMINDER: Duration = Duration::from_secs(30);

/// Tracks whether one service is down, and logs that once, not for every retry.
pub struct Outage {
    service: &'static str,
    ongoing: Mutex<Option<Ongoing>>,
}

struct Ongoing {
    since: Instant,
    logged: Instant,
}

impl Outage {
    /// `service` completes "waiting for …".
    pub const fn of(service: &'static str) -> Self {
        Self { service, ongoing: Mutex::new(None) }
    }

    /// Notes a failed attempt.
    pub fn report(&self, cause: impl Display) {
        let now = Instant::now();
        match &mut *self.lock() {
            Some(ongoing) if now < ongoing.logged + REMINDER => {}
            Some(Ongoing { since, logged }) => {
                *logged = now;
                tracing::warn!(
                    "still waiting for {} after {} s: {cause}",
                    self.service,
                    since.elapsed().as_secs()
                );
            }
            none => {
                *none = Some(Ongoing { since: now, logged: now });
                tracing::warn!("waiting for {}: {cause}", self.service);
            }
        }
    }

    /// Notes an attempt that worked.
    pub fn clear(&self) {
        if let Some(Ongoing { since, .. }) = self.lock().take() {
            tracing::info!("{} is back after {:.1} s", self.service, since.elapsed().as_secs_f64());
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Ongoing>> {
        self.ongoing.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
