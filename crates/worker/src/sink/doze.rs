//! A task with nothing to read stops fetching, and watches its partitions' ends.
//!
//! Fetching costs ten requests a second even if nothing comes. Longer requests would be cheaper, but one for idle
//! partitions holds up the busy ones.

use std::time::Duration;

use super::Task;
use crate::meters::BEAT;

/// How long a task is without a record before it dozes.
const QUIET: Duration = Duration::from_secs(10);
const SHORTEST_NAP: Duration = Duration::from_secs(1);
const LONGEST_NAP: Duration = Duration::from_secs(10);

#[derive(PartialEq)]
pub(super) enum Doze {
    Paused,
    /// At these ends.
    CaughtUp(Vec<Option<i64>>),
}

impl Task {
    /// Says whether the task dozes. It wakes by acquiring its partitions again, from their committed offsets.
    pub(super) fn doze(&mut self, is_resting: bool) -> bool {
        let is_quiet = self.protocol.is_settled() && self.gauge.busy.elapsed() > QUIET;
        let reason = match &self.gauge.caught_up_at {
            _ if is_resting => Some(Doze::Paused),
            Some(ends) if is_quiet => Some(Doze::CaughtUp(ends.clone())),
            _ => None,
        };
        if self.doze.is_none() && reason.is_some() {
            (0..self.consumer.partitions().len()).for_each(|slot| self.consumer.park(slot));
            self.doze = reason;
        } else if self.doze != reason {
            self.abandon();
        }
        self.doze.is_some() || is_resting
    }

    /// How long it is until the partitions' ends are to be asked for, which gives the lag and may end a doze.
    pub(super) fn until_next_look(&self) -> Duration {
        let interval = match self.doze {
            // A bucket's records wait for the flush anyway, and a table's do not.
            Some(Doze::CaughtUp(_)) if self.is_transactional => SHORTEST_NAP,
            Some(Doze::CaughtUp(_)) => (self.flush_interval / 6).clamp(SHORTEST_NAP, LONGEST_NAP),
            _ => BEAT,
        };
        self.gauge.looked.map_or(Duration::ZERO, |time| interval.saturating_sub(time.elapsed()))
    }
}
