//! Exactly once: how a task becomes the only one that can write for its part of a source.
//!
//! A task claims its id, and only then checks that its config is the latest and reads its offsets. So whoever held
//! the id before has either committed, which the offsets show, or never will. Work moves between ids when the config
//! changes, so each config's tasks first claim the ids of all the tasks before them.

use std::time::{Duration, Instant};

use culvert_config::{Section, Target};
use culvert_error::Error;
use culvert_kafka::BROKER;
use culvert_kafka::{Producer, cluster_id};
use culvert_plugin::{Halt, SourceConnector};
use culvert_task::TICK;

use super::Task;
use crate::cluster::{keys::EXACTLY_ONCE as WORKERS_KEY, until};
use crate::settings::WorkerSettings;
use crate::state::{Catalog, Change, Refusal};
use crate::{Connector, keys};

const POLL_LENGTH: Duration = Duration::from_secs(1);
/// With the slack, it is within the 15 minutes that a broker allows.
const LONGEST: Duration = Duration::from_secs(600);
/// A transaction can only end where the source has an offset.
const SLACK: Duration = Duration::from_secs(60);
const FENCING_PATIENCE: Duration = Duration::from_secs(10);
/// The first task has this long to fence for all, since the others would fence it too.
const HEAD_START: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(crate) struct Transactions {
    pub(super) length: Duration,
    pub(super) offsets_topic: String,
    group: String,
}

impl Transactions {
    /// `None` unless the worker has exactly once enabled.
    pub fn read(
        file: &Section<'_>,
        worker: &WorkerSettings,
        source: Option<&dyn SourceConnector>,
    ) -> Option<Self> {
        let cluster = worker.cluster.as_ref().filter(|cluster| cluster.is_exactly_once);
        if file.get(&keys::EXACTLY_ONCE) == "required" {
            if cluster.is_none() {
                let fix = format_args!("this needs a distributed worker with `{}=enabled`", WORKERS_KEY.name);
                file.error(&keys::EXACTLY_ONCE, fix);
            } else if source.is_some_and(|source| !source.has_offsets()) {
                file.error(
                    &keys::EXACTLY_ONCE,
                    "this source has no offsets, so it repeats records after a restart",
                );
            }
        }
        let interval = file.get(&keys::BOUNDARY_INTERVAL);
        let length = match file.get(&keys::BOUNDARY) {
            "interval" if file.is_set(&keys::BOUNDARY_INTERVAL) => interval,
            "interval" => worker.flush_interval.min(LONGEST),
            _ => POLL_LENGTH,
        };
        cluster.map(|it| Self { length, offsets_topic: it.offsets.name.clone(), group: it.group.clone() })
    }

    /// Makes sure that the first `tasks` of a connector commit nothing more, unless they start again.
    pub fn fence(&self, connector: &Connector, tasks: usize) -> Result<(), Error> {
        (0..tasks).try_for_each(|task| {
            let producer = self.producer(connector, task)?;
            until(Instant::now() + FENCING_PATIENCE, || producer.claim_id(TICK))
        })
    }

    /// The producer with which a task may write.
    pub(super) fn take_over(&self, task: Task<'_>) -> Result<Producer, Halt> {
        let Task { connector, context, service, .. } = task;
        let pause = || task.rest(TICK);
        task.retry(BROKER, || check_brokers(task), pause)?;
        let started = Instant::now();
        while let Some(earlier) = tasks_to_fence(task, &service.view.catalog()).ok_or(Halt::Stopped)? {
            if context.number == 0 || started.elapsed() > HEAD_START {
                task.retry(
                    BROKER,
                    || self.fence(connector, earlier).and_then(|()| note_fence(task, earlier)),
                    pause,
                )?;
            }
            pause()?;
        }
        let producer = self.producer(connector, context.number)?;
        task.await_broker(|| producer.claim_id(TICK))?;
        task.retry(BROKER, || service.store()?.catch_up(), pause)?;
        match tasks_to_fence(task, &service.view.catalog()).ok_or(Halt::Stopped)? {
            None => Ok(producer),
            Some(_) => Err(Error::retry("the workers disagree on the number of tasks").into()),
        }
    }

    fn producer(&self, connector: &Connector, task: usize) -> Result<Producer, Error> {
        let id = format!("{}-{}-{task}", self.group, connector.name);
        Producer::new(&connector.producer(task).transactional(&id, self.length + SLACK))
    }
}

/// [`Catalog::tasks_to_fence`], or `None` if the task should no longer run.
fn tasks_to_fence(Task { connector, revision, .. }: Task<'_>, catalog: &Catalog) -> Option<Option<usize>> {
    let name = &connector.name;
    let is_wanted =
        catalog.connectors.get(name)?.revision == revision && catalog.target(name) == Target::Running;
    is_wanted.then(|| catalog.tasks_to_fence(name, revision, connector.tasks))
}

fn note_fence(task: Task<'_>, fenced: usize) -> Result<(), Error> {
    let change = Change::Fenced { name: task.connector.name.clone(), tasks: task.connector.tasks };
    let mut decide = |catalog: &Catalog| {
        let is_still_due = tasks_to_fence(task, catalog) == Some(Some(fenced));
        Ok(Vec::from_iter(is_still_due.then(|| change.clone())))
    };
    task.service.store()?.amend(FENCING_PATIENCE, &mut decide).map_err(|refusal| match refusal {
        Refusal::Failed(failure) => failure,
        other => Error::config(other.to_string()),
    })
}

/// Offsets that went to another Kafka would never be read back.
fn check_brokers(Task { connector, .. }: Task<'_>) -> Result<(), Error> {
    let clients = [&connector.producer(0), &connector.clients.own];
    if clients[0].get("bootstrap.servers") == clients[1].get("bootstrap.servers") {
        return Ok(());
    }
    match clients.map(cluster_id) {
        [Some(own), Some(workers)] if own == workers => Ok(()),
        [Some(_), Some(_)] => Err(Error::config(
            "bootstrap.servers: under exactly once, a source must write to the Kafka that holds its offsets",
        )),
        _ => Err(Error::retry("it has not told its cluster's id")),
    }
}
