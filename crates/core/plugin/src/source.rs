//! What a source implements, and what it writes to.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use culvert_config::Section;
use culvert_error::Error;
use culvert_record::{Arena, Record};
use serde_json::Value as Json;

use crate::{Outages, Plugin, ProbeReport, ValueKind, WorkerContext};

/// A source connector class. Its section is the whole connector file.
pub type SourcePlugin = Plugin<fn(&Section<'_>, &WorkerContext) -> Option<Arc<dyn SourceConnector>>>;

/// A configured source.
pub trait SourceConnector: Send + Sync {
    /// What it does, for `check` to show. It completes "the connector reads …".
    fn summary(&self) -> String;

    /// What its records' values are.
    fn value_kind(&self) -> ValueKind;

    /// A topic such as its records have, for `check`.
    fn sample_topic(&self) -> String {
        "sample".to_owned()
    }

    /// The most tasks that it has work for.
    fn max_tasks(&self) -> usize;

    /// The Java class of its tasks, which the REST API names.
    fn task_class(&self) -> &'static str;

    /// Whether its offsets say exactly where its records end, which exactly once rests on.
    fn has_offsets(&self) -> bool;

    /// Says what is wrong with an offset that a person wants to store.
    fn check_offset(&self, partition: &Json, offset: &Json) -> Result<(), String>;

    /// Tries what it would read.
    fn probe(&self, report: &mut ProbeReport) -> Result<(), Error>;

    /// Makes a task, on the thread that will run it.
    fn task(self: Arc<Self>, context: SourceContext) -> Box<dyn SourceTask>;
}

/// What one source task gets from its worker.
#[derive(Clone)]
pub struct SourceContext {
    /// Which task it is, from 0.
    pub number: usize,
    /// How many there are.
    pub tasks: usize,
    /// Where the connector had got to.
    pub offsets: Arc<dyn SourceOffsets>,
    /// Where to say what the task is waiting for.
    pub outages: Outages,
    /// Once it is set, a call that is waiting should return [`Halt::Stopped`].
    pub stop: Arc<AtomicBool>,
}

/// A connector's stored offsets.
pub trait SourceOffsets: Send + Sync {
    /// Java compares partitions as text, so their members must be in the Java connector's order.
    fn get(&self, partition: &Json) -> Option<Json>;
}

/// Why a source task cannot go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The worker is stopping.
    Stopped,
    /// After an [`Error::Outage`], a new task starts from the stored offsets.
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Reads records from outside. It waits out the outages of its own service by itself.
pub trait SourceTask {
    /// Does the next piece of work that is due, and says how long it is until more will be.
    fn poll(&mut self, emitter: &mut dyn Emitter) -> Result<Duration, Halt>;
}

/// A source task's way into Kafka.
pub trait Emitter {
    /// Transforms, converts and queues a record, and waits while the queue is full. After a halt,
    /// the record has not been taken. `place` names its origin, and is only called for a message.
    fn send<'a>(
        &mut self,
        record: Record<'a>,
        arena: &'a Arena,
        place: &dyn Fn() -> String,
    ) -> Result<(), Halt>;

    /// Leaves it to `errors.tolerance` whether the task goes on without a record that it cannot read.
    fn skip(&mut self, cause: String, place: &str) -> Result<(), Halt>;

    /// Has an offset stored, once the broker has acknowledged every record that was sent before. The offsets must
    /// then cover just those records, also when a poll ends or halts, unless [`Self::retract`] follows.
    fn advance(&mut self, partition: &Json, offset: Json);

    /// Says that some of the records that were sent lie beyond the offsets, and will be read again. The poll must
    /// send nothing more.
    fn retract(&mut self);
}
