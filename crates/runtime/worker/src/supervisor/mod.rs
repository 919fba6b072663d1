//! Keeps the tasks that run here equal to those that should. Each round compares the whole of both, so that no
//! order of events matters.

mod group_lag;
mod joining;
mod reports;
mod sampling;
mod source_state;
mod task_thread;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use culvert_config::TargetState;
use culvert_error::Error;
use culvert_plugin::{Halt, Share};
use culvert_task::metrics::SharedMetrics;
use culvert_task::{Controls, TaskContext};
use tokio::runtime::Handle;

use self::reports::Reporter;
use self::sampling::Sampler;
use self::task_thread::TaskThread;
use crate::cluster::GroupMember;
use crate::context::WorkerContext;
use crate::settings::consumer_memory_bytes;
use crate::state::{ConfigMap, ConnectorDefinition, ConnectorTaskId};

/// A change of config, or a task's end, starts a round at once.
const ROUND_INTERVAL: Duration = Duration::from_millis(500);

/// How a worker ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It was stopped, and its running tasks stored all that they had read.
    Stopped,
    /// Every task failed, one could not finish its cut, or the cluster was unusable.
    Failed,
}

pub(crate) struct Supervisor {
    worker: Arc<WorkerContext>,
    runtime: Handle,
    stop: Arc<AtomicBool>,
    /// `None` for a standalone worker, which holds everything.
    member: Option<GroupMember>,
    share: Share,
    runs: BTreeMap<ConnectorTaskId, TaskThread>,
    /// The threads of tasks that have ended, and may still be leaving their groups.
    leaving: Vec<JoinHandle<()>>,
    /// This worker's connectors, as they were last read.
    connectors: BTreeMap<String, Arc<ConnectorDefinition>>,
    reporter: Reporter,
    sampler: Sampler,
}

impl Supervisor {
    pub fn new(worker: Arc<WorkerContext>, runtime: Handle, stop: Arc<AtomicBool>) -> Self {
        Self {
            share: worker.settings.share(),
            worker,
            runtime,
            stop,
            member: None,
            runs: BTreeMap::new(),
            leaving: Vec::new(),
            connectors: BTreeMap::new(),
            reporter: Reporter::default(),
            sampler: Sampler::default(),
        }
    }

    pub fn run(mut self) -> Ending {
        let Err(halt) = self.serve();
        if let Halt::Failed(error) = &halt {
            tracing::error!("{error}");
        }
        let is_drained = self.drain();
        self.leaving.extend(self.member.take().map(|member| std::thread::spawn(|| drop(member))));
        let deadline = Instant::now() + self.worker.settings.shutdown_timeout;
        while is_drained && Instant::now() < deadline && !self.leaving.iter().all(JoinHandle::is_finished) {
            std::thread::sleep(ROUND_INTERVAL / 50);
        }
        if is_drained && halt == Halt::Stopped { Ending::Stopped } else { Ending::Failed }
    }

    fn serve(&mut self) -> Result<std::convert::Infallible, Halt> {
        let worker = self.worker.clone();
        if let Some(cluster) = &worker.settings.cluster {
            worker.metrics.lock().rebalancing_since = Some(Instant::now());
            self.member = Some(joining::join(&worker, cluster, &self.stop)?);
        }
        while !self.is_stopping() {
            let has_moved = self.member.as_mut().map_or(Ok(false), GroupMember::poll_group)?;
            // Restarts and refreshes come first, so that the snapshot has the configs that they cause to be read anew.
            self.restart();
            self.refresh(&worker.state.configs());
            let configs = worker.state.configs();
            self.stop_unwanted(&configs);
            self.report_topics(&configs, worker.backend()?);
            self.reap();
            self.start_missing(&configs);
            self.report_samples(&configs, worker.backend()?);
            self.report(&configs, worker.backend()?);
            let is_rebalancing =
                self.member.as_mut().map_or(Ok(false), |member| member.release(self.runs.keys()))?;
            self.update_metrics(has_moved, is_rebalancing);
            self.check_all_failed(&configs)?;
            worker.state.wait(ROUND_INTERVAL);
        }
        Err(Halt::Stopped)
    }

    /// Says whether every task that was running has stored what it had read.
    fn drain(&mut self) -> bool {
        let worker = self.worker.clone();
        worker.metrics.lock().is_stopping = true;
        let mut is_clean = true;
        // Tasks that failed earlier do not count, but should still get to leave their groups.
        let failed = self.runs.extract_if(.., |_, run| run.failure().is_some());
        self.leaving.extend(failed.filter_map(|(_, run)| run.thread));
        self.runs.values_mut().for_each(TaskThread::stop);
        loop {
            is_clean &= self.reap();
            if self.runs.is_empty() {
                return is_clean;
            }
            // The worker stays in its group, so that its tasks do not start elsewhere too soon.
            if let Some(member) = &mut self.member {
                _ = member.poll_group();
            }
            if let Ok(backend) = worker.backend() {
                self.report_samples(&worker.state.configs(), backend);
                self.report_stopping(backend);
            }
            worker.metrics.lock().last_round = Some(Instant::now());
            worker.state.wait(ROUND_INTERVAL);
        }
    }

    fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    fn holds(&self, id: &ConnectorTaskId) -> bool {
        self.member.as_ref().is_none_or(|member| member.holds(id))
    }

    /// The connectors and tasks that are this worker's.
    fn assignment(&self, configs: &ConfigMap) -> Vec<ConnectorTaskId> {
        let ids = configs.connectors.keys().flat_map(|name| {
            let tasks = (0..configs.tasks(name, &self.worker.settings)).map(Some);
            tasks.chain([None]).map(|task| ConnectorTaskId::new(name, task))
        });
        ids.filter(|id| self.holds(id)).collect()
    }

    fn restart(&mut self) {
        for (name, scope) in self.worker.state.take_restarts() {
            for (id, run) in self.runs.iter_mut().filter(|(id, _)| id.connector == name) {
                if scope.covers(id.task, run.failure().is_some()) {
                    run.is_restarting = true;
                    run.stop();
                }
            }
        }
    }

    /// A connector that arrives here, or is resumed, gets the secrets of today and not those of its creation.
    fn refresh(&self, configs: &ConfigMap) {
        for ConnectorTaskId { connector, .. } in
            self.assignment(configs).iter().filter(|id| id.task.is_some())
        {
            let is_due =
                configs.target(connector) == TargetState::Running && self.runs_of(connector).next().is_none();
            if is_due && configs.connectors[connector].is_stale() {
                self.worker.state.forget_reading(connector);
            }
        }
    }

    fn runs_of(&self, connector: &str) -> impl Iterator<Item = &TaskThread> {
        self.runs.range(ConnectorTaskId::tasks_from(connector, 0)).map(|(_, run)| run)
    }

    fn stop_unwanted(&mut self, configs: &ConfigMap) {
        let wanted = BTreeSet::from_iter(self.assignment(configs));
        for (id, run) in &mut self.runs {
            if wanted.contains(id) && configs.connectors[&id.connector].revision == run.revision {
                run.pause(configs.target(&id.connector) == TargetState::Paused);
            } else {
                run.stop();
            }
        }
    }

    /// Forgets the runs that are over, and says whether they all ended well.
    fn reap(&mut self) -> bool {
        for run in self.runs.values() {
            run.give_up_after(self.worker.settings.shutdown_timeout);
        }
        let over: Vec<_> = self.runs.extract_if(.., |_, run| run.is_over()).map(|(_, run)| run).collect();
        let are_clean = over.iter().all(|run| run.failure().is_none());
        self.leaving.retain(|thread| !thread.is_finished());
        self.leaving.extend(over.into_iter().filter_map(|run| run.thread));
        are_clean
    }

    fn start_missing(&mut self, configs: &ConfigMap) {
        let worker = self.worker.clone();
        let (connectors, tasks): (Vec<_>, _) =
            self.assignment(configs).into_iter().partition(|id| id.task.is_none());
        self.adopt(connectors.into_iter().map(|id| id.connector), configs);
        let is_due = |id: &ConnectorTaskId| {
            // Work may have moved between a connector's tasks, so the old ones end first.
            let revision = configs.connectors[&id.connector].revision;
            configs.target(&id.connector) == TargetState::Running
                && !self.runs.contains_key(id)
                && self.runs_of(&id.connector).all(|run| run.revision == revision)
        };
        let due: Vec<_> = tasks.into_iter().filter(is_due).collect();
        self.share.divide_among(due.len() + self.runs.values().filter(|run| run.failure().is_none()).count());
        for id in due {
            let definition = &configs.connectors[&id.connector];
            let Ok(connector) = definition.read(&worker.settings) else { continue };
            let context = TaskContext {
                number: id.task.unwrap_or_default(),
                consumer_memory_bytes: consumer_memory_bytes(&self.share),
                resources: worker.settings.resources(&self.share, &self.runtime),
                flush_interval: worker.settings.flush_interval,
                controls: Controls::default(),
                metrics: SharedMetrics::default(),
            };
            self.reporter.note_start(&id);
            self.runs.insert(id, TaskThread::start(&worker, connector, definition.revision, context));
        }
    }

    /// A connector has no thread. To start it is to read its config.
    fn adopt(&mut self, names: impl Iterator<Item = String>, configs: &ConfigMap) {
        let former = std::mem::take(&mut self.connectors);
        for name in names {
            let definition = &configs.connectors[&name];
            if former.get(&name).is_none_or(|old| !Arc::ptr_eq(old, definition)) {
                let has_started = definition.read(&self.worker.settings).is_ok();
                self.worker.metrics.lock().connector_starts.count(has_started);
            }
            self.connectors.insert(name, definition.clone());
        }
    }

    fn update_metrics(&self, has_moved: bool, is_rebalancing: bool) {
        let mut metrics = self.worker.metrics.lock();
        let now = Instant::now();
        metrics.last_round = Some(now);
        metrics.connectors = self.connectors.len();
        metrics.tasks = self
            .runs
            .iter()
            .map(|(id, run)| (id.clone(), (run.metrics.clone(), run.outages.clone())))
            .collect();
        if has_moved || is_rebalancing {
            metrics.rebalancing_since.get_or_insert(now);
        }
        if let Some(since) = metrics.rebalancing_since.take_if(|_| !is_rebalancing) {
            metrics.rebalance_millis.add_time(since);
            metrics.rebalanced = Some(now);
            tracing::info!("the group has rebalanced; this worker runs {} task(s)", self.runs.len());
        }
    }

    /// A worker that was started for its files ends with them.
    fn check_all_failed(&self, configs: &ConfigMap) -> Result<(), Error> {
        let have_failed = !self.runs.is_empty()
            && self.runs.values().all(|run| run.failure().is_some())
            && configs.connectors.keys().all(|name| configs.target(name) == TargetState::Running);
        if have_failed && !self.worker.settings.outlives_its_connectors {
            return Err(Error::config("every connector has failed"));
        }
        Ok(())
    }
}
