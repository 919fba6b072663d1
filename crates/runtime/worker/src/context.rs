//! What the REST API, the supervisor and the tasks of one worker share.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::cluster_id;
use parking_lot::Mutex;

use crate::metrics::WorkerMetrics;
use crate::rotation::Refusals;
use crate::settings::WorkerSettings;
use crate::state::{ClusterState, MAX_SAMPLE_AGE, StateBackend};

/// A worker, as its threads see it.
pub struct WorkerContext {
    /// The worker's name in statuses: its host and port.
    pub id: String,
    /// What the worker file says.
    pub settings: WorkerSettings,
    /// What should run, and what does. It is changed through [`Self::backend`].
    pub state: Arc<ClusterState>,
    /// What the supervisor has counted.
    pub metrics: Mutex<WorkerMetrics>,
    /// The refused logins that tasks are waiting on.
    pub(crate) refusals: Refusals,
    /// Set once the worker has joined its cluster, if it has one.
    backend: OnceLock<Arc<dyn StateBackend>>,
    kafka_id: OnceLock<String>,
    started: Instant,
}

impl WorkerContext {
    pub(crate) fn new(id: String, settings: WorkerSettings) -> Self {
        Self {
            id,
            settings,
            state: Arc::default(),
            metrics: Mutex::default(),
            refusals: Refusals::default(),
            backend: OnceLock::new(),
            kafka_id: OnceLock::new(),
            started: Instant::now(),
        }
    }

    /// The id of the Kafka cluster, if a broker has told it or tells it now.
    pub fn kafka_id(&self) -> Option<&String> {
        if let Some(id) = self.kafka_id.get() {
            return Some(id);
        }
        let id = cluster_id(&self.settings.clients.own)?;
        Some(self.kafka_id.get_or_init(|| id))
    }

    /// For how long a cluster's worker has been out of touch with the brokers, and so with the other workers.
    pub fn outage(&self) -> Option<Duration> {
        self.settings.cluster.as_ref()?;
        let silence = self.state.status_map.lock().echoed_at.unwrap_or(self.started).elapsed();
        (silence > MAX_SAMPLE_AGE).then_some(silence)
    }

    pub(crate) fn set_backend(&self, backend: Arc<dyn StateBackend>) {
        _ = self.backend.set(backend);
    }

    /// Where the state is kept. It fails until the worker has joined its cluster.
    pub fn backend(&self) -> Result<&dyn StateBackend, Error> {
        self.backend.get().map(Arc::as_ref).ok_or_else(|| Error::retry("the worker is still starting"))
    }
}
