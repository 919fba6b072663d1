//! Replayable sinks whose cuts stay open until a rotation policy ends them.

use std::time::Instant;

use jiff::Timestamp;

/// The most [readings](ClockReading) that a partition's pin has room for. A broker takes 4 KB of commit metadata.
pub const MAX_READINGS: usize = 100;

/// A [replayable sink](crate::ReplayableSink) that has a cut for each partition, and says itself where each ends.
///
/// A *round* is all the cuts that have ended since the last commit. They share their pins, and what the replayable
/// sink's methods say of a cut holds for a round: `begin` opens one, and `publish` stores it. The unfinished cuts
/// outlast it, but not a `discard`. An `index` is that of an [`InputPartition`](crate::InputPartition).
pub trait RotatingSink {
    /// Ends a partition's unfinished cut, if it has one.
    fn end_cut(&mut self, index: usize);

    /// The partitions whose cuts `make_room` has ended since the last call.
    fn take_ended(&mut self) -> Vec<usize>;

    /// What a replay of a partition's ended cuts needs besides their records. There are at most [`MAX_READINGS`].
    fn readings(&self, index: usize) -> Vec<ClockReading>;

    /// What the unfinished cuts hold, for the metrics.
    fn unfinished(&self) -> Unfinished;
}

/// The wall clock's part in a partition's names and cuts, from one record on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockReading {
    /// The first offset that it applies to.
    pub offset: i64,
    /// What the clock read, in whole milliseconds.
    pub time: Timestamp,
    /// Whether a cut has ended before that offset, for a reason that the records do not show.
    pub starts_cut: bool,
}

/// The records that wait in unfinished cuts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unfinished {
    /// How many there are.
    pub records: u64,
    /// When the first of them was read.
    pub since: Option<Instant>,
}
