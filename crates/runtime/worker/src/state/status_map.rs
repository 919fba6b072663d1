//! What the workers have said about their connectors and tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::Instant;

use culvert_task::metrics::Sample;
use jiff::Timestamp;

use super::{ErrorLog, Samples};

/// How the trace of an outage begins.
pub(crate) const WAITING: &str = "waiting for";

/// A task, or else its connector.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ConnectorTaskId {
    /// The connector's name.
    pub connector: String,
    /// The task's number, or `None` for the connector itself.
    pub task: Option<usize>,
}

/// The state of a connector or a task, as Connect has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    /// No worker runs it.
    Unassigned,
    /// It works, or waits out an outage.
    Running,
    /// It has stored what it had read, and reads no more.
    Paused,
    /// The connector has no tasks.
    Stopped,
    /// It has ended with an error.
    Failed,
    /// It is ending, and will start again.
    Restarting,
}

/// What a worker says about a connector or a task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    /// What it is doing.
    pub state: RunState,
    /// Why it has failed, or what it is waiting for.
    pub trace: Option<String>,
    /// The id of the worker that says so.
    pub worker: String,
    /// Since when it has been in this state, or has waited. Java's workers do not say.
    pub since: Option<Timestamp>,
    /// Whether that worker has been told to stop.
    pub is_stopping: bool,
}

/// What a worker tells the others.
#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    /// The status of a connector or a task.
    Status {
        /// Whose status it is.
        id: ConnectorTaskId,
        /// `None` says that the connector or task no longer exists.
        status: Option<Status>,
    },
    /// A topic that a connector has used.
    Topic {
        /// The connector's name.
        connector: String,
        /// The topic's name.
        topic: String,
        /// The task that has used it. `None` forgets the topic.
        task: Option<usize>,
    },
    /// One worker's latest metrics, for the status page.
    Samples {
        /// The worker's id.
        worker: String,
        /// One for each task, and for each sink whose lag is measured from its group's offsets.
        samples: Vec<(ConnectorTaskId, Sample)>,
    },
    /// The first record that a task has skipped in an interval, for the status page.
    Skipped {
        /// The task.
        id: ConnectorTaskId,
        /// When it skipped the record.
        time: Timestamp,
        /// Which record it was, and why.
        text: String,
    },
}

/// The sum of the reports so far.
#[derive(Default)]
pub struct StatusMap {
    /// The statuses as they were reported, even by workers that have left.
    pub statuses: BTreeMap<ConnectorTaskId, Status>,
    /// Pairs of a connector and a topic that it uses.
    topics: BTreeSet<(String, String)>,
    /// The tasks' recent figures.
    pub samples: Samples,
    /// The connectors' last errors.
    pub errors: ErrorLog,
    /// In a cluster, when this worker's own samples last came back from the brokers.
    pub(crate) echoed_at: Option<Instant>,
    /// The members of the cluster, if they are known.
    pub workers: Option<BTreeSet<String>>,
}

impl ConnectorTaskId {
    /// The id of a connector's task, or else of the connector.
    pub fn new(connector: &str, task: Option<usize>) -> Self {
        Self { connector: connector.to_owned(), task }
    }

    /// A connector's tasks, from the `first` on.
    pub(crate) fn tasks_from(connector: &str, first: usize) -> RangeInclusive<Self> {
        Self::new(connector, Some(first))..=Self::new(connector, Some(usize::MAX))
    }
}

impl Status {
    /// A status without a time.
    pub(crate) fn new(state: RunState, trace: Option<String>, worker: String) -> Self {
        Self { state, trace, worker, since: None, is_stopping: false }
    }

    /// Whether the trace tells of an outage.
    pub fn is_waiting(&self) -> bool {
        self.state != RunState::Failed && self.trace.as_ref().is_some_and(|trace| trace.starts_with(WAITING))
    }
}

impl RunState {
    /// Every state.
    pub const ALL: [Self; 6] =
        [Self::Unassigned, Self::Running, Self::Paused, Self::Stopped, Self::Failed, Self::Restarting];

    /// Connect's word for the state.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unassigned => "UNASSIGNED",
            Self::Running => "RUNNING",
            Self::Paused => "PAUSED",
            Self::Stopped => "STOPPED",
            Self::Failed => "FAILED",
            Self::Restarting => "RESTARTING",
        }
    }
}

impl StatusMap {
    pub(crate) fn apply(&mut self, report: Report) {
        match report {
            Report::Status { id, status: Some(status) } => {
                self.note_trace(&id, &status);
                self.statuses.insert(id, status);
            }
            Report::Status { id, status: None } => {
                self.statuses.remove(&id);
                if !self.has_connector(&id.connector) {
                    self.errors.forget(&id.connector);
                }
            }
            Report::Topic { connector, topic, task: Some(_) } => _ = self.topics.insert((connector, topic)),
            Report::Topic { connector, topic, task: None } => _ = self.topics.remove(&(connector, topic)),
            Report::Samples { samples, .. } => self.samples.add(samples, Instant::now()),
            Report::Skipped { id, time, text } => {
                if self.has_connector(&id.connector) {
                    self.errors.add_skipped(id, time, text);
                }
            }
        }
    }

    /// Adds a status's trace to the connector's last errors.
    pub(crate) fn note_trace(&mut self, id: &ConnectorTaskId, status: &Status) {
        if let Some((since, trace)) = status.since.zip(status.trace.as_ref()) {
            self.errors.add_trace(id, since, trace);
        }
    }

    fn has_connector(&self, connector: &str) -> bool {
        let first = self.statuses.range(ConnectorTaskId::new(connector, None)..).next();
        first.is_some_and(|(id, _)| id.connector == connector)
    }

    /// The status to show. What nobody has reported, or only a worker that has left, is unassigned.
    pub fn status(&self, id: &ConnectorTaskId) -> Status {
        match self.statuses.get(id) {
            Some(status) if self.workers.as_ref().is_none_or(|all| all.contains(&status.worker)) => {
                status.clone()
            }
            stale => {
                let worker = stale.map(|status| status.worker.clone()).unwrap_or_default();
                Status::new(RunState::Unassigned, None, worker)
            }
        }
    }

    /// The first `wanted` tasks of a connector, and those beyond them that have not yet ended.
    pub fn tasks(&self, connector: &str, wanted: usize) -> Vec<(usize, Status)> {
        let surplus = self.statuses.range(ConnectorTaskId::tasks_from(connector, wanted));
        let numbers = (0..wanted).chain(surplus.filter_map(|(id, _)| id.task));
        numbers.map(|number| (number, self.status(&ConnectorTaskId::new(connector, Some(number))))).collect()
    }

    /// The topics that a connector has used.
    pub fn topics_of<'a>(&'a self, connector: &'a str) -> impl Iterator<Item = &'a str> {
        let from_first = self.topics.range((connector.to_owned(), String::new())..);
        from_first.take_while(move |(name, _)| name == connector).map(|(_, topic)| &**topic)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_whose_worker_has_left_is_unassigned() {
        let mut status_map = StatusMap { workers: Some(["here".to_owned()].into()), ..StatusMap::default() };
        for (task, worker) in [(0, "here"), (1, "gone"), (5, "here")] {
            let status = Status::new(RunState::Running, None, worker.to_owned());
            status_map
                .apply(Report::Status { id: ConnectorTaskId::new("a", Some(task)), status: Some(status) });
        }
        let states: Vec<_> =
            status_map.tasks("a", 3).into_iter().map(|(task, status)| (task, status.state)).collect();
        assert_eq!(
            states,
            [
                (0, RunState::Running),
                (1, RunState::Unassigned),
                (2, RunState::Unassigned),
                (5, RunState::Running)
            ]
        );
    }
}
