//! What a worker says about its connectors and tasks. It says again whatever the status map does not show, which mends
//! a report that was lost, or overwritten by a worker that was frozen.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use culvert_config::{TargetState, redact};
use culvert_task::metrics::SAMPLE_INTERVAL;

use super::Supervisor;
use crate::state::{ConfigMap, ConnectorTaskId, Report, RunState, StateBackend, Status};

/// How long a report may take to show in the status map.
const REPORT_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Reporter {
    in_flight: BTreeMap<ConnectorTaskId, (Option<Status>, Instant)>,
    sampled_at: Instant,
}

impl Default for Reporter {
    fn default() -> Self {
        Self { in_flight: BTreeMap::new(), sampled_at: Instant::now() }
    }
}

impl Supervisor {
    pub(super) fn report(&mut self, configs: &ConfigMap, backend: &dyn StateBackend) {
        self.reporter.in_flight.retain(|_, (_, sent)| sent.elapsed() < REPORT_TIMEOUT);
        for (id, status) in self.corrections(configs) {
            if self.reporter.in_flight.get(&id).is_none_or(|(sent, _)| *sent != status) {
                self.reporter.in_flight.insert(id.clone(), (status.clone(), Instant::now()));
                backend.report(Report::Status { id, status });
            }
        }
        if let Some(late) = self.reporter.sampled_at.elapsed().checked_sub(SAMPLE_INTERVAL) {
            // Rates are divided by the interval, so it must not drift. After a freeze, it does not catch up either.
            self.reporter.sampled_at =
                Instant::now() - if late < SAMPLE_INTERVAL { late } else { Duration::ZERO };
            self.report_samples(backend);
        }
    }

    /// The statuses that are missing or wrong, and `None` for those that are left over.
    fn corrections(&self, configs: &ConfigMap) -> Vec<(ConnectorTaskId, Option<Status>)> {
        let worker = &self.worker.id;
        let settings = &self.worker.settings;
        let mut own = BTreeMap::from_iter(self.runs.iter().map(|(id, run)| (id.clone(), run.state())));
        for id in self.assignment(configs) {
            let state =
                match (configs.connectors[&id.connector].read(settings), configs.target(&id.connector)) {
                    (_, TargetState::Stopped) => (RunState::Stopped, None),
                    (Err(errors), _) => (RunState::Failed, Some(errors.clone())),
                    (Ok(_), TargetState::Paused) => (RunState::Paused, None),
                    (Ok(_), TargetState::Running) if id.task.is_some() => (RunState::Unassigned, None),
                    (Ok(_), TargetState::Running) => (RunState::Running, None),
                };
            own.entry(id).or_insert(state);
        }
        let exists = |id: &ConnectorTaskId| {
            configs.connectors.contains_key(&id.connector)
                && id.task.is_none_or(|task| task < configs.tasks(&id.connector, settings))
        };
        // Reading a config may take a while, so the status map is not held meanwhile.
        let status_map = self.worker.state.status_map.lock();
        let statuses = status_map.statuses.clone();
        let workers = status_map.workers.clone();
        drop(status_map);
        let is_orphan = |status: &Status| workers.as_ref().is_some_and(|all| !all.contains(&status.worker));
        let left_over = statuses.iter().filter(|&(id, status)| {
            !own.contains_key(id)
                && !exists(id)
                && (status.worker == *worker || (is_orphan(status) && self.holds(id)))
        });
        let left_over: Vec<_> = left_over.map(|(id, _)| (id.clone(), None)).collect();
        let own = own.into_iter().map(|(id, (state, trace))| {
            (id, Status { state, trace: trace.as_deref().map(redact), worker: worker.clone() })
        });
        let wrong = own.filter(|(id, status)| statuses.get(id) != Some(status));
        wrong.map(|(id, status)| (id, Some(status))).chain(left_over).collect()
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

    fn report_samples(&self, backend: &dyn StateBackend) {
        let samples: Vec<_> = self
            .runs
            .iter()
            .filter_map(|(id, run)| Some((id.clone(), run.metrics.lock().sample()?)))
            .collect();
        if !samples.is_empty() {
            backend.report(Report::Samples { worker: self.worker.id.clone(), samples });
        }
    }
}
