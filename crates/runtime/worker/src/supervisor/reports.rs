//! What a worker says about its connectors and tasks. It says again whatever the status map does not show, which mends
//! a report that was lost, or overwritten by a worker that was frozen.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use culvert_config::{TargetState, redact};
use jiff::Timestamp;

use super::Supervisor;
use super::task_thread::TaskThread;
use crate::state::{ConfigMap, ConnectorTaskId, Report, RunState, StateBackend, Status};

/// How long a report may take to show in the status map.
const REPORT_TIMEOUT: Duration = Duration::from_secs(3);

type Statuses = BTreeMap<ConnectorTaskId, Status>;

#[derive(Default)]
pub(super) struct Reporter {
    /// This worker's statuses, as of the last round.
    own: Arc<Statuses>,
    /// The tasks that have started since, whose states are new even if they look the same.
    started: BTreeSet<ConnectorTaskId>,
    in_flight: BTreeMap<ConnectorTaskId, (Option<Status>, Instant)>,
}

impl Reporter {
    pub fn note_start(&mut self, id: &ConnectorTaskId) {
        self.started.insert(id.clone());
    }
}

impl Supervisor {
    pub(super) fn report(&mut self, configs: &ConfigMap, backend: &dyn StateBackend) {
        let mut own = self.statuses_of_runs();
        for id in self.assignment(configs) {
            own.entry(id).or_insert_with_key(|id| self.status(id, self.state_without_thread(id, configs)));
        }
        let left_over = self.left_over(&own, configs);
        self.publish(own, left_over, backend);
    }

    /// While the worker stops, what has ended keeps its last status.
    pub(super) fn report_stopping(&mut self, backend: &dyn StateBackend) {
        let mut own = Statuses::clone(&self.reporter.own);
        own.extend(self.statuses_of_runs());
        for status in own.values_mut() {
            status.is_stopping = true;
        }
        self.publish(own, Vec::new(), backend);
    }

    /// Reports the statuses that are missing or wrong, and the end of those that are `left_over`.
    fn publish(&mut self, own: Statuses, left_over: Vec<ConnectorTaskId>, backend: &dyn StateBackend) {
        let mut corrections: Vec<_> = left_over.into_iter().map(|id| (id, None)).collect();
        let mut status_map = self.worker.state.status_map.lock();
        for (id, status) in &own {
            if status_map.statuses.get(id) != Some(status) {
                status_map.note_trace(id, status);
                corrections.push((id.clone(), Some(status.clone())));
            }
        }
        drop(status_map);
        let reporter = &mut self.reporter;
        reporter.own = Arc::new(own);
        reporter.started.clear();
        self.worker.metrics.lock().statuses = reporter.own.clone();
        reporter.in_flight.retain(|_, (_, sent)| sent.elapsed() < REPORT_TIMEOUT);
        for (id, status) in corrections {
            if reporter.in_flight.get(&id).is_none_or(|(sent, _)| *sent != status) {
                reporter.in_flight.insert(id.clone(), (status.clone(), Instant::now()));
                backend.report(Report::Status { id, status });
            }
        }
    }

    fn statuses_of_runs(&self) -> Statuses {
        self.runs.iter().map(|(id, run)| (id.clone(), self.status(id, run.state()))).collect()
    }

    fn state_without_thread(&self, id: &ConnectorTaskId, configs: &ConfigMap) -> (RunState, Option<String>) {
        match (configs.connectors[&id.connector].read(&self.worker.settings), configs.target(&id.connector)) {
            (_, TargetState::Stopped) => (RunState::Stopped, None),
            (Err(errors), _) => (RunState::Failed, Some(errors.clone())),
            (Ok(_), TargetState::Paused) => (RunState::Paused, None),
            (Ok(_), TargetState::Running) if id.task.is_some() => (RunState::Unassigned, None),
            (Ok(_), TargetState::Running) => (RunState::Running, None),
        }
    }

    /// A status keeps its time while only the words of its trace change.
    fn status(&self, id: &ConnectorTaskId, (state, trace): (RunState, Option<String>)) -> Status {
        let mut status = Status::new(state, trace.as_deref().map(redact), self.worker.id.clone());
        let kind = |status: &Status| (status.state, status.trace.is_some(), status.is_waiting());
        status.since = match self.reporter.own.get(id) {
            Some(earlier) if kind(earlier) == kind(&status) && !self.reporter.started.contains(id) => {
                earlier.since
            }
            _ => {
                let outage = self.runs.get(id).and_then(TaskThread::outage).filter(|_| status.is_waiting());
                let began = Timestamp::now() - outage.map_or(Duration::ZERO, |outage| outage.since.elapsed());
                // A record has no finer times, and a status must equal what is read back.
                Timestamp::from_millisecond(began.as_millisecond()).ok()
            }
        };
        status
    }

    /// The connectors and tasks that no longer exist, and whose statuses this worker should remove.
    fn left_over(&self, own: &Statuses, configs: &ConfigMap) -> Vec<ConnectorTaskId> {
        let status_map = self.worker.state.status_map.lock();
        let mut candidates = Vec::new();
        for (id, Status { worker, .. }) in status_map.statuses.iter().filter(|(id, _)| !own.contains_key(id))
        {
            let is_orphan = status_map.workers.as_ref().is_some_and(|all| !all.contains(worker));
            if *worker == self.worker.id || (is_orphan && self.holds(id)) {
                candidates.push(id.clone());
            }
        }
        // Reading a config may take a while, so the status map is not held meanwhile.
        drop(status_map);
        let exists = |id: &ConnectorTaskId| {
            configs.connectors.contains_key(&id.connector)
                && id.task.is_none_or(|task| task < configs.tasks(&id.connector, &self.worker.settings))
        };
        candidates.retain(|id| !exists(id));
        candidates
    }

    pub(super) fn report_topics(&self, configs: &ConfigMap, backend: &dyn StateBackend) {
        for (ConnectorTaskId { connector, task }, run) in &self.runs {
            let used = std::mem::take(&mut run.metrics.lock().topics);
            let is_tracked = self.worker.settings.tracks_topics && configs.connectors.contains_key(connector);
            for topic in used.into_iter().filter(|_| is_tracked) {
                let is_known =
                    self.worker.state.status_map.lock().topics_of(connector).any(|known| known == topic);
                if !is_known {
                    backend.report(Report::Topic { connector: connector.clone(), topic, task: *task });
                }
            }
        }
    }
}
