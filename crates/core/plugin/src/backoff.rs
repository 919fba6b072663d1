//! Exponential back-off.

use std::time::{Duration, Instant};

const DEFAULT_FIRST_DELAY: Duration = Duration::from_millis(300);

/// The delays between the attempts at something. Each is twice the last, up to a limit.
///
/// A caller that sleeps takes [`Self::next_delay`]. One that has other work meanwhile calls [`Self::fail`], and asks
/// how much is [left](Self::left).
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    first_delay: Duration,
    max_delay: Duration,
    jitter: Jitter,
    /// The last delay, before its jitter. `None` until an attempt has failed.
    last_delay: Option<Duration>,
    /// When the present wait began, and how long it lasts.
    wait: Option<(Instant, Duration)>,
}

/// How a delay is varied at random, so that clients that have failed together do not try again together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jitter {
    /// The delay is exact.
    None,
    /// Anything from zero to the delay, as in the AWS SDKs.
    Full,
    /// The delay, and up to half as much again. It may pass the limit by that much.
    UpToHalfMore,
}

impl Backoff {
    /// Exact delays from 300 ms up to `max_delay`.
    pub const fn new(max_delay: Duration) -> Self {
        Self {
            first_delay: DEFAULT_FIRST_DELAY,
            max_delay,
            jitter: Jitter::None,
            last_delay: None,
            wait: None,
        }
    }

    /// Sets the first delay. The limit applies to it too.
    pub const fn starting_at(self, first_delay: Duration) -> Self {
        Self { first_delay, ..self }
    }

    /// Sets the jitter.
    pub const fn with_jitter(self, jitter: Jitter) -> Self {
        Self { jitter, ..self }
    }

    /// Notes a failed attempt, and returns how long to wait before the next.
    pub fn next_delay(&mut self) -> Duration {
        let doubled = self.last_delay.map_or(self.first_delay, |last| last.saturating_mul(2));
        let delay = doubled.min(self.max_delay);
        self.last_delay = Some(delay);
        match self.jitter {
            Jitter::None => delay,
            Jitter::Full => delay.mul_f64(fastrand::f64()),
            Jitter::UpToHalfMore => delay.saturating_add(delay.mul_f64(fastrand::f64() / 2.0)),
        }
    }

    /// Notes a failed attempt, and starts the wait for the next.
    pub fn fail(&mut self) {
        self.wait = Some((Instant::now(), self.next_delay()));
    }

    /// How much is left of the wait that [`Self::fail`] has started. `None` if the next attempt is due.
    pub fn left(&self) -> Option<Duration> {
        self.wait.and_then(|(since, length)| length.checked_sub(since.elapsed()))
    }

    /// Forgets the failed attempts, and says whether there were any.
    pub fn reset(&mut self) -> bool {
        self.wait = None;
        self.last_delay.take().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn delays_double_up_to_the_limit_and_start_again_after_a_reset() {
        let mut backoff = Backoff::new(SECOND);
        assert!(!backoff.reset());
        assert_eq!([(); 4].map(|()| backoff.next_delay().as_millis()), [300, 600, 1000, 1000]);
        assert!(backoff.reset());
        assert_eq!(backoff.next_delay().as_millis(), 300);
        assert_eq!(Backoff::new(SECOND).starting_at(5 * SECOND).next_delay(), SECOND);
    }

    #[test]
    fn jitter_stays_in_its_range_and_does_not_add_up() {
        for (jitter, range) in
            [(Jitter::Full, Duration::ZERO..=SECOND), (Jitter::UpToHalfMore, SECOND..=SECOND * 3 / 2)]
        {
            let mut backoff = Backoff::new(SECOND).starting_at(SECOND).with_jitter(jitter);
            for _ in 0..100 {
                assert!(range.contains(&backoff.next_delay()));
            }
        }
    }
}
