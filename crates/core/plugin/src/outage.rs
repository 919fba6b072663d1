//! The services that a task is waiting for.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use culvert_error::Service;

const REMINDER: Duration = Duration::from_secs(30);

/// The services that one task is waiting for. Each outage is logged once, not for every retry.
#[derive(Clone, Default)]
pub struct Outages(Arc<Mutex<BTreeMap<Service, Outage>>>);

/// A service that is away.
#[derive(Clone)]
pub struct Outage {
    /// What is away.
    pub service: Service,
    /// Why an attempt failed. It is renewed with each reminder in the log, so that a status is neither stale nor restless.
    pub cause: String,
    /// When the first attempt failed.
    pub since: Instant,
    logged: Instant,
}

impl Outages {
    /// Notes a failed attempt. `service` completes "waiting for …".
    pub fn report(&self, service: Service, cause: impl Display) {
        let now = Instant::now();
        let mut outages = self.lock();
        match outages.get_mut(service) {
            Some(outage) if now < outage.logged + REMINDER => {}
            Some(outage) => {
                outage.logged = now;
                outage.cause = cause.to_string();
                let seconds = outage.since.elapsed().as_secs();
                tracing::warn!("still waiting for {service} after {seconds} s: {cause}");
            }
            None => {
                outages
                    .insert(service, Outage { service, cause: cause.to_string(), since: now, logged: now });
                tracing::warn!("waiting for {service}: {cause}");
            }
        }
    }

    /// Notes an attempt that worked.
    pub fn clear(&self, service: Service) {
        if let Some(Outage { since, .. }) = self.lock().remove(service) {
            tracing::info!("{service} is back after {:.1} s", since.elapsed().as_secs_f64());
        }
    }

    /// Notes that the task no longer needs `service`, whether or not it is back.
    pub fn forget(&self, service: Service) {
        self.lock().remove(service);
    }

    /// Notes that the task waits for nothing any more, since its run has ended.
    pub fn forget_all(&self) {
        self.lock().clear();
    }

    /// The outages in progress.
    pub fn all(&self) -> Vec<Outage> {
        self.lock().values().cloned().collect()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Service, Outage>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_renewed_with_each_reminder() {
        let outages = Outages::default();
        outages.report("the store", "first");
        outages.report("the store", "second");
        assert_eq!(outages.all()[0].cause, "first");

        outages.lock().get_mut("the store").unwrap().logged -= REMINDER;
        outages.report("the store", "third");
        assert_eq!(outages.all()[0].cause, "third");
    }
}
