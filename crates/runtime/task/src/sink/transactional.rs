//! The driver of a sink whose cut is a transaction: it prepares the cut, deals with the records that the sink has
//! refused, and commits.

use std::collections::VecDeque;
use std::task::Poll;

use culvert_error::Error;
use culvert_kafka::{ConsumerRecord, GroupConsumer, Partition};
use culvert_plugin::{Link, Placement, Rejection, Room, Share, SinkTask, StoredOffsets, TransactionalSink};
use culvert_record::Record;

use super::commit::Commit;
use super::driver::{Driver, Storing};
use super::progress::Progress;
use super::session::{Next, Now, Session};
use crate::TICK;
use crate::errors::Original;
use crate::pipeline::Fault;

pub(super) struct TransactionalDriver {
    sink: Box<dyn TransactionalSink>,
    share: Share,
    /// Whether dead letters or the log need a refused record as Kafka held it.
    keeps_originals: bool,
    state: State,
    unconfirmed: Unconfirmed,
    barriers: Vec<Barrier>,
}

enum State {
    /// The sink has no cut.
    Idle,
    /// It takes records, and is then prepared.
    Open,
    /// It has refused these records, which are still to be dealt with.
    Rejecting(VecDeque<Rejection>),
    Committing,
}

/// What is kept of the records in an open transaction, since any of them may yet be refused.
#[derive(Default)]
struct Unconfirmed {
    /// The partition's index and the offset of each.
    places: Vec<(usize, i64)>,
    /// Parallel to `places`, or empty.
    originals: Vec<Original>,
    original_bytes: usize,
}

/// A refused record that ends the task. The cut is read again, to store the records before it.
struct Barrier {
    partition: Partition,
    offset: i64,
    error: Error,
}

impl TransactionalDriver {
    pub fn new(sink: Box<dyn TransactionalSink>, share: Share, keeps_originals: bool) -> Self {
        Self {
            sink,
            share,
            keeps_originals,
            state: State::Idle,
            unconfirmed: Unconfirmed::default(),
            barriers: Vec::new(),
        }
    }

    #[inline]
    fn open(&mut self) {
        if matches!(self.state, State::Idle) {
            self.sink.begin();
            self.state = State::Open;
        }
    }

    /// Hands a refused record to `errors.*`. It is pending if its dead letter has to wait.
    fn reject(
        &mut self,
        session: &mut Session<impl GroupConsumer>,
        Rejection { index, cause }: &Rejection,
    ) -> Poll<Result<(), Error>> {
        let (partition, offset) = self.unconfirmed.places[*index];
        let partition = &session.consumer.partitions()[partition];
        let fault = Fault::of_sink(cause.clone());
        let unkept = Original::default();
        let original = self.unconfirmed.originals.get(*index).unwrap_or(&unkept);
        match session.errors.handle(&fault, partition, offset, original, TICK) {
            Poll::Ready(Err(error @ Error::Record(_))) => {
                let cause = format!("{partition}, offset {offset} is refused, so the cut must end before it");
                self.barriers.push(Barrier { partition: partition.clone(), offset, error });
                Poll::Ready(Err(Error::retry(cause)))
            }
            outcome => outcome,
        }
    }
}

impl Driver for TransactionalDriver {
    const REPLAYS: bool = false;

    fn sink(&mut self) -> &mut dyn SinkTask {
        &mut *self.sink
    }

    fn stored_offsets(&mut self, partitions: &[Partition]) -> Poll<Result<StoredOffsets, Error>> {
        let partitions: Vec<_> =
            partitions.iter().map(|partition| (&*partition.topic, partition.number)).collect();
        self.sink.resume(&partitions, TICK)
    }

    fn adopt(&self, commit: &mut Commit) {
        commit.pin = None;
        commit.link = Link::default();
    }

    #[inline]
    fn known_error(&self, partition: &Partition, offset: i64) -> Option<Error> {
        let is_here = |barrier: &&Barrier| barrier.offset == offset && barrier.partition == *partition;
        self.barriers.iter().find(is_here).map(|barrier| barrier.error.clone())
    }

    #[inline]
    fn put(
        &mut self,
        _: &Progress,
        index: usize,
        original: &impl ConsumerRecord,
        record: &Record<'_>,
        _: Now,
    ) -> Result<Placement, Error> {
        self.open();
        self.sink.put(record)?;
        self.unconfirmed.places.push((index, original.offset()));
        if self.keeps_originals {
            let original = Original::of(original);
            self.unconfirmed.original_bytes += original.memory_bytes();
            self.unconfirmed.originals.push(original);
        }
        Ok(Placement::default())
    }

    fn make_room(&mut self, _: &mut Progress, now: Now) -> Result<Room, Error> {
        let kept_bytes = self.unconfirmed.original_bytes + size_of_val(&*self.unconfirmed.places);
        Ok(match self.sink.make_room(now.wall_clock, TICK)? {
            Room::Free if kept_bytes > self.share.memory_bytes() / 4 => Room::Full,
            room => room,
        })
    }

    fn store(&mut self, session: &mut Session<impl GroupConsumer>, _: Now) -> Result<Storing, Error> {
        match &mut self.state {
            State::Idle if session.progress.ends().is_empty() => return Ok(Storing::Done),
            // The sink's own offsets must also move past records that are filtered out.
            State::Idle => self.open(),
            State::Open => {
                if let Poll::Ready(rejections) = self.sink.prepare(&session.progress.ends(), TICK)? {
                    self.state = State::Rejecting(rejections.into());
                }
            }
            State::Rejecting(rejections) => {
                let mut rejections = std::mem::take(rejections);
                while let Some(rejection) = rejections.front()
                    && self.reject(session, rejection)?.is_ready()
                {
                    rejections.pop_front();
                }
                self.state =
                    if rejections.is_empty() { State::Committing } else { State::Rejecting(rejections) };
            }
            State::Committing => {
                if session.errors.flush(TICK)?.is_ready() && self.sink.commit(TICK)?.is_ready() {
                    self.state = State::Idle;
                    self.unconfirmed = Unconfirmed::default();
                    return Ok(Storing::Done);
                }
            }
        }
        Ok(Storing::Pending(Next::AtOnce))
    }

    fn discard(&mut self) {
        self.sink.discard();
        self.state = State::Idle;
        self.unconfirmed = Unconfirmed::default();
    }
}
