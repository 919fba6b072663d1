//! Sinks that survive a crash by writing the same cut again.

use std::ops::Range;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_record::{Record, TopicId};
use jiff::Timestamp;

use super::SinkTask;
use super::rotating::{ClockReading, RotatingSink};

/// A sink that stores a cut as named objects.
///
/// The same records, [`CutStart::time`] and config must give the same objects, and publishing them twice must equal
/// publishing them once: that is how a replay repairs a crash.
pub trait ReplayableSink: SinkTask {
    /// Equal for configs that give the same names in the same place. An object links only to one of its own series.
    fn series(&self) -> u32;

    /// Opens a cut. There is none open.
    fn begin(&mut self, start: CutStart);

    /// Adds a record, or fails and leaves the cut as it was.
    fn put(&mut self, source: &InputPartition, record: &Record<'_>) -> Result<Placement, Error>;

    /// Notes, before a replay is published, that a partition has not come out as it did the first time. The objects of
    /// that attempt may then hold records that this one lacks.
    fn note_mismatch(&mut self, _source: &InputPartition) {}

    /// Works on making the cut visible. Once that is done and durable, the cut is closed.
    ///
    /// The partitions are this task's until `lease_end`. After that, nothing may start to become visible before a
    /// later call extends the lease.
    fn publish(&mut self, lease_end: Instant, timeout: Duration) -> Poll<Result<Publication, Error>>;

    /// The sink itself, if its cuts stay open until a policy of its own ends them.
    fn as_rotating(&mut self) -> Option<&mut dyn RotatingSink> {
        None
    }
}

/// What a cut's output may depend on, besides its records and the config.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CutStart {
    /// The cut's one reading of the clock.
    pub time: Timestamp,
    /// Whether its end is fixed already, so that it must never report [`Room::Full`](crate::Room::Full).
    pub is_replay: bool,
    /// Whether an object that has one of its names, and cannot be read, may be taken for an earlier attempt's.
    pub owns_names: bool,
}

/// Where a record was read, before any transform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputPartition {
    /// Its place among the task's partitions, which holds until the next [`discard`](SinkTask::discard).
    pub index: usize,
    /// The topic's name.
    pub topic: String,
    /// The topic's id, if the broker has ids.
    pub topic_id: Option<TopicId>,
    /// The partition's number.
    pub number: i32,
    /// What comes before the partition's next object.
    pub link: Link,
    /// In a replay, the readings that the partition's pin holds.
    pub readings: Vec<ClockReading>,
}

/// What comes before an object, by which a missing one shows. A partition's objects are in the order of their first
/// records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// The first offset of the object before it, if that is known.
    pub previous: Option<i64>,
    /// The offsets since then that were removed before they were read.
    pub gap: Option<Range<i64>>,
}

/// Where a record has gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// A hash of its object's name, by which a replay is compared with the first attempt.
    pub name_hash: u64,
    /// Whether it is the first record of an object that carries the [`Link`], and that the next one can link to.
    pub starts_object: bool,
    /// Whether it is the first record of a [rotating sink](RotatingSink)'s cut. Any earlier cut has then ended.
    pub starts_cut: bool,
    /// Whether it is the last record of such a cut.
    pub ends_cut: bool,
    /// Whether it is a tombstone that the sink leaves out, and that goes to the dead letter topic if there is one.
    pub is_dead_letter: bool,
}

/// How publishing has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Publication {
    /// Every object is stored.
    Done,
    /// One of the names belongs to other data, which is left as it is. The text gives the ways out. The sink has
    /// dropped its requests, and publishes no more of the cut.
    Refused(String),
}
