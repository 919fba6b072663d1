//! A running worker, and the way that it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::{io, panic};

use tokio::runtime::Handle;

use crate::Plan;
use crate::rest::Listeners;
use crate::service::Service;
use crate::state::{Change, Standalone, View};
use crate::supervisor::Supervisor;

/// It reads configs, whose schemas and patterns are walked recursively.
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
    view: Arc<View>,
}

/// How a worker ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It was stopped, and its running tasks stored all that they had read.
    Stopped,
    /// Every task failed, one could not finish its cut, or the cluster was unusable.
    Failed,
}

impl Stopper {
    /// Asks every task to store what it has read, and then to end.
    pub fn stop(&self) {
        self.requested.store(true, Ordering::Relaxed);
        self.view.wake();
    }
}

impl Worker {
    /// Opens the REST API, and starts the work. Requests run on `runtime`, both those that come and those that go.
    pub fn start(Plan { files, mut settings }: Plan, runtime: &Handle) -> io::Result<Self> {
        culvert_kafka::settle_ticket_cache();
        let listeners = match Listeners::bind(settings.rest.as_ref()) {
            // Several workers may share a worker file, and their connectors come first.
            Err(error) if !files.is_empty() => {
                match settings.outlives_its_connectors {
                    true => tracing::warn!("going on without the REST API: {error}"),
                    false => tracing::info!("going on without the REST API: {error}"),
                }
                Listeners::default()
            }
            bound => bound?,
        };
        settings.outlives_its_connectors |= files.is_empty();
        let service = Arc::new(Service::new(listeners.worker_id(settings.rest.as_ref()), settings));
        let view = service.view.clone();
        if service.settings.cluster.is_none() {
            let offset_path = service.settings.offset_file.clone().unwrap_or_default();
            service.open(Arc::new(Standalone::new(view.clone(), offset_path)));
        }
        for (file, connector) in files {
            let name = connector.name.clone();
            view.apply(Change::Target { name: name.clone(), target: file.target });
            view.apply(Change::Config { name: name.clone(), written: Some(file.settings) });
            view.catalog().connectors[&name].remember(connector);
        }
        listeners.serve(&service, runtime)?;
        let stopper = Stopper { requested: Arc::default(), view };
        let supervisor = Supervisor::new(service, runtime.clone(), stopper.requested.clone());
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
