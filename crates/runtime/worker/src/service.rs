//! What the REST API, the supervisor and the tasks of one worker share.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use culvert_error::Error;
use culvert_kafka::cluster_id;
use culvert_plugin::Outages;
use culvert_task::metrics::{Series, SharedMetrics};
use parking_lot::Mutex;

use crate::settings::WorkerSettings;
use crate::state::{Id, Store, View};

pub(crate) struct Service {
    /// The worker's name in statuses: its host and port.
    pub id: String,
    pub settings: WorkerSettings,
    pub view: Arc<View>,
    pub vitals: Mutex<Vitals>,
    /// Set once the worker has joined its cluster, if it has one.
    store: OnceLock<Arc<dyn Store>>,
    kafka_id: OnceLock<String>,
}

/// What the supervisor tells of itself.
#[derive(Clone, Default)]
pub(crate) struct Vitals {
    /// When it last went through its round.
    pub seen: Option<Instant>,
    /// How many connectors are this worker's.
    pub connectors: usize,
    pub tasks: BTreeMap<Id, (SharedMetrics, Outages)>,
    pub connector_starts: Starts,
    pub task_starts: Starts,
    pub rebalance_millis: Series,
    pub rebalancing_since: Option<Instant>,
    pub rebalanced: Option<Instant>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Starts {
    pub successes: u64,
    pub failures: u64,
}

impl Starts {
    pub fn count(&mut self, has_succeeded: bool) {
        *if has_succeeded { &mut self.successes } else { &mut self.failures } += 1;
    }
}

impl Service {
    pub fn new(id: String, settings: WorkerSettings) -> Self {
        Self {
            id,
            settings,
            view: Arc::default(),
            vitals: Mutex::default(),
            store: OnceLock::new(),
            kafka_id: OnceLock::new(),
        }
    }

    /// The id of the Kafka cluster, if a broker has told it or tells it now.
    pub fn kafka_id(&self) -> Option<&String> {
        let ask = || cluster_id(&self.settings.clients.own).map(|id| self.kafka_id.get_or_init(|| id));
        self.kafka_id.get().or_else(ask)
    }

    pub fn open(&self, store: Arc<dyn Store>) {
        _ = self.store.set(store);
    }

    pub fn store(&self) -> Result<&dyn Store, Error> {
        self.store.get().map(Arc::as_ref).ok_or_else(|| Error::retry("the worker is still starting"))
    }
}
