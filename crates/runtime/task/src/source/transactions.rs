//! Exactly once: how a task becomes the only one that can write for its part of a source.
//!
//! A task claims its id, and only then checks that its config is the latest and reads its offsets. So whoever held
//! the id before has either committed, which the offsets show, or never will. Work moves between ids when the config
//! changes, so each config's tasks first claim the ids of all the tasks before them.

use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::{BROKER, Producer, cluster_id};
use culvert_plugin::Halt;

use super::{Fencing, SourceClients, SourceRunner};
use crate::TICK;
use crate::broker::poll_until;

/// How much longer than its length a transaction may take, since it can only end where the source has an offset.
const SLACK: Duration = Duration::from_secs(60);
const FENCING_TIMEOUT: Duration = Duration::from_secs(10);
/// The first task has this long to fence for all, since the others would fence it too.
const HEAD_START: Duration = Duration::from_secs(3);

/// How a source commits its records together with their offsets.
#[derive(Clone)]
pub struct Transactions {
    /// How long a transaction gathers records.
    pub length: Duration,
    /// The cluster's topic for the offsets of sources.
    pub offsets_topic: String,
    /// The cluster's name, which is part of each transactional id.
    pub group: String,
}

impl Transactions {
    /// With the slack for reaching an offset, this length is within the 15 minutes that a broker allows.
    pub const MAX_LENGTH: Duration = Duration::from_secs(600);

    /// Makes sure that the first `tasks` of a connector commit nothing more, unless they start again.
    pub fn fence(&self, clients: &SourceClients<'_>, tasks: usize) -> Result<(), Error> {
        for task in 0..tasks {
            let producer = self.producer(clients, task)?;
            poll_until(Instant::now() + FENCING_TIMEOUT, || producer.claim_id(TICK))?;
        }
        Ok(())
    }

    /// The producer with which a task may write.
    pub(super) fn take_over(&self, runner: &SourceRunner<'_>) -> Result<Producer, Halt> {
        let pause = || runner.sleep(TICK);
        runner.retry(BROKER, || check_brokers(&runner.clients), pause)?;
        self.await_fencing(runner)?;
        let producer = self.producer(&runner.clients, runner.context.number)?;
        runner.await_broker(|| producer.claim_id(TICK))?;
        runner.retry(BROKER, || runner.worker.catch_up(), pause)?;
        match runner.worker.fencing_state() {
            Fencing::Done => Ok(producer),
            Fencing::Needed { .. } => Err(Error::retry("the workers disagree on the number of tasks").into()),
            Fencing::Superseded => Err(Halt::Stopped),
        }
    }

    /// Waits until the tasks of earlier configs are fenced, by this task or by another.
    fn await_fencing(&self, runner: &SourceRunner<'_>) -> Result<(), Halt> {
        let started = Instant::now();
        loop {
            let old_tasks = match runner.worker.fencing_state() {
                Fencing::Done => return Ok(()),
                Fencing::Needed { old_tasks } => old_tasks,
                Fencing::Superseded => return Err(Halt::Stopped),
            };
            if runner.context.number == 0 || started.elapsed() > HEAD_START {
                let fence = || {
                    self.fence(&runner.clients, old_tasks)?;
                    runner.worker.record_fencing(old_tasks)
                };
                runner.retry(BROKER, fence, || runner.sleep(TICK))?;
            }
            runner.sleep(TICK)?;
        }
    }

    fn producer(&self, clients: &SourceClients<'_>, task: usize) -> Result<Producer, Error> {
        let id = format!("{}-{}-{task}", self.group, clients.connector);
        Producer::new(&clients.producer(task).transactional(&id, self.length + SLACK))
    }
}

/// Offsets that went to another Kafka would never be read back.
fn check_brokers(clients: &SourceClients<'_>) -> Result<(), Error> {
    let producer = clients.producer(0);
    if producer.get("bootstrap.servers") == clients.worker.get("bootstrap.servers") {
        return Ok(());
    }
    match (cluster_id(&producer), cluster_id(clients.worker)) {
        (Some(own), Some(workers)) if own == workers => Ok(()),
        (Some(_), Some(_)) => Err(Error::config(
            "bootstrap.servers: under exactly once, a source must write to the Kafka that holds its offsets",
        )),
        _ => Err(Error::outage(BROKER, "it has not told its cluster's id")),
    }
}
