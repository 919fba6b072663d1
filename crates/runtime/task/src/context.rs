//! What a task gets from its worker.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use culvert_error::Error;
use culvert_plugin::Resources;

use crate::metrics::SharedMetrics;

/// The longest that a busy task waits in one call, and so how soon it notices a stop or a rebalance.
pub const TICK: Duration = Duration::from_millis(100);

/// One task's place in its worker.
pub struct TaskContext {
    /// Which of its connector's tasks it is, from 0.
    pub number: usize,
    /// What a sink's consumer may take.
    pub consumer_memory_bytes: usize,
    /// What its connector may take.
    pub resources: Resources,
    /// The worker's `offset.flush.interval.ms`.
    pub flush_interval: Duration,
    /// What the worker tells it.
    pub controls: Controls,
    /// What it tells the worker.
    pub metrics: SharedMetrics,
}

/// What the supervisor tells a task. It unparks the task's thread after each change.
#[derive(Clone, Default)]
pub struct Controls {
    /// Store what has been read, and end.
    pub stop: Arc<AtomicBool>,
    /// Store what has been read, and read no more until this is cleared.
    pub pause: Arc<AtomicBool>,
    /// End at once. That loses no more than a kill does.
    pub abandon: Arc<AtomicBool>,
}

impl Controls {
    /// Whether `stop` is set.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Whether `pause` is set.
    pub fn is_paused(&self) -> bool {
        self.pause.load(Ordering::Relaxed)
    }

    /// Fails once `abandon` is set.
    pub fn check_abandoned(&self) -> Result<(), Error> {
        if self.abandon.load(Ordering::Relaxed) {
            return Err(Error::retry("the worker has given up waiting"));
        }
        Ok(())
    }
}
