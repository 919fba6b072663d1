//! A running worker, and the way that it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::{io, panic};

use culvert_config::TargetState;
use tokio::runtime::Handle;

use crate::context::WorkerContext;
use crate::plan::Plan;
use crate::state::{ClusterState, ConfigChange, Standalone};
use crate::supervisor::{Ending, Supervisor};

/// The supervisor reads configs, whose schemas and patterns are walked recursively.
const STACK_BYTES: usize = 16 << 20;

/// A worker, standalone or in a cluster.
pub struct Worker {
    supervisor: JoinHandle<Ending>,
    stopper: Stopper,
}

/// Stops a worker from another thread.
#[derive(Clone)]
pub struct Stopper {
    requested: Arc<AtomicBool>,
    state: Arc<ClusterState>,
}

impl Stopper {
    /// Asks every task to store what it has read, and then to end.
    pub fn stop(&self) {
        self.requested.store(true, Ordering::Relaxed);
        self.state.wake();
    }
}

impl Worker {
    /// Takes on the plan's connectors, and starts the work. `id` is the worker's host and port.
    ///
    /// [`culvert_kafka::settle_ticket_cache`] must have been called.
    /// `open_api` is called once the state holds the connectors, and before any task starts. The tasks' requests run
    /// on `runtime`.
    pub fn start(
        Plan { files, mut settings, .. }: Plan,
        id: String,
        runtime: &Handle,
        open_api: impl FnOnce(&Arc<WorkerContext>) -> io::Result<()>,
    ) -> io::Result<Self> {
        settings.outlives_its_connectors |= files.is_empty();
        let worker = Arc::new(WorkerContext::new(id, settings));
        let state = worker.state.clone();
        if worker.settings.cluster.is_none() {
            let offset_path = worker.settings.offset_file.clone().unwrap_or_default();
            worker.set_backend(Arc::new(Standalone::new(state.clone(), offset_path)));
        }
        for (file, connector) in files {
            let name = connector.name.clone();
            if file.target != TargetState::Running {
                tracing::warn!("{name} is not started, since {} pauses or stops it", connector.origin);
            }
            state.apply(ConfigChange::Target { name: name.clone(), target: file.target });
            state.apply(ConfigChange::Config { name: name.clone(), written: Some(file.settings) });
            state.configs().connectors[&name].remember(connector);
        }
        open_api(&worker)?;
        let stopper = Stopper { requested: Arc::default(), state };
        let supervisor = Supervisor::new(worker, runtime.clone(), stopper.requested.clone());
        let thread = thread::Builder::new().name("supervisor".to_owned()).stack_size(STACK_BYTES);
        Ok(Self { supervisor: thread.spawn(|| supervisor.run())?, stopper })
    }

    /// A way to stop this worker.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Blocks until the worker has ended. A thread that waits for an absent broker may outlive it.
    pub fn wait(self) -> Ending {
        self.supervisor.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    }
}
