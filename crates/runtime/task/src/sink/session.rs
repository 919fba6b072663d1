//! What every step of the loop works on: the consumer, the progress, and the way to report and to retry.

use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::{Error, Service};
use culvert_kafka::{Checkpoint, GroupConsumer, Reply};
use culvert_plugin::Outages;
use jiff::Timestamp;

use super::progress::Progress;
use crate::TICK;
use crate::errors::ErrorHandler;
use crate::metrics::SharedMetrics;

pub(super) const COORDINATOR: &str = "the group's coordinator";
/// A commit that takes this long is shown as an outage.
const COMMIT_OVERDUE: Duration = Duration::from_secs(5);

/// Both clocks, as they were read before a step.
#[derive(Clone, Copy)]
pub(super) struct Now {
    pub instant: Instant,
    pub wall_clock: Timestamp,
}

/// When the next step is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    AtOnce,
    /// After this long, or as soon as something arrives.
    Within(Duration),
    /// The task has been stopped, and has stored all that it has read.
    Never,
}

/// What must be done over, once the open cut is finished or has to be given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Restart {
    /// Acquire the partitions again.
    Acquire,
    /// Join the group again, as a new client.
    Reconnect,
}

/// How far a commit has come.
pub(super) enum CommitStatus {
    Pending,
    /// It may have landed all the same. So it is repeated unchanged, or else the cut is discarded.
    Failed,
    /// The partitions were this task's at the time of sending.
    Done {
        sent: Instant,
    },
}

pub(super) struct Session<C> {
    /// The commit under way, and when it was sent. It comes first, so that it is dropped before the consumer.
    commit: Option<(Reply<()>, Instant)>,
    pub consumer: C,
    pub progress: Progress,
    pub errors: ErrorHandler,
    pub outages: Outages,
    pub metrics: SharedMetrics,
    pub restart: Option<Restart>,
    /// No request is repeated before this.
    retry_at: Option<Instant>,
}

impl<C: GroupConsumer> Session<C> {
    pub fn new(consumer: C, errors: ErrorHandler, outages: Outages, metrics: SharedMetrics) -> Self {
        let progress = Progress::default();
        Self { commit: None, consumer, progress, errors, outages, metrics, restart: None, retry_at: None }
    }

    pub fn ask_for(&mut self, restart: Restart) {
        self.restart = self.restart.max(Some(restart));
    }

    /// While this holds, the cut must be neither discarded nor handed over, since a later commit could overtake.
    pub fn is_committing(&self) -> bool {
        self.commit.is_some()
    }

    /// Sends the commit that `checkpoints` gives, unless one is under way, and tells how far that has come.
    pub fn commit(
        &mut self,
        now: Now,
        checkpoints: impl FnOnce(&Progress) -> Vec<(usize, Checkpoint)>,
    ) -> Result<CommitStatus, Error> {
        let (mut reply, sent) = match self.commit.take() {
            Some(under_way) => under_way,
            None => {
                let checkpoints = checkpoints(&self.progress);
                if checkpoints.is_empty() {
                    self.outages.forget(COORDINATOR);
                    return Ok(CommitStatus::Done { sent: now.instant });
                }
                (self.consumer.commit(&checkpoints), now.instant)
            }
        };
        let Poll::Ready(outcome) = reply.poll() else {
            if now.instant > sent + COMMIT_OVERDUE {
                self.outages.report(COORDINATOR, "it has not answered a commit");
            }
            self.commit = Some((reply, sent));
            return Ok(CommitStatus::Pending);
        };
        if self.retry_if_transient(COORDINATOR, outcome, now)?.is_some() {
            return Ok(CommitStatus::Done { sent });
        }
        self.metrics.lock().failed_commits += 1;
        if self.consumer.must_rebalance() {
            return Err(Error::retry("the group has moved on"));
        }
        Ok(CommitStatus::Failed)
    }

    /// `None` if the request is worth repeating, which is shown as an outage of `service`.
    pub fn retry_if_transient<T>(
        &mut self,
        service: Service,
        outcome: Result<T, Error>,
        now: Now,
    ) -> Result<Option<T>, Error> {
        match outcome {
            Ok(value) => {
                self.outages.clear(service);
                Ok(Some(value))
            }
            Err(Error::Outage(cause)) => {
                self.outages.report(service, cause);
                self.retry_at = Some(now.instant + TICK);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// Whether a request has failed too recently to be repeated.
    pub fn is_backing_off(&self, now: Now) -> bool {
        self.retry_at.is_some_and(|time| now.instant < time)
    }
}
