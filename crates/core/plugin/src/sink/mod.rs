//! What a sink implements.

pub(crate) mod replayable;
pub(crate) mod rotating;
pub(crate) mod transactional;

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use culvert_config::Section;
use culvert_error::Error;
use culvert_record::{Packing, Record};
use jiff::Timestamp;

use self::replayable::ReplayableSink;
use self::transactional::TransactionalSink;
use crate::{Outages, Plugin, ProbeReport, Share, WorkerContext};

/// A sink connector class. Its section is the whole connector file.
pub type SinkPlugin = Plugin<fn(&Section<'_>, &WorkerContext) -> Option<Arc<dyn SinkConnector>>>;

/// What one sink task gets from its worker.
#[derive(Clone)]
pub struct Resources {
    /// Where requests run while the task's own thread encodes.
    pub runtime: tokio::runtime::Handle,
    /// How much memory and spill space it may take. A cut keeps the memory that it began with.
    pub share: Share,
    /// The folder for what does not fit in memory.
    pub spill_dir: PathBuf,
    /// Where to say what the task is waiting for.
    pub outages: Outages,
    /// The settings of the connector's topics.
    pub topic_setting: TopicSetting,
    /// The topics that all of the connector's tasks read.
    pub input_topics: InputTopics,
}

/// Asks the broker for a topic's setting, by the topic and the key, and waits for that. `None` if it does not say.
pub type TopicSetting = Arc<dyn Fn(&str, &str) -> Option<String> + Send + Sync>;

/// Asks the broker for a connector's topics, and waits for that.
pub type InputTopics = Arc<dyn Fn() -> Result<Vec<InputTopic>, Error> + Send + Sync>;

/// A topic that a connector reads.
pub struct InputTopic {
    /// Its name in Kafka.
    pub name: String,
    /// The name that the transforms give to an ordinary record of it.
    pub routed_name: String,
    /// How many partitions it has.
    pub partitions: usize,
}

/// A configured sink.
pub trait SinkConnector: Any + Send + Sync {
    /// What becomes of `topic`, for `check` to show. It completes "the connector writes …".
    fn sample(&self, topic: &str) -> String;

    /// The Java class of its tasks, which the REST API names.
    fn task_class(&self) -> &'static str;

    /// Where it keeps offsets of its own, if they count even after a reset of the group's.
    fn own_offsets(&self) -> Option<String> {
        None
    }

    /// The memory that a task needs, whatever its share is.
    fn min_memory_bytes(&self) -> usize;

    /// Fails as a task would on a made-up record, as far as that shows without the destination. `warnings` are for keys
    /// that such records leave without an effect.
    fn try_record(&self, _record: &Record<'_>, _warnings: &mut Vec<String>) -> Result<(), Error> {
        Ok(())
    }

    /// Tries the destination, and writes nothing. `topics` are those that it would get, as transforms name them.
    fn probe(&self, resources: &Resources, topics: &[String], report: &mut ProbeReport) -> Result<(), Error>;

    /// Makes a task, on the thread that will run it.
    fn task(self: Arc<Self>, resources: Resources) -> Result<SinkKind, Error>;
}

/// A task, by the way in which it survives a crash.
pub enum SinkKind {
    /// It writes the same cut again.
    Replayable(Box<dyn ReplayableSink>),
    /// It writes a cut whole or not at all.
    Transactional(Box<dyn TransactionalSink>),
}

/// Whether the open cut takes more records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Room {
    /// It does.
    Free,
    /// It will, once requests under way have finished.
    Busy,
    /// It should be published now.
    Full,
}

/// What the open cut holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// In memory.
    pub buffered_bytes: usize,
    /// On the disk.
    pub spilled_bytes: u64,
}

/// Gathers records into a *cut*, and makes the cut visible only when told to. This is the part that both
/// [kinds](SinkKind) of task have.
///
/// No call blocks for longer than its `timeout`, since the caller has a consumer group to serve. A task waits out
/// outages by itself. An [`Error::Outage`] from any call but `put` says that the cut is beyond repair, and must be
/// discarded and read again.
pub trait SinkTask {
    /// Whether [`Record::headers`] is read at all.
    fn reads_headers(&self) -> bool;

    /// The packing in which a record's value may come, if any.
    fn value_packing(&self) -> Option<Packing> {
        None
    }

    /// Works off the records that the open cut has taken, and says whether it takes more. It is called before each batch.
    fn make_room(&mut self, now: Timestamp, timeout: Duration) -> Result<Room, Error>;

    /// What the open cut holds, for the metrics.
    fn footprint(&self) -> Footprint;

    /// Drops the open cut, however far it has come.
    fn discard(&mut self);
}
