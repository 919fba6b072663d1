//! Sinks that write a cut whole or not at all.

use std::task::Poll;
use std::time::Duration;

use culvert_record::Record;

use crate::{Failure, SinkTask};

/// A sink whose cut is a transaction. It is never replayed. To store each record once, it keeps the partitions'
/// offsets in that same transaction.
///
/// A call that is pending is repeated with the same arguments, unless the cut is discarded.
pub trait TransactionalSink: SinkTask {
    /// Comes before the first cut, and after each that was discarded. For each topic and partition,
    /// it gives the offset to go on from, or `None` for the group's.
    fn resume(
        &mut self,
        partitions: &[(&str, i32)],
        timeout: Duration,
    ) -> Poll<Result<Vec<Option<i64>>, Failure>>;

    /// Opens a cut. There is none open.
    fn begin(&mut self);

    /// Adds a record, or fails and leaves the cut as it was.
    fn put(&mut self, record: &Record<'_>) -> Result<(), Failure>;

    /// Does all but commit. `ends` has the offset after the cut for each partition that is part of
    /// it, by its index in the last `resume`. The records that it returns are left out of the cut.
    fn prepare(&mut self, ends: &[(usize, i64)], timeout: Duration) -> Poll<Result<Vec<Rejection>, Failure>>;

    /// Commits the cut, which may hold no record. Once that is durable, the cut is closed.
    fn commit(&mut self, timeout: Duration) -> Poll<Result<(), Failure>>;
}

/// A record that was put, but that the destination has refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// How many records the cut took before it.
    pub index: usize,
    /// The cause and the likely fix.
    pub cause: String,
}
