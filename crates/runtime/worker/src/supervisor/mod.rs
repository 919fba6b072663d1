//! Keeps the tasks that run here equal to those that should. Each round compares the whole of both, so that no
//! order of events matters.

mod joining;
mod reports;
mod run;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use culvert_config::Target;
use culvert_error::Error;
use culvert_plugin::{Halt, Share};
use culvert_task::metrics::SharedMetrics;
use culvert_task::{Controls, TaskContext};
use tokio::runtime::Handle;

use self::reports::Reporter;
use self::run::Run;
use crate::Ending;
use crate::cluster::Seat;
use crate::service::Service;
use crate::settings::consumer_memory_bytes;
use crate::state::{Catalog, Definition, Id};

/// A change of config, or a task's end, starts a round at once.
const ROUND: Duration = Duration::from_millis(500);

pub(crate) struct Supervisor {
    service: Arc<Service>,
    runtime: Handle,
    stop: Arc<AtomicBool>,
    /// `None` for a standalone worker, which holds everything.
    seat: Option<Seat>,
    share: Share,
    runs: BTreeMap<Id, Run>,
    /// The threads of tasks that have ended, and may still be leaving their groups.
    leaving: Vec<JoinHandle<()>>,
    /// This worker's connectors, as they were last read.
    connectors: BTreeMap<String, Arc<Definition>>,
    reporter: Reporter,
}

impl Supervisor {
    pub fn new(service: Arc<Service>, runtime: Handle, stop: Arc<AtomicBool>) -> Self {
        Self {
            share: service.settings.share(),
            service,
            runtime,
            stop,
            seat: None,
            runs: BTreeMap::new(),
            leaving: Vec::new(),
            connectors: BTreeMap::new(),
            reporter: Reporter::default(),
        }
    }

    pub fn run(mut self) -> Ending {
        let Err(halt) = self.serve();
        if let Halt::Failed(failure) = &halt {
            tracing::error!("{failure}");
        }
        let is_drained = self.drain();
        self.leaving.extend(self.seat.take().map(|seat| std::thread::spawn(|| drop(seat))));
        let deadline = Instant::now() + self.service.settings.grace;
        while is_drained && Instant::now() < deadline && !self.leaving.iter().all(JoinHandle::is_finished) {
            std::thread::sleep(ROUND / 50);
        }
        if is_drained && halt == Halt::Stopped { Ending::Stopped } else { Ending::Failed }
    }

    fn serve(&mut self) -> Result<std::convert::Infallible, Halt> {
        let service = self.service.clone();
        if let Some(cluster) = &service.settings.cluster {
            service.vitals.lock().rebalancing_since = Some(Instant::now());
            self.seat = Some(joining::join(&service, cluster, &self.stop)?);
        }
        while !self.stop.load(Ordering::Relaxed) {
            let has_moved = self.seat.as_mut().map_or(Ok(false), Seat::attend)?;
            // These come first, so that the catalog has the configs that they have had read anew.
            self.restart();
            self.refresh(&service.view.catalog());
            let catalog = service.view.catalog();
            self.stop_unwanted(&catalog);
            self.report_topics(&catalog, service.store()?);
            self.reap();
            self.start_missing(&catalog);
            self.report(&catalog, service.store()?);
            let is_rebalancing =
                self.seat.as_mut().map_or(Ok(false), |seat| seat.release(self.runs.keys()))?;
            self.note_vitals(has_moved, is_rebalancing);
            self.check_purpose(&catalog)?;
            service.view.wait(ROUND);
        }
        Err(Halt::Stopped)
    }

    /// Says whether every task that was running has stored what it had read.
    fn drain(&mut self) -> bool {
        let mut is_clean = true;
        // Those that failed earlier do not count, but should still get to leave their groups.
        let failed = self.runs.extract_if(.., |_, run| run.failure().is_some());
        self.leaving.extend(failed.filter_map(|(_, run)| run.thread));
        self.runs.values_mut().for_each(Run::stop);
        loop {
            is_clean &= self.reap();
            if self.runs.is_empty() {
                return is_clean;
            }
            // The worker stays in its group, so that its tasks do not start elsewhere too soon.
            _ = self.seat.as_mut().map(Seat::attend);
            self.service.vitals.lock().seen = Some(Instant::now());
            self.service.view.wait(ROUND);
        }
    }

    fn holds(&self, id: &Id) -> bool {
        self.seat.as_ref().is_none_or(|seat| seat.holds(id))
    }

    /// The connectors and tasks that are this worker's.
    fn share_of(&self, catalog: &Catalog) -> Vec<Id> {
        let ids = catalog.connectors.keys().flat_map(|name| {
            let tasks = (0..catalog.tasks(name, &self.service.settings)).map(Some);
            tasks.chain([None]).map(|task| Id::new(name, task))
        });
        ids.filter(|id| self.holds(id)).collect()
    }

    fn restart(&mut self) {
        for (name, scope) in self.service.view.take_restarts() {
            for (id, run) in self.runs.iter_mut().filter(|(id, _)| id.connector == name) {
                if scope.covers(id.task, run.failure().is_some()) {
                    run.is_restarting = true;
                    run.stop();
                }
            }
        }
    }

    /// A connector that arrives here, or is resumed, gets the secrets of today and not those of its creation.
    fn refresh(&self, catalog: &Catalog) {
        for Id { connector, .. } in self.share_of(catalog).iter().filter(|id| id.task.is_some()) {
            let is_due =
                catalog.target(connector) == Target::Running && self.runs_of(connector).next().is_none();
            if is_due && catalog.connectors[connector].is_stale() {
                self.service.view.forget_reading(connector);
            }
        }
    }

    fn runs_of(&self, connector: &str) -> impl Iterator<Item = &Run> {
        self.runs.range(Id::tasks_from(connector, 0)).map(|(_, run)| run)
    }

    fn stop_unwanted(&mut self, catalog: &Catalog) {
        let wanted = BTreeSet::from_iter(self.share_of(catalog));
        for (id, run) in &mut self.runs {
            if wanted.contains(id) && catalog.connectors[&id.connector].revision == run.revision {
                run.pause(catalog.target(&id.connector) == Target::Paused);
            } else {
                run.stop();
            }
        }
    }

    /// Forgets the runs that are over, and says whether they all ended well.
    fn reap(&mut self) -> bool {
        self.runs.values().for_each(|run| run.give_up_after(self.service.settings.grace));
        let over: Vec<_> = self.runs.extract_if(.., |_, run| run.is_over()).map(|(_, run)| run).collect();
        let are_clean = over.iter().all(|run| run.failure().is_none());
        self.leaving.retain(|thread| !thread.is_finished());
        self.leaving.extend(over.into_iter().filter_map(|run| run.thread));
        are_clean
    }

    fn start_missing(&mut self, catalog: &Catalog) {
        let service = self.service.clone();
        let (connectors, tasks): (Vec<_>, _) =
            self.share_of(catalog).into_iter().partition(|id| id.task.is_none());
        self.adopt(connectors.into_iter().map(|id| id.connector), catalog);
        let is_due = |id: &Id| {
            // Work may have moved between a connector's tasks, so the old ones end first.
            let revision = catalog.connectors[&id.connector].revision;
            catalog.target(&id.connector) == Target::Running
                && !self.runs.contains_key(id)
                && self.runs_of(&id.connector).all(|run| run.revision == revision)
        };
        let due: Vec<_> = tasks.into_iter().filter(is_due).collect();
        self.share.divide_among(due.len() + self.runs.values().filter(|run| run.failure().is_none()).count());
        for id in due {
            let definition = &catalog.connectors[&id.connector];
            let Ok(connector) = definition.read(&service.settings) else { continue };
            let context = TaskContext {
                number: id.task.unwrap_or_default(),
                consumer_memory_bytes: consumer_memory_bytes(&self.share),
                resources: service.settings.resources(&self.share, &self.runtime),
                flush_interval: service.settings.flush_interval,
                controls: Controls::default(),
                metrics: SharedMetrics::default(),
            };
            self.runs.insert(id, Run::start(&service, connector, definition.revision, context));
        }
    }

    /// A connector has no thread. To start it is to read its config.
    fn adopt(&mut self, names: impl Iterator<Item = String>, catalog: &Catalog) {
        let former = std::mem::take(&mut self.connectors);
        for name in names {
            let definition = &catalog.connectors[&name];
            if former.get(&name).is_none_or(|old| !Arc::ptr_eq(old, definition)) {
                let has_started = definition.read(&self.service.settings).is_ok();
                self.service.vitals.lock().connector_starts.count(has_started);
            }
            self.connectors.insert(name, definition.clone());
        }
    }

    fn note_vitals(&self, has_moved: bool, is_rebalancing: bool) {
        let (mut vitals, now) = (self.service.vitals.lock(), Instant::now());
        vitals.seen = Some(now);
        vitals.connectors = self.connectors.len();
        vitals.tasks = self
            .runs
            .iter()
            .map(|(id, run)| (id.clone(), (run.metrics.clone(), run.outages.clone())))
            .collect();
        if has_moved || is_rebalancing {
            vitals.rebalancing_since.get_or_insert(now);
        }
        if let Some(since) = vitals.rebalancing_since.take_if(|_| !is_rebalancing) {
            vitals.rebalance_millis.add_time(since);
            vitals.rebalanced = Some(now);
            tracing::info!("the group has rebalanced; this worker runs {} task(s)", self.runs.len());
        }
    }

    /// A worker that was started for its files ends with them.
    fn check_purpose(&self, catalog: &Catalog) -> Result<(), Error> {
        let have_failed = !self.runs.is_empty()
            && self.runs.values().all(|run| run.failure().is_some())
            && catalog.connectors.keys().all(|name| catalog.target(name) == Target::Running);
        match have_failed && !self.service.settings.outlives_its_connectors {
            true => Err(Error::config("every connector has failed")),
            false => Ok(()),
        }
    }
}
