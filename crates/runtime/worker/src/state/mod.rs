//! What a worker knows: the [`ConfigMap`] of what should run, and the [`StatusMap`] of what does.
//!
//! Both change only through a [`StateBackend`], which feeds the [`ClusterState`]: at once if the worker is standalone, and
//! otherwise when the record comes back from Kafka.

mod config_map;
mod error_log;
mod samples;
mod standalone;
mod status_map;

use std::sync::Arc;
use std::time::Duration;

use culvert_error::Error;
use culvert_task::source::{Offset, Offsets};
use parking_lot::{Condvar, Mutex};

pub use self::config_map::{ConfigChange, ConfigMap, ConnectorDefinition, RestartScope};
pub use self::error_log::{ErrorLog, LoggedError};
pub(crate) use self::samples::MAX_SAMPLE_AGE;
pub use self::samples::{HISTORY, Samples};
pub(crate) use self::standalone::Standalone;
pub(crate) use self::status_map::WAITING;
pub use self::status_map::{ConnectorTaskId, Report, RunState, Status, StatusMap};
use crate::loggers;

/// Why a request is not carried out.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    /// The request is wrong.
    #[error("{0}")]
    Invalid(String),
    /// What it names does not exist.
    #[error("{0}")]
    Unknown(String),
    /// What it would create exists already.
    #[error("{0}")]
    Conflict(String),
    /// The request is right, but the work has failed.
    #[error(transparent)]
    Failed(#[from] Error),
}

/// Says what to change in the configs. It may be asked again, about later ones.
pub type Decide<'a> = &'a mut dyn FnMut(&ConfigMap) -> Result<Vec<ConfigChange>, RequestError>;

/// Where a worker's state is kept. An [`Error::Outage`] says that the call is worth repeating.
pub trait StateBackend: Send + Sync {
    /// Makes changes as one, and only if the configs are still those that they were decided on.
    fn update_configs(&self, timeout: Duration, decide: Decide<'_>) -> Result<(), RequestError>;

    /// Waits until the [`ConfigMap`] has every change that was made before the call.
    fn catch_up(&self) -> Result<(), Error>;

    /// Passes a report on. It does not wait, and may lose the report.
    fn report(&self, report: Report);

    /// All of a connector's offsets that were written before the call.
    fn read_offsets(&self, connector: &str) -> Result<Offsets, Error>;

    /// Returns once the offsets are durable.
    fn write_offsets(&self, connector: &str, offsets: &[Offset]) -> Result<(), Error>;
}

/// This worker's copy of the state. A standalone worker is a cluster of one.
#[derive(Default)]
pub struct ClusterState {
    /// What the workers have reported.
    pub status_map: Mutex<StatusMap>,
    configs: Mutex<Arc<ConfigMap>>,
    restarts: Mutex<Vec<(String, RestartScope)>>,
    has_news: Mutex<bool>,
    news: Condvar,
}

impl ClusterState {
    /// A snapshot of what should run.
    pub fn configs(&self) -> Arc<ConfigMap> {
        self.configs.lock().clone()
    }

    pub(crate) fn apply(&self, change: ConfigChange) {
        Arc::make_mut(&mut self.configs.lock()).apply(&change);
        match change {
            ConfigChange::Restart { name, scope } => self.restarts.lock().push((name, scope)),
            ConfigChange::Logger { name, level } => drop(loggers::set(&name, level)),
            ConfigChange::Config { .. } | ConfigChange::Target { .. } | ConfigChange::Fenced { .. } => {}
        }
        self.wake();
    }

    /// Has this worker read a connector's config anew.
    pub(crate) fn forget_reading(&self, name: &str) {
        Arc::make_mut(&mut self.configs.lock()).forget_reading(name);
    }

    /// The restarts that were asked for since the last call.
    pub(crate) fn take_restarts(&self) -> Vec<(String, RestartScope)> {
        std::mem::take(&mut self.restarts.lock())
    }

    /// Ends the supervisor's [`Self::wait`].
    pub(crate) fn wake(&self) {
        *self.has_news.lock() = true;
        self.news.notify_one();
    }

    pub(crate) fn wait(&self, timeout: Duration) {
        let mut has_news = self.has_news.lock();
        self.news.wait_while_for(&mut has_news, |has_news| !*has_news, timeout);
        *has_news = false;
    }
}
