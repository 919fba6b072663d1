//! What the workers have said about their connectors and tasks.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use culvert_task::metrics::Sample;

/// How far back the status page's charts go.
pub(crate) const HISTORY: Duration = Duration::from_secs(300);

/// A task, or else its connector.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id {
    pub connector: String,
    pub task: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Unassigned,
    Running,
    Paused,
    Stopped,
    Failed,
    Restarting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Status {
    pub state: State,
    /// Why it has failed, or what it is waiting for.
    pub trace: Option<String>,
    pub worker: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Report {
    /// `None` says that it no longer exists.
    Status { id: Id, status: Option<Status> },
    /// The task that has used a topic. `None` forgets it.
    Topic { connector: String, topic: String, task: Option<usize> },
    /// One worker's last beat, without the tasks that had nothing to do.
    Pulses { worker: String, pulses: Vec<(Id, Sample)> },
}

#[derive(Default)]
pub(crate) struct Board {
    /// As they were written, by whoever that was.
    pub statuses: BTreeMap<Id, Status>,
    /// Each with the connector that uses it, which comes first.
    pub topics: BTreeSet<(String, String)>,
    /// Oldest first, by their time of arrival.
    pub pulses: BTreeMap<Id, VecDeque<(Instant, Sample)>>,
    /// The members of the cluster, if they are known.
    pub workers: Option<BTreeSet<String>>,
}

impl Id {
    pub fn new(connector: &str, task: Option<usize>) -> Self {
        Self { connector: connector.to_owned(), task }
    }

    /// A connector's tasks, from the `first` on.
    pub fn tasks_from(connector: &str, first: usize) -> RangeInclusive<Self> {
        Self::new(connector, Some(first))..=Self::new(connector, Some(usize::MAX))
    }
}

impl State {
    pub const ALL: [Self; 6] =
        [Self::Unassigned, Self::Running, Self::Paused, Self::Stopped, Self::Failed, Self::Restarting];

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

impl Board {
    pub fn apply(&mut self, report: Report) {
        match report {
            Report::Status { id, status: Some(status) } => drop(self.statuses.insert(id, status)),
            Report::Status { id, status: None } => drop(self.statuses.remove(&id)),
            Report::Topic { connector, topic, task: Some(_) } => _ = self.topics.insert((connector, topic)),
            Report::Topic { connector, topic, task: None } => _ = self.topics.remove(&(connector, topic)),
            Report::Pulses { pulses, .. } => {
                for (id, pulse) in pulses {
                    self.pulses.entry(id).or_default().push_back((Instant::now(), pulse));
                }
                self.pulses.retain(|_, history| {
                    while history.pop_front_if(|(time, _)| time.elapsed() > HISTORY).is_some() {}
                    !history.is_empty()
                });
            }
        }
    }

    /// What nobody has reported, or only a worker that has left, is unassigned.
    pub fn status(&self, id: &Id) -> Status {
        match self.statuses.get(id) {
            Some(status) if self.workers.as_ref().is_none_or(|all| all.contains(&status.worker)) => {
                status.clone()
            }
            stale => {
                let worker = stale.map(|status| status.worker.clone()).unwrap_or_default();
                Status { state: State::Unassigned, trace: None, worker }
            }
        }
    }

    /// The first `wanted` tasks of a connector, and those beyond them that have not yet ended.
    pub fn tasks(&self, connector: &str, wanted: usize) -> Vec<(usize, Status)> {
        let surplus = self.statuses.range(Id::tasks_from(connector, wanted));
        let numbers = (0..wanted).chain(surplus.filter_map(|(id, _)| id.task));
        numbers.map(|number| (number, self.status(&Id::new(connector, Some(number))))).collect()
    }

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
        let mut board = Board { workers: Some(["here".to_owned()].into()), ..Board::default() };
        for (task, worker) in [(0, "here"), (1, "gone"), (5, "here")] {
            let status = Status { state: State::Running, trace: None, worker: worker.to_owned() };
            board.apply(Report::Status { id: Id::new("a", Some(task)), status: Some(status) });
        }
        let states: Vec<_> =
            board.tasks("a", 3).into_iter().map(|(task, status)| (task, status.state)).collect();
        assert_eq!(
            states,
            [(0, State::Running), (1, State::Unassigned), (2, State::Unassigned), (5, State::Running)]
        );
    }
}
