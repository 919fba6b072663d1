//! The part of the loop that depends on how a sink survives a crash.

use std::task::Poll;
use std::time::Duration;

use culvert_error::Error;
use culvert_kafka::{ConsumerRecord, GroupConsumer, Partition};
use culvert_plugin::{Placement, Room, SinkTask, StoredOffsets, Unfinished};
use culvert_record::Record;

use super::commit::Commit;
use super::progress::Progress;
use super::session::{Next, Now, Session};

/// How far storing a cut has come.
pub(super) enum Storing {
    Pending(Next),
    /// The cut is durable, and its offsets may be committed.
    Done,
}

/// Takes a cut from its first record until it is stored.
pub(super) trait Driver {
    /// Whether a commit may hold a pin, which must be replayed even if the task is about to stop.
    const REPLAYS: bool;

    fn sink(&mut self) -> &mut dyn SinkTask;

    /// The offsets that the sink keeps itself, by index.
    fn stored_offsets(&mut self, partitions: &[Partition]) -> Poll<Result<StoredOffsets, Error>>;

    /// Makes a commit this sink's own. Another config, even of another kind of sink, may have written it.
    fn adopt(&self, commit: &mut Commit);

    /// The error that a record has met in an earlier attempt at this cut, if that has to end the task.
    fn known_error(&self, partition: &Partition, offset: i64) -> Option<Error>;

    /// Gives the sink a record of the partition at `index`, and opens its cut if it is the first.
    fn put(
        &mut self,
        progress: &Progress,
        index: usize,
        original: &impl ConsumerRecord,
        record: &Record<'_>,
        now: Now,
    ) -> Result<Placement, Error>;

    /// See [`SinkTask::make_room`]. It tells `progress` of any cut that a rotating sink ends meanwhile.
    fn make_room(&mut self, progress: &mut Progress, now: Now) -> Result<Room, Error>;

    /// How long after its first change a cut is stored, given the worker's `offset.flush.interval.ms`.
    fn flush_interval(&mut self, configured: Duration) -> Duration {
        configured
    }

    /// Ends a partition's unfinished cut, which only a rotating sink has.
    fn end_cut(&mut self, _progress: &mut Progress, _index: usize, _now: Now) {}

    /// What a rotating sink's unfinished cuts hold.
    fn unfinished(&mut self) -> Unfinished {
        Unfinished::default()
    }

    /// Works on storing the cut, to which nothing more is added.
    fn store(&mut self, session: &mut Session<impl GroupConsumer>, now: Now) -> Result<Storing, Error>;

    /// Drops the cut, however far it has come.
    fn discard(&mut self);
}
