//! Tells a partition that has records and delivers none from one that waits its turn. No I/O and no clock.

use std::time::Duration;

/// With the time between two looks, a stall shows within 15 s.
const FIRST_TIMEOUT: Duration = Duration::from_secs(6);
/// A partition may wait its turn behind others' backlogs, but not for this many timeouts.
const TIMEOUTS_IN_LINE: u32 = 50;

/// A partition that the task is reading.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub position: i64,
    /// The first offset that cannot be read yet.
    pub stable_end: i64,
}

/// What a look has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    Normal,
    /// A partition has not moved, and should soon be looked at again.
    Suspect,
    /// The partition at this index has not moved for the whole timeout.
    Stalled(usize),
}

pub(super) struct StallDetector {
    /// Parallel to the assignment, as of the last look.
    watches: Vec<Option<Watch>>,
    /// It doubles with each stall, since a long run of aborted records or a huge batch on a slow link looks the same,
    /// and would never be got past.
    timeout: Duration,
}

#[derive(Clone, Copy)]
struct Watch {
    reading: Reading,
    /// For how long the task has asked for records without this partition moving.
    unmoved: Duration,
    /// The part of that in which no other partition was working off a backlog.
    unexplained: Duration,
}

impl StallDetector {
    pub fn new() -> Self {
        Self { watches: Vec::new(), timeout: FIRST_TIMEOUT }
    }

    /// Forgets the partitions, which are about to be acquired again.
    pub fn restart(&mut self) {
        self.watches.clear();
    }

    /// Notes that a stall is over.
    pub fn recovered(&mut self) {
        self.timeout = FIRST_TIMEOUT;
    }

    /// Compares with the last look, since which the task has been ready for records for `asking`.
    pub fn look(&mut self, readings: &[Option<Reading>], asking: Duration) -> Flow {
        self.watches.resize(readings.len(), None);
        let is_catching_up = |(watch, reading): (&Option<Watch>, &Option<Reading>)| {
            watch.zip(*reading).is_some_and(|(Watch { reading: before, .. }, now)| {
                before.position < now.position && now.position < before.stable_end
            })
        };
        let is_fetcher_busy = self.watches.iter().zip(readings).any(is_catching_up);
        let mut flow = Flow::Normal;
        for (index, (watch, reading)) in self.watches.iter_mut().zip(readings).enumerate() {
            let earlier = watch.take();
            let Some(reading) = *reading else { continue };
            let watch = watch.insert(Watch { reading, unmoved: Duration::ZERO, unexplained: Duration::ZERO });
            if reading.position >= reading.stable_end {
                continue;
            }
            match earlier {
                Some(earlier) if earlier.reading.position != reading.position => continue,
                Some(earlier) if earlier.reading.position < earlier.reading.stable_end => {
                    watch.unmoved = earlier.unmoved + asking;
                    watch.unexplained =
                        earlier.unexplained + if is_fetcher_busy { Duration::ZERO } else { asking };
                }
                _ => {}
            }
            if watch.unexplained >= self.timeout
                || watch.unmoved >= self.timeout.saturating_mul(TIMEOUTS_IN_LINE)
            {
                flow = Flow::Stalled(index);
            } else if flow == Flow::Normal && !is_fetcher_busy && !asking.is_zero() {
                flow = Flow::Suspect;
            }
        }
        if matches!(flow, Flow::Stalled(_)) {
            self.timeout = self.timeout.saturating_mul(2);
            self.watches.clear();
        }
        flow
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    /// The second in which a stall is found, if the partitions are at `positions(second)`, and end at 1,000,000.
    fn stalls_at(
        detector: &mut StallDetector,
        asking: Duration,
        positions: impl Fn(i64) -> [i64; 2],
    ) -> Option<i64> {
        (0..1000).find(|&second| {
            let readings =
                positions(second).map(|position| Some(Reading { position, stable_end: 1_000_000 }));
            matches!(detector.look(&readings, asking), Flow::Stalled(_))
        })
    }

    #[test]
    fn each_stall_in_a_row_gets_twice_as_long() {
        let mut detector = StallDetector::new();
        let seconds = [(); 3].map(|()| stalls_at(&mut detector, SECOND, |_| [5, 1_000_000]));
        assert_eq!(seconds, [Some(6), Some(12), Some(24)]);
    }

    #[test]
    fn a_partition_waits_behind_anothers_backlog_but_not_for_ever() {
        assert_eq!(stalls_at(&mut StallDetector::new(), SECOND, |second| [5, second]), Some(300));
    }

    #[test]
    fn a_task_that_asks_for_no_records_has_no_stall() {
        assert_eq!(stalls_at(&mut StallDetector::new(), Duration::ZERO, |_| [5, 5]), None);
    }
}
