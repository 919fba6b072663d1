//! Rations the retries of a refused login, since too many of them lock an account.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use culvert_config::ProvidedValues;
use parking_lot::Mutex;

use super::SETTLED;
use crate::Connector;

/// When each retry is due: the timeout, divided by this.
const RETRY_DIVISORS: [u32; 3] = [16, 4, 1];
/// A retry that has not been refused for this long is taken to have worked. A sink joins its group before it logs in.
const TRIAL: Duration = Duration::from_secs(15);

/// A worker's refusals, each for as long as a task holds on to it.
#[derive(Default)]
pub(crate) struct Refusals(Mutex<Vec<Entry>>);

struct Entry {
    connector: String,
    provided: ProvidedValues,
    refusal: Weak<Mutex<Refusal>>,
}

/// The retries that a connector's tasks share, while they are refused with the same values.
pub(super) struct Refusal {
    since: Instant,
    timeout: Duration,
    retries: usize,
    /// When the latest retry began, unless a task has been refused since.
    trial: Option<Instant>,
}

/// What a task that waits does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Turn {
    Wait,
    Retry,
    GiveUp,
}

impl Refusals {
    /// Notes that one of the connector's tasks has just been refused.
    pub(super) fn note(&self, connector: &Connector, timeout: Duration) -> Arc<Mutex<Refusal>> {
        let now = Instant::now();
        let mut entries = self.0.lock();
        entries.retain(|entry| entry.refusal.strong_count() > 0);
        let is_same =
            |entry: &&Entry| entry.connector == connector.name && entry.provided == connector.provided;
        if let Some(refusal) = entries.iter().filter(is_same).find_map(|entry| entry.refusal.upgrade()) {
            refusal.lock().repeat(now);
            return refusal;
        }
        let refusal = Arc::new(Mutex::new(Refusal::new(now, timeout)));
        entries.push(Entry {
            connector: connector.name.clone(),
            provided: connector.provided.clone(),
            refusal: Arc::downgrade(&refusal),
        });
        refusal
    }
}

impl Refusal {
    fn new(now: Instant, timeout: Duration) -> Self {
        // Without a timeout there is no time for the service to change in.
        let retries = if timeout.is_zero() { RETRY_DIVISORS.len() } else { 0 };
        Self { since: now, timeout, retries, trial: None }
    }

    fn repeat(&mut self, now: Instant) {
        if self.trial.take().is_some_and(|began| now - began > SETTLED) {
            *self = Self::new(now, self.timeout);
        }
    }

    /// One task makes each retry, and the others follow once it seems to have worked.
    pub fn take_turn(&mut self, now: Instant) -> Turn {
        match (self.trial, RETRY_DIVISORS.get(self.retries)) {
            (Some(began), _) if now - began > TRIAL => Turn::Retry,
            (Some(_), _) => Turn::Wait,
            (None, None) => Turn::GiveUp,
            (None, Some(&divisor)) if now - self.since < self.timeout / divisor => Turn::Wait,
            (None, Some(_)) => {
                self.retries += 1;
                self.trial = Some(now);
                Turn::Retry
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(160);
    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn many_tasks_share_three_retries_and_then_give_up() {
        let start = Instant::now();
        let mut refusal = Refusal::new(start, TIMEOUT);
        let mut retried_at = Vec::new();
        for seconds in 0..=160 {
            let now = start + seconds * SECOND;
            let turns = [(); 8].map(|()| refusal.take_turn(now));
            assert!(!turns.contains(&Turn::GiveUp));
            for _ in turns.iter().filter(|turn| **turn == Turn::Retry) {
                retried_at.push(seconds);
                refusal.repeat(now);
            }
        }
        assert_eq!(retried_at, [10, 40, 160]);
        assert_eq!(refusal.take_turn(start + TIMEOUT), Turn::GiveUp);
    }

    #[test]
    fn the_others_follow_a_retry_that_works_and_the_next_rotation_has_its_own_time() {
        let start = Instant::now();
        let mut refusal = Refusal::new(start, TIMEOUT);
        let turns = [10, 25, 26, 26].map(|seconds| refusal.take_turn(start + seconds * SECOND));
        assert_eq!(turns, [Turn::Retry, Turn::Wait, Turn::Retry, Turn::Retry]);

        let next_day = start + 86_400 * SECOND;
        refusal.repeat(next_day);
        assert_eq!(
            [9, 10].map(|seconds| refusal.take_turn(next_day + seconds * SECOND)),
            [Turn::Wait, Turn::Retry]
        );
    }

    #[test]
    fn without_a_timeout_nothing_is_retried() {
        let now = Instant::now();
        assert_eq!(Refusal::new(now, Duration::ZERO).take_turn(now), Turn::GiveUp);
    }
}
