//! `culvert run`: the worker, until a signal stops it.

use culvert_config::Finding;
use culvert_rest::{RestServer, RestSettings};
use culvert_worker::{Ending, Loaded, Plan, Stopper, Worker};
use tokio::runtime::Handle;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::{Files, Status};

/// A connector whose file has an error is left out, and the others run.
pub fn run(files: &Files, runtime: &Handle) -> anyhow::Result<Status> {
    let Loaded { plan, api, findings } = files.load();
    findings.iter().for_each(Finding::log);
    let Some(plan) = plan else { return Ok(Status::BadConfig) };
    // Without connector files, the worker waits for the REST API to bring some. A cluster takes none.
    if plan.was_given_connectors() && (plan.is_cluster() || plan.connectors().next().is_none()) {
        return Ok(Status::BadConfig);
    }
    let signals = StopSignals::catch(runtime)?;
    let worker = start_worker(plan, api, runtime)?;
    runtime.spawn(signals.relay(worker.stopper()));
    Ok(worker.wait().into())
}

/// Opens the REST API, if there are settings for one, and starts the work.
pub fn start_worker(plan: Plan, api: Option<RestSettings>, runtime: &Handle) -> std::io::Result<Worker> {
    culvert_kafka::settle_ticket_cache();
    // Several workers may share a worker file, and their connectors come first.
    let api_is_optional = plan.connectors().next().is_some();
    let server = match api {
        Some(settings) => RestServer::bind(settings, api_is_optional)?,
        None => RestServer::default(),
    };
    Worker::start(plan, server.worker_id(), runtime, |worker| server.serve(worker, runtime))
}

impl From<Ending> for Status {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Stopped => Self::Success,
            Ending::Failed => Self::Failed,
        }
    }
}

struct StopSignals {
    terminate: Signal,
    interrupt: Signal,
}

impl StopSignals {
    fn catch(runtime: &Handle) -> std::io::Result<Self> {
        let _runtime = runtime.enter();
        Ok(Self { terminate: signal(SignalKind::terminate())?, interrupt: signal(SignalKind::interrupt())? })
    }

    async fn relay(mut self, worker: Stopper) {
        self.next().await;
        tracing::info!("stopping, once the tasks have finished what they are storing");
        worker.stop();
        self.next().await;
        tracing::warn!("stopping at once; the next start reads again whatever is not committed");
        culvert_kafka::discard_tickets();
        std::process::exit(Status::Failed as i32);
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}
