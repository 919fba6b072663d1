use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use culvert_config::Section;
use culvert_record::Record;
use jiff::Timestamp;

use crate::{Failure, Outages, Plugin, Share};

/// A sink connector class. Its section is the whole connector file.
pub type SinkPlugin = Plugin<fn(&Section<'_>) -> Option<Arc<dyn SinkConnector>>>;

/// One task's share of the worker.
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
}

/// A configured sink.
pub trait SinkConnector: Any + Send + Sync {
    /// What becomes of `topic`, for `check` to show. It completes "the connector writes …".
    fn sample(&self, topic: &str) -> String;

    /// The Java class of its tasks, which the REST API names.
    fn task_class(&self) -> &'static str;

    /// Where it keeps offsets of its own, if it does. They count for more than the group's.
    fn own_offsets(&self) -> Option<String> {
        None
    }

    /// The memory that a task needs, whatever its share is.
    fn least_memory_bytes(&self) -> usize;

    /// Tries the destination, and writes nothing.
    fn probe(&self, resources: &Resources) -> Result<(), Failure>;

    /// Makes a task, on the thread that will run it.
    fn task(&self, resources: Resources) -> Result<Box<dyn SinkTask>, Failure>;
}

/// What a cut's output may depend on, besides its records and the config.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CutStart {
    /// The cut's one reading of the clock.
    pub time: Timestamp,
    /// Whether its end is fixed already, so that it must never report [`Room::Full`].
    pub replay: bool,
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

/// Gathers records into a *cut*, and makes the cut visible only when told to.
///
/// Unless the sink is [`Transactional`], the same records, [`CutStart::time`] and config must give
/// the same output, and publishing it twice must equal publishing it once: that is how a replay
/// repairs a crash. No call blocks for longer than its `patience`, since the caller has a consumer
/// group to attend to.
///
/// A task waits out outages by itself. A [`Failure::Outage`] from any call but `put` says that the
/// cut is beyond repair, and must be discarded and read again.
pub trait SinkTask {
    /// The same task, if its cuts are transactions.
    fn transactional(&mut self) -> Option<&mut dyn Transactional> {
        None
    }

    /// Whether [`Record::headers`] is read at all.
    fn reads_headers(&self) -> bool;

    /// Whether a record's value may be [packed](culvert_record::Datum::packed).
    fn takes_packed_values(&self) -> bool {
        false
    }

    /// Opens a cut. There is none open.
    fn begin(&mut self, start: CutStart);

    /// Adds a record that was read from `source_topic`, or fails and leaves the cut as it was.
    /// Returns a hash of where it will go, by which a replay is compared with the first attempt.
    fn put(&mut self, source_topic: &str, record: &Record<'_>) -> Result<u64, Failure>;

    /// Asked before each batch of records.
    fn room(&mut self, now: Timestamp, patience: Duration) -> Result<Room, Failure>;

    /// Works on making the cut visible, which may hold no record. Once that is done and durable, the cut is closed.
    fn publish(&mut self, patience: Duration) -> Poll<Result<(), Failure>>;

    /// For the metrics.
    fn footprint(&self) -> Footprint;

    /// Drops the open cut, however far it has come.
    fn discard(&mut self);
}

/// A sink whose cut is a transaction, which [`SinkTask::publish`] commits. It is never replayed.
/// To store each record once, it keeps the partitions' offsets in that same transaction.
///
/// A call that is pending is repeated with the same arguments, unless the cut is discarded.
pub trait Transactional {
    /// Comes before the first cut, and after each that was discarded. For each topic and partition,
    /// it gives the offset to go on from, or `None` for the group's.
    fn resume(
        &mut self,
        partitions: &[(&str, i32)],
        patience: Duration,
    ) -> Poll<Result<Vec<Option<i64>>, Failure>>;

    /// Does all but commit. `ends` has the offset after the cut for each partition that is part of
    /// it, by its index in the last `resume`. The records that it returns are left out of the cut.
    fn prepare(&mut self, ends: &[(usize, i64)], patience: Duration)
    -> Poll<Result<Vec<Rejection>, Failure>>;
}

/// A record that was put, but that the destination has refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// How many records the cut took before it.
    pub index: usize,
    /// The cause and the likely fix.
    pub cause: String,
}
