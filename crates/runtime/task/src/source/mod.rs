//! The source loop: it polls a source, and stores its offsets behind its records, or with them.
//!
//! `run` has the loop. The source writes to the `emitter`, which converts records and keeps the `offsets`. The `sender`
//! takes the records to the broker, in `transactions` if the worker delivers exactly once.

mod allowance;
mod emitter;
mod offsets;
mod refusals;
mod run;
mod sender;
mod topics;
mod transactions;

use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::{Error, Service};
use culvert_kafka::{BROKER, Properties};
use culvert_plugin::{Halt, SourceConnector};

pub use self::offsets::{Offset, OffsetEntries, Offsets};
pub use self::topics::TopicCreation;
pub use self::transactions::Transactions;
use crate::{ErrorPolicy, PipelinePlan, TICK, TaskContext};

/// The producer retries silently, so a wait this long is the only sign of an outage.
const OVERDUE: Duration = Duration::from_secs(3);

/// The offsets file or topic, as a service that can be away.
pub const OFFSET_STORE: Service = "the store of offsets";

/// What a source task needs of its worker's state. After an [`Error::Outage`], a call is repeated.
pub trait WorkerState {
    /// All of the connector's offsets that were written before the call.
    fn read_offsets(&self) -> Result<Offsets, Error>;

    /// Returns once the offsets are durable.
    fn write_offsets(&self, offsets: &[Offset]) -> Result<(), Error>;

    /// Waits until the worker knows every change of config that was made before the call.
    fn catch_up(&self) -> Result<(), Error>;

    /// Whether the task may write under exactly once, as far as the worker knows.
    fn fencing_state(&self) -> Fencing;

    /// Tells the cluster that `old_tasks` have been fenced, unless that is no longer what is needed.
    fn record_fencing(&self, old_tasks: usize) -> Result<(), Error>;
}

/// How a task stands to the tasks of its connector's earlier configs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fencing {
    /// None of the earlier tasks can commit.
    Done,
    /// The earlier tasks must be fenced before this one writes.
    Needed {
        /// How many of them may hold transactional ids.
        old_tasks: usize,
    },
    /// The connector has changed, or is no longer to run, so this task must end.
    Superseded,
}

/// A source with the rules for its topics and transactions.
#[derive(Clone)]
pub struct SourcePlan {
    /// What it reads.
    pub connector: Arc<dyn SourceConnector>,
    /// How its missing topics are created.
    pub topics: TopicCreation,
    /// `None` without exactly once.
    pub transactions: Option<Transactions>,
}

/// What the files set for the clients with which a connector writes to Kafka, without the defaults.
#[derive(Clone, Copy)]
pub struct SourceClients<'a> {
    /// The connector's name, which is part of each client's id.
    pub connector: &'a str,
    /// For its producers.
    pub producer: &'a Properties,
    /// For its admin clients.
    pub admin: &'a Properties,
    /// For the worker's own clients, which store the offsets.
    pub worker: &'a Properties,
}

impl SourceClients<'_> {
    /// The properties of a task's producer.
    pub fn producer(&self, task: usize) -> Properties {
        Properties::producer()
            .with("client.id", format!("connector-producer-{}-{task}", self.connector))
            .merged(self.producer)
    }

    /// The properties with which a task creates topics.
    pub fn admin(&self, task: usize) -> Properties {
        Properties::default()
            .with("client.id", format!("connector-adminclient-{}-{task}", self.connector))
            .merged(self.admin)
    }
}

/// A source task, on the thread that runs it.
#[derive(Clone, Copy)]
pub struct SourceRunner<'a> {
    /// The connector's name.
    pub name: &'a str,
    /// How many tasks the connector has.
    pub tasks: usize,
    /// What the task reads.
    pub source: &'a SourcePlan,
    /// The connector's transforms and converters.
    pub pipeline: &'a PipelinePlan,
    /// What becomes of a record that fails.
    pub errors: &'a ErrorPolicy,
    /// How the task reaches Kafka.
    pub clients: SourceClients<'a>,
    /// The task's place in its worker.
    pub context: &'a TaskContext,
    /// Where the connector's offsets and config are kept.
    pub worker: &'a dyn WorkerState,
}

/// The ways in which a source task waits.
impl SourceRunner<'_> {
    /// Sleeps, unless the task is stopped.
    fn sleep(&self, length: Duration) -> Result<(), Halt> {
        let started = Instant::now();
        while !self.context.controls.is_stopped() {
            match length.checked_sub(started.elapsed()) {
                Some(left) => std::thread::sleep(left.min(TICK)),
                None => return Ok(()),
            }
        }
        Err(Halt::Stopped)
    }

    /// Repeats a call through the outages of `service`, for as long as `pause` allows.
    fn retry<T, E: From<Error>>(
        &self,
        service: Service,
        mut call: impl FnMut() -> Result<T, Error>,
        pause: impl Fn() -> Result<(), E>,
    ) -> Result<T, E> {
        let outages = &self.context.resources.outages;
        loop {
            match call() {
                Ok(value) => {
                    outages.clear(service);
                    return Ok(value);
                }
                Err(Error::Outage(cause)) => outages.report(service, cause),
                Err(error) => return Err(error.into()),
            }
            pause()?;
        }
    }

    /// Repeats a call while it is pending. It goes on through a stop, which the supervisor bounds.
    #[inline]
    fn await_broker<T>(&self, mut call: impl FnMut() -> Poll<Result<T, Error>>) -> Result<T, Error> {
        let outages = &self.context.resources.outages;
        let mut pending_since: Option<Instant> = None;
        loop {
            if let Poll::Ready(outcome) = call() {
                if pending_since.is_some() && outcome.is_ok() {
                    outages.clear(BROKER);
                }
                return outcome;
            }
            self.context.controls.check_abandoned()?;
            if pending_since.get_or_insert_with(Instant::now).elapsed() > OVERDUE {
                outages.report(BROKER, "it takes no records; it is down, or a topic does not exist");
            }
        }
    }
}

pub(crate) fn check_topic_name(topic: &str) -> Result<(), Error> {
    if culvert_kafka::is_topic_name(topic) {
        return Ok(());
    }
    Err(Error::config(format!("`{topic}` is not a topic's name; give it one with a RegexRouter transform")))
}
