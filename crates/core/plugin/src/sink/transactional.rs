//! Sinks that write a cut whole or not at all.

use std::task::Poll;
use std::time::Duration;

use culvert_error::Error;
use culvert_record::{Record, TopicId};

use super::SinkTask;

/// A sink whose cut is a transaction. It is never replayed. To store each record once, it keeps the partitions'
/// offsets in that same transaction.
///
/// A call that is pending is repeated with the same arguments, unless the cut is discarded.
pub trait TransactionalSink: SinkTask {
    /// Comes before the first cut, and after each that was discarded. It gives what the sink has stored for each
    /// topic and partition.
    fn resume(&mut self, partitions: &[(&str, i32)], timeout: Duration)
    -> Poll<Result<StoredOffsets, Error>>;

    /// Opens a cut. There is none open.
    fn begin(&mut self);

    /// Adds a record, or fails and leaves the cut as it was.
    fn put(&mut self, record: &Record<'_>) -> Result<(), Error>;

    /// Does all but commit. `ends` has the offset after the cut for each partition that is part of
    /// it, by its index in the last `resume`. The records that it returns are left out of the cut.
    fn prepare(
        &mut self,
        ends: &[(usize, StoredOffset)],
        timeout: Duration,
    ) -> Poll<Result<Vec<Rejection>, Error>>;

    /// Commits the cut, which may hold no record. Once that is durable, the cut is closed.
    fn commit(&mut self, timeout: Duration) -> Poll<Result<(), Error>>;
}

/// The offsets that a sink keeps. The default is for one that keeps none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StoredOffsets {
    /// When they count for more than the group's.
    pub precedence: Precedence,
    /// For each partition, one offset of each epoch. It is empty if the sink keeps none.
    pub partitions: Vec<Vec<StoredOffset>>,
    /// Why the sink keeps none although it should, and what would mend that. The status shows it.
    pub caveat: Option<String>,
}

/// Whose offset counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precedence {
    /// The group's, since the sink keeps none.
    #[default]
    Group,
    /// The sink's, if it is of the epoch that the group's commit names. So a reset of the group wins.
    Epoch,
    /// The sink's, for as long as the topic lives.
    Sink,
}

/// The first offset of a partition that is not yet stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredOffset {
    /// Names the time between two resets of the group's offset. `None` if the sink has no place for it.
    pub epoch: Option<i64>,
    /// The topic that the offset belongs to, if that is known.
    pub topic_id: Option<TopicId>,
    /// The offset itself.
    pub offset: i64,
}

/// A record that was put, but that the destination has refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// How many records the cut took before it.
    pub index: usize,
    /// An [`Error::Record`].
    pub cause: Error,
}
