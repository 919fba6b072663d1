use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use culvert_connector::Resources;

/// The longest that any one wait lasts, and so how soon a stop or a rebalance is noticed.
pub(crate) const TICK: Duration = Duration::from_millis(100);

pub(crate) const BROKER: &str = "the broker";

/// What a task gets from its worker.
pub(crate) struct Assignment {
    pub number: usize,
    pub consumer_memory_bytes: usize,
    pub resources: Resources,
    pub flush_interval: Duration,
    pub stop: Arc<AtomicBool>,
}
