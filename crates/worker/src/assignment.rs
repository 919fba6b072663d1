use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use culvert_connector::{Failure, Resources};
use culvert_kafka as kafka;

use crate::meters::Meters;

/// The longest that any one wait lasts, and so how soon a stop or a rebalance is noticed.
pub(crate) const TICK: Duration = Duration::from_millis(100);

pub(crate) const BROKER: &str = "the broker";

/// What a task gets from its worker.
pub(crate) struct Assignment {
    pub number: usize,
    pub consumer_memory_bytes: usize,
    pub resources: Resources,
    pub flush_interval: Duration,
    pub controls: Controls,
    pub meters: Meters,
}

/// What the supervisor tells a task's thread.
#[derive(Clone, Default)]
pub(crate) struct Controls {
    /// Store what has been read, and end.
    pub stop: Arc<AtomicBool>,
    /// Store what has been read, and read no more until this is cleared.
    pub pause: Arc<AtomicBool>,
    /// End at once. That loses no more than a kill does.
    pub abandon: Arc<AtomicBool>,
}

impl Controls {
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub fn is_paused(&self) -> bool {
        self.pause.load(Ordering::Relaxed)
    }

    pub fn check_abandoned(&self) -> Result<(), Failure> {
        match self.abandon.load(Ordering::Relaxed) {
            true => Err(Failure::Outage("the worker has given up waiting".to_owned())),
            false => Ok(()),
        }
    }
}

pub(crate) fn from_kafka(error: kafka::Error) -> Failure {
    match error {
        kafka::Error::Transient(cause) => Failure::Outage(cause),
        kafka::Error::Fatal(cause) => Failure::Config(cause),
    }
}
