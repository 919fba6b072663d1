//! What a worker counts, for `/metrics` and `/health`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use culvert_plugin::Outages;
use culvert_task::metrics::{Series, SharedMetrics};

use crate::state::{ConnectorTaskId, Status};

/// One worker's metrics, since it was started.
#[derive(Clone, Default)]
pub struct WorkerMetrics {
    /// When the supervisor last went through its round.
    pub last_round: Option<Instant>,
    /// How many connectors are this worker's.
    pub connectors: usize,
    /// The metrics and the outages of each task that runs here.
    pub tasks: BTreeMap<ConnectorTaskId, (SharedMetrics, Outages)>,
    /// The statuses of this worker's connectors and tasks. Unlike the status map's, they need no broker to get here.
    pub statuses: Arc<BTreeMap<ConnectorTaskId, Status>>,
    /// Whether the worker has been told to stop.
    pub is_stopping: bool,
    /// The attempts to start a connector.
    pub connector_starts: StartCounts,
    /// The attempts to start a task.
    pub task_starts: StartCounts,
    /// How long each rebalance took.
    pub rebalance_millis: Series,
    /// When the rebalance that is under way began.
    pub rebalancing_since: Option<Instant>,
    /// When the last rebalance ended.
    pub rebalanced: Option<Instant>,
}

/// Attempts to start, by their outcome.
#[derive(Clone, Copy, Default)]
pub struct StartCounts {
    /// The attempts that worked.
    pub successes: u64,
    /// The attempts that did not.
    pub failures: u64,
}

impl StartCounts {
    pub(crate) fn count(&mut self, has_succeeded: bool) {
        if has_succeeded {
            self.successes += 1;
        } else {
            self.failures += 1;
        }
    }
}
