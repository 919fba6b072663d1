//! The figures that a worker reports for the status page and for the lag of whole sinks.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use culvert_config::redact;
use culvert_task::metrics::{SAMPLE_INTERVAL, Sample};

use super::Supervisor;
use super::group_lag::GroupLags;
use crate::Work;
use crate::state::{ConfigMap, ConnectorTaskId, Report, RunState, StateBackend};

pub(super) struct Sampler {
    sampled_at: Instant,
    /// The tasks and connectors whose last sample had a lag.
    with_lag: BTreeSet<ConnectorTaskId>,
    group_lags: GroupLags,
}

impl Default for Sampler {
    fn default() -> Self {
        Self { sampled_at: Instant::now(), with_lag: BTreeSet::new(), group_lags: GroupLags::default() }
    }
}

impl Sampler {
    /// Whether an interval has ended. If so, the next one begins.
    fn end_interval(&mut self) -> bool {
        let Some(late) = self.sampled_at.elapsed().checked_sub(SAMPLE_INTERVAL) else { return false };
        // Rates are divided by the interval, so it must not drift. After a freeze, it does not catch up either.
        self.sampled_at = Instant::now() - if late < SAMPLE_INTERVAL { late } else { Duration::ZERO };
        true
    }
}

impl Supervisor {
    /// Reports every sample at the end of an interval, even if there are none, which shows that the worker is in touch.
    /// A lag that has become known or unknown is reported at once.
    pub(super) fn report_samples(&mut self, configs: &ConfigMap, backend: &dyn StateBackend) {
        self.watch_groups(configs);
        let is_due = self.sampler.end_interval();
        if is_due {
            self.end_windows(backend);
        }
        let mut current = BTreeMap::from_iter(self.runs.iter().map(|(id, run)| (id.clone(), run.sample())));
        for (connector, lag) in self.sampler.group_lags.known() {
            let sample = Sample { lag: Some(lag), ..Sample::default() };
            current.insert(ConnectorTaskId { connector, task: None }, sample);
        }
        let has_lag = |(id, sample): (&ConnectorTaskId, &Sample)| sample.lag.map(|_| id.clone());
        let had_lag =
            std::mem::replace(&mut self.sampler.with_lag, current.iter().filter_map(has_lag).collect());
        // What has ended has no lag any more. A worker that is stopping leaves its last figures standing.
        for id in had_lag.iter().filter(|_| !self.is_stopping()) {
            current.entry(id.clone()).or_default();
        }
        current.retain(|id, sample| is_due || sample.lag.is_some() != had_lag.contains(id));
        if is_due || !current.is_empty() {
            backend
                .report(Report::Samples { worker: self.worker.id.clone(), samples: Vec::from_iter(current) });
        }
    }

    fn end_windows(&self, backend: &dyn StateBackend) {
        for (id, run) in &self.runs {
            let mut metrics = run.metrics.lock();
            metrics.end_window();
            let skipped = metrics.first_skipped.take();
            drop(metrics);
            if let Some((time, text)) = skipped {
                backend.report(Report::Skipped { id: id.clone(), time, text: redact(&text) });
            }
        }
    }

    /// A task that runs measures its own lag, and if it cannot, then neither could another client.
    fn watch_groups(&mut self, configs: &ConfigMap) {
        let mut sinks = BTreeMap::new();
        for (name, definition) in &self.connectors {
            if !definition.connector().is_some_and(|connector| matches!(connector.work, Work::Sink(_))) {
                continue;
            }
            let tasks = configs.tasks(name, &self.worker.settings);
            let status_map = self.worker.state.status_map.lock();
            let is_running = |task| {
                let status = status_map.status(&ConnectorTaskId::new(name, Some(task)));
                status.state == RunState::Running && !status.is_stopping
            };
            let needs_stand_in = status_map.samples.lag_of_tasks(name, tasks, Instant::now()).is_none()
                && (tasks == 0 || !(0..tasks).all(is_running));
            if needs_stand_in {
                sinks.insert(name, definition);
            }
        }
        self.sampler.group_lags.watch(sinks);
    }
}
