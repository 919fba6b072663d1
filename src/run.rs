//! `culvert run`: the worker, until a signal stops it.

use std::path::PathBuf;

use clap::Args;
use culvert_config::{Finding, Settings, load_properties};
use culvert_rest::{RestServer, RestSettings};
use culvert_worker::{Ending, Loaded, Plan, Stopper, Worker};
use tokio::runtime::Handle;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::Status;
use crate::fleet::Fleet;
use crate::worker_config::{self, WorkerConfig};

#[derive(Args)]
pub struct Files {
    /// The worker's properties: brokers, converters, the flush interval. CONNECT_* variables can stand in for it
    #[arg(required = worker_config::has_no_variables())]
    worker: Option<PathBuf>,
    /// Files of properties, JSON or Strimzi's YAML, folders of those, or `-` for standard input
    #[arg(value_name = "CONNECTOR")]
    connectors: Vec<PathBuf>,
}

impl Files {
    /// The worker file's settings, and the connectors. Where the variables describe a worker, the first file may be either.
    fn read(&self) -> Result<(Option<Settings>, Fleet), Finding> {
        let mut fleet = Fleet::default();
        let worker = match &self.worker {
            Some(first) if worker_config::is_in_variables() => fleet.add_unless_worker(first),
            Some(first) => Some(load_properties(first)?),
            None => None,
        };
        for path in &self.connectors {
            fleet.add(path);
        }
        Ok((worker, fleet))
    }
}

/// A connector whose file has an error is left out, and the others run.
pub fn run(files: &Files, runtime: &Handle) -> anyhow::Result<Status> {
    let Ok((worker, fleet)) = files.read().inspect_err(Finding::log) else { return Ok(Status::BadConfig) };
    let names_connectors = !files.connectors.is_empty() || (files.worker.is_some() && worker.is_none());
    fleet.all_findings().iter().for_each(Finding::log);
    let Loaded { plan, api, findings } = WorkerConfig::choose(worker).load(fleet.connectors);
    findings.iter().for_each(Finding::log);
    let Some(plan) = plan else { return Ok(Status::BadConfig) };
    if names_connectors && plan.is_cluster() {
        tracing::error!("a cluster takes its connectors through the REST API, so `run` takes none with it");
        return Ok(Status::BadConfig);
    }
    // Without connector files, the worker waits for the REST API to bring some.
    if names_connectors && plan.connectors().next().is_none() {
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
