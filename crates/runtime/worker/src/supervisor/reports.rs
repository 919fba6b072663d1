//! What a worker says about its share of the work. It says again whatever the board does not show, which mends a
//! report that was lost, or overwritten by a worker that was frozen.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use culvert_config::{Target, redact};
use culvert_task::metrics::SAMPLE_INTERVAL;

use super::Supervisor;
use crate::state::{Catalog, Id, Report, State, Status, Store};

/// How long a report may take to show on the board.
const ECHO: Duration = Duration::from_secs(3);

pub(super) struct Reporter {
    in_flight: BTreeMap<Id, (Option<Status>, Instant)>,
    beaten: Instant,
}

impl Default for Reporter {
    fn default() -> Self {
        Self { in_flight: BTreeMap::new(), beaten: Instant::now() }
    }
}

impl Supervisor {
    pub(super) fn report(&mut self, catalog: &Catalog, store: &dyn Store) {
        self.reporter.in_flight.retain(|_, (_, sent)| sent.elapsed() < ECHO);
        for (id, status) in self.corrections(catalog) {
            if self.reporter.in_flight.get(&id).is_none_or(|(sent, _)| *sent != status) {
                self.reporter.in_flight.insert(id.clone(), (status.clone(), Instant::now()));
                store.report(Report::Status { id, status });
            }
        }
        if let Some(late) = self.reporter.beaten.elapsed().checked_sub(SAMPLE_INTERVAL) {
            // Rates are divided by the beat, so it must not drift. After a freeze, it does not catch up either.
            self.reporter.beaten =
                Instant::now() - if late < SAMPLE_INTERVAL { late } else { Duration::ZERO };
            self.beat(store);
        }
    }

    /// The statuses that are missing or wrong, and `None` for those that are left over.
    fn corrections(&self, catalog: &Catalog) -> Vec<(Id, Option<Status>)> {
        let (worker, settings) = (&self.service.id, &self.service.settings);
        let mut own = BTreeMap::from_iter(self.runs.iter().map(|(id, run)| (id.clone(), run.state())));
        for id in self.share_of(catalog) {
            let state =
                match (catalog.connectors[&id.connector].read(settings), catalog.target(&id.connector)) {
                    (_, Target::Stopped) => (State::Stopped, None),
                    (Err(errors), _) => (State::Failed, Some(errors.clone())),
                    (Ok(_), Target::Paused) => (State::Paused, None),
                    (Ok(_), Target::Running) if id.task.is_some() => (State::Unassigned, None),
                    (Ok(_), Target::Running) => (State::Running, None),
                };
            own.entry(id).or_insert(state);
        }
        let exists = |id: &Id| {
            catalog.connectors.contains_key(&id.connector)
                && id.task.is_none_or(|task| task < catalog.tasks(&id.connector, settings))
        };
        // Reading a config may take a while, so the board is not held meanwhile.
        let board = self.service.view.board.lock();
        let (statuses, workers) = (board.statuses.clone(), board.workers.clone());
        drop(board);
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

    pub(super) fn report_topics(&self, catalog: &Catalog, store: &dyn Store) {
        for (Id { connector, task }, run) in &self.runs {
            let used = std::mem::take(&mut run.metrics.lock().topics);
            let is_tracked =
                self.service.settings.tracks_topics && catalog.connectors.contains_key(connector);
            for topic in used.into_iter().filter(|_| is_tracked) {
                let is_known =
                    self.service.view.board.lock().topics_of(connector).any(|known| known == topic);
                if !is_known {
                    store.report(Report::Topic { connector: connector.clone(), topic, task: *task });
                }
            }
        }
    }

    fn beat(&self, store: &dyn Store) {
        let pulses: Vec<_> = self
            .runs
            .iter()
            .filter_map(|(id, run)| Some((id.clone(), run.metrics.lock().sample()?)))
            .collect();
        if !pulses.is_empty() {
            store.report(Report::Pulses { worker: self.service.id.clone(), pulses });
        }
    }
}
