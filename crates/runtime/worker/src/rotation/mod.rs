//! Carries a task over the rotation of a secret.
//!
//! A task whose login is refused ends as a failed one does, so its next run goes on from the stored offsets. In between,
//! it watches the providers' files, which may change after the service does. It also retries the refused values a few
//! times, since the service may change after the files do.

mod refusal;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use culvert_config::{Finding, ProvidedValues};
use culvert_error::{Error, Service};
use culvert_task::{SinkRunner, TaskContext};
use parking_lot::Mutex;

pub(crate) use self::refusal::Refusals;
use self::refusal::{Refusal, Turn};
use crate::Connector;
use crate::context::WorkerContext;

const LOGIN: Service = "the login";
const WATCH_INTERVAL: Duration = Duration::from_millis(500);
/// A run that has committed, or has lasted this long, has logged in, so a refusal after it starts a new rotation.
const SETTLED: Duration = Duration::from_secs(60);
/// Each new value gets a timeout of its own. Without a limit, a file that keeps changing would keep a task from failing.
const MAX_NEW_VALUES: usize = 5;

/// One task's connector, which is read again when its login is refused.
pub(crate) struct Rotation<'a> {
    worker: &'a WorkerContext,
    context: &'a TaskContext,
    connector: Connector,
    /// When the present run began.
    started: Instant,
    /// How many commits the task had made by then.
    commits: u64,
    /// How many new values have been tried since a run last settled.
    new_values: usize,
    /// Set while the connector has values that were refused before. It keeps their count of retries alive.
    refusal: Option<Arc<Mutex<Refusal>>>,
}

impl<'a> Rotation<'a> {
    pub fn new(worker: &'a WorkerContext, connector: Connector, context: &'a TaskContext) -> Self {
        Self { worker, context, connector, started: Instant::now(), commits: 0, new_values: 0, refusal: None }
    }

    /// The connector for the next run.
    pub fn connector(&self) -> &Connector {
        &self.connector
    }

    /// Whether a refusal is worth a [wait](Self::wait).
    pub fn may_help(&self) -> bool {
        !self.connector.provided.is_empty() && !self.context.controls.is_stopped()
    }

    /// Waits until another run is worth its login, or breaks once the task is stopped. It fails with `error` when the
    /// time is up. `sink` is what is left of the refused run.
    pub fn wait(&mut self, error: Error, sink: Option<SinkRunner>) -> Result<ControlFlow<()>, Error> {
        let commits = self.context.metrics.lock().commit_millis.count;
        if commits > std::mem::replace(&mut self.commits, commits) || self.started.elapsed() > SETTLED {
            self.new_values = 0;
        }
        if self.new_values == MAX_NEW_VALUES {
            return Err(error
                .map_message(|cause| format!("{cause}; {MAX_NEW_VALUES} new values were refused in a row")));
        }
        let refusal = self.worker.refusals.note(&self.connector, self.worker.settings.login_timeout);
        self.refusal = Some(refusal.clone());
        self.show_waiting(&error);
        // The sink leaves its group, so that tasks which are still logged in take its partitions.
        drop(sink);
        let outcome = self.watch(&refusal, error);
        self.context.resources.outages.forget(LOGIN);
        self.context.metrics.lock().is_resting = false;
        self.started = Instant::now();
        outcome
    }

    fn show_waiting(&self, error: &Error) {
        let outages = &self.context.resources.outages;
        outages.forget_all();
        outages.report(LOGIN, error);
        let mut metrics = self.context.metrics.lock();
        metrics.discard_cut();
        metrics.partitions = 0;
        metrics.footprint = Default::default();
        metrics.lag = None;
    }

    fn watch(&mut self, refusal: &Mutex<Refusal>, error: Error) -> Result<ControlFlow<()>, Error> {
        let controls = &self.context.controls;
        let mut seen = self.connector.provided.clone();
        let mut finding = "the providers' files have no newer value".to_owned();
        while !controls.is_stopped() {
            let is_paused = controls.is_paused();
            self.context.metrics.lock().is_resting = is_paused;
            if is_paused {
                std::thread::park_timeout(WATCH_INTERVAL);
                continue;
            }
            let provided = self.read_files();
            if provided != seen && provided.supersede(&self.connector.provided) {
                match self.read_again() {
                    Ok(connector) => {
                        tracing::info!("a placeholder has a new value; logging in again");
                        self.connector = connector;
                        self.new_values += 1;
                        self.refusal = None;
                        return Ok(ControlFlow::Continue(()));
                    }
                    Err(cause) => {
                        finding = format!("the providers' new values cannot be used: {cause}");
                        tracing::warn!("{finding}");
                    }
                }
            }
            seen = provided;
            let turn = refusal.lock().take_turn(Instant::now());
            match turn {
                Turn::Wait => std::thread::park_timeout(WATCH_INTERVAL),
                Turn::Retry => {
                    tracing::info!("logging in again with the same values");
                    return Ok(ControlFlow::Continue(()));
                }
                Turn::GiveUp => {
                    let seconds = self.worker.settings.login_timeout.as_secs();
                    return Err(error.map_message(|cause| format!("{cause}; after {seconds} s, {finding}")));
                }
            }
        }
        Ok(ControlFlow::Break(()))
    }

    fn read_files(&self) -> ProvidedValues {
        let settings = &self.worker.settings;
        let workers = settings.providers.read_files(&settings.written);
        workers.followed_by(&settings.providers.read_files(&self.connector.written))
    }

    /// The worker's config is read again too, since it has the defaults of the clients and the converters.
    fn read_again(&self) -> Result<Connector, String> {
        let old = &self.connector;
        let (new, findings) = Connector::read(&old.written, &self.worker.settings.read_again()?);
        let new = new.ok_or_else(|| Finding::errors(&findings))?;
        // The other tasks go on with the old config, and must agree with this one on how the work is divided.
        if (&new.name, new.tasks, new.task_class()) != (&old.name, old.tasks, old.task_class()) {
            return Err("they change the connector's name, class or number of tasks, which takes a restart"
                .to_owned());
        }
        Ok(new)
    }
}
