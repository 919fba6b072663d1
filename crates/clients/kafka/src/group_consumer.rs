//! All that a sink task asks of Kafka. [`Consumer`](crate::Consumer) is the real thing, and tests have a model.

use std::time::Duration;

use culvert_error::Error;

use crate::{Checkpoint, LogState, Partition, Reply, TopicState};

/// What `auto.offset.reset` asks for where the group has no usable offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffsetReset {
    /// The start of the log.
    Earliest,
    /// The end of the log.
    Latest,
    /// An error.
    None,
}

/// A record as Kafka holds it.
pub trait ConsumerRecord {
    /// The record's offset.
    fn offset(&self) -> i64;
    /// The record's timestamp, in milliseconds since the epoch.
    fn timestamp(&self) -> Option<i64>;
    /// The record's key.
    fn key(&self) -> Option<&[u8]>;
    /// The record's value.
    fn value(&self) -> Option<&[u8]>;
    /// The names and values of the record's headers, in order.
    fn headers(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)>;
}

/// One thing that was fetched. An `index` is a place in [`GroupConsumer::partitions`].
pub enum Delivery<'a, R> {
    /// A record.
    Record {
        /// The record's partition.
        index: usize,
        /// The record's contents.
        record: &'a R,
    },
    /// A partition has nothing more, for now.
    End {
        /// The partition.
        index: usize,
        /// The next offset to read. It lies past any transaction markers and aborted records.
        offset: i64,
    },
    /// A partition's log no longer has the next offset. Nothing more of it comes before a
    /// [reconnect](GroupConsumer::reconnect).
    OutOfRange {
        /// The partition.
        index: usize,
        /// Where a new leader's log parts from what was read, if that is the cause.
        diverged_at: Option<i64>,
    },
    /// Fetching did not work.
    Failed(Error),
}

/// A member of a consumer group that leaves every decision to its owner.
///
/// Its assignment changes only when the owner says so, which lets that finish with a partition first. It never
/// chooses an offset: a partition is read only from where [`start`](Self::start) has put it. Whatever arrives
/// unparks the thread that made the consumer.
pub trait GroupConsumer {
    /// The type of the records that the consumer delivers.
    type Record: ConsumerRecord;

    /// The assignment, sorted. Every list of partitions that goes in or comes out is parallel to it.
    fn partitions(&self) -> &[Partition];

    /// The configured `auto.offset.reset`.
    fn offset_reset(&self) -> OffsetReset;

    /// How long after a commit was sent the group cannot yet have evicted this member for its silence.
    fn session_timeout(&self) -> Duration;

    /// Serves the group, which evicts a member that does not. A transient error says that no broker can be reached.
    fn poll_group(&mut self) -> Result<(), Error>;

    /// Whether the group has given this member an assignment, even an empty one, and has not taken it back.
    fn has_joined(&self) -> bool;

    /// Whether the group has evicted this member, so that others may own its partitions already.
    fn is_evicted(&self) -> bool;

    /// Whether the group waits for [`rebalance`](Self::rebalance). Nothing more is fetched until then.
    fn must_rebalance(&self) -> bool;

    /// Takes on the assignment that the group has made, with every partition paused. No commit may be under way,
    /// since it could be sent under the next generation.
    fn rebalance(&mut self) -> Result<(), Error>;

    /// Leaves the group, and joins it as a new client with new connections. Drop every [`Reply`] first.
    fn reconnect(&mut self) -> Result<(), Error>;

    /// Asks whether any subscribed topic exists. If none does, the group assigns nothing.
    fn has_topics(&mut self) -> Reply<bool>;

    /// Asks which topic each partition's name stands for now.
    fn topic_states(&mut self) -> Reply<Vec<TopicState>>;

    /// Asks for each partition's topic id, and after that for the offsets of its log.
    fn log_states(&mut self) -> Reply<Vec<LogState>>;

    /// The group's checkpoints. It waits a few seconds at most.
    fn committed(&mut self) -> Result<Vec<Option<Checkpoint>>, Error>;

    /// Commits checkpoints by index. A commit that fails may still have landed, in whole or in part.
    fn commit(&mut self, checkpoints: &[(usize, Checkpoint)]) -> Reply<()>;

    /// Drops what has been fetched, and reads each partition from its offset. Those without one are paused. After an
    /// error, the positions are unknown until a [reconnect](Self::reconnect).
    fn start(&mut self, offsets: &[Option<i64>]) -> Result<(), Error>;

    /// Stops fetching a partition until the next [`start`](Self::start). What is in hand is still delivered.
    fn pause(&mut self, index: usize);

    /// Gets a batch for [`peek`](Self::peek), unless some of the last one is left. It does not wait.
    fn fetch(&mut self);

    /// The batch's next delivery, which stays the next until [`advance`](Self::advance).
    fn peek(&self) -> Option<Delivery<'_, Self::Record>>;

    /// Moves past one delivery.
    fn advance(&mut self);
}
