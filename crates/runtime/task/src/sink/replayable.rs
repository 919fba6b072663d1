//! The driver of a sink that is replayed: it pins a cut, and then publishes it.

use std::task::Poll;
use std::time::Instant;

use culvert_error::Error;
use culvert_kafka::{ConsumerRecord, GroupConsumer, Partition};
use culvert_plugin::{CutStart, Placement, Publication, ReplayableSink, SinkTask, StoredOffsets};
use culvert_record::Record;
use jiff::{Timestamp, Unit};

use super::commit::Commit;
use super::driver::{Driver, Storing};
use super::progress::Progress;
use super::session::{CommitStatus, Next, Now, Session};
use crate::TICK;

pub(super) struct ReplayableDriver {
    sink: Box<dyn ReplayableSink>,
    /// The time of the sink's open cut. There is none while every record has been filtered out.
    cut_time: Option<Timestamp>,
    state: State,
}

enum State {
    /// Committing the pins, which also proves that the partitions are still this task's.
    Pin,
    /// The partitions have been its own at least until `pinned`. A long wait for the store pins the cut again, so that a worker
    /// that wakes from a freeze publishes nothing.
    Publish { pinned: Instant },
    /// Marking the pins, so that no replay takes other data for its own. The task then fails with `cause`.
    Refuse { cause: String },
}

impl ReplayableDriver {
    pub fn new(sink: Box<dyn ReplayableSink>) -> Self {
        Self { sink, cut_time: None, state: State::Pin }
    }

    fn publish(
        &mut self,
        session: &mut Session<impl GroupConsumer>,
        pinned: Instant,
        now: Now,
    ) -> Result<Storing, Error> {
        let session_timeout = session.consumer.session_timeout();
        if session.errors.flush(TICK)?.is_ready() {
            match self.sink.publish(pinned + session_timeout * 3 / 4, TICK)? {
                Poll::Ready(Publication::Done) => {
                    self.cut_time = None;
                    self.state = State::Pin;
                    return Ok(Storing::Done);
                }
                Poll::Ready(Publication::Refused(cause)) => {
                    self.sink.discard();
                    self.state = State::Refuse { cause };
                    return Ok(Storing::Pending(Next::AtOnce));
                }
                Poll::Pending => {}
            }
        }
        if now.instant > pinned + session_timeout / 3 {
            self.state = State::Pin;
        }
        Ok(Storing::Pending(Next::AtOnce))
    }
}

impl Driver for ReplayableDriver {
    const REPLAYS: bool = true;

    fn sink(&mut self) -> &mut dyn SinkTask {
        &mut *self.sink
    }

    fn stored_offsets(&mut self, _: &[Partition]) -> Poll<Result<StoredOffsets, Error>> {
        Poll::Ready(Ok(StoredOffsets::default()))
    }

    fn adopt(&self, commit: &mut Commit) {
        if commit.series != self.sink.series() {
            commit.link.previous = None;
        }
        commit.series = self.sink.series();
    }

    #[inline]
    fn known_error(&self, _: &Partition, _: i64) -> Option<Error> {
        None
    }

    #[inline]
    fn put(
        &mut self,
        progress: &Progress,
        index: usize,
        _: &impl ConsumerRecord,
        record: &Record<'_>,
        now: Now,
    ) -> Result<Placement, Error> {
        if self.cut_time.is_none() {
            let replay = progress.replay_time();
            let time = replay.unwrap_or_else(|| whole_milliseconds(now.wall_clock));
            self.sink.begin(CutStart {
                time,
                is_replay: replay.is_some(),
                owns_names: progress.owns_names(),
            });
            self.cut_time = Some(time);
        }
        self.sink.put(progress.source(index), record)
    }

    fn is_full(&self) -> bool {
        false
    }

    fn store(&mut self, session: &mut Session<impl GroupConsumer>, now: Now) -> Result<Storing, Error> {
        let Some(time) = self.cut_time else {
            let has_dead_letters = session.errors.flush(TICK)?.is_pending();
            return Ok(if has_dead_letters { Storing::Pending(Next::AtOnce) } else { Storing::Done });
        };
        match &self.state {
            State::Pin => {
                let CommitStatus::Done { sent } =
                    session.commit(now, |progress| progress.pins(time, false))?
                else {
                    return Ok(Storing::Pending(Next::Within(TICK)));
                };
                self.state = State::Publish { pinned: sent };
                Ok(Storing::Pending(Next::AtOnce))
            }
            State::Publish { pinned } => self.publish(session, *pinned, now),
            State::Refuse { cause } => match session.commit(now, |progress| progress.pins(time, true))? {
                CommitStatus::Done { .. } => Err(Error::config(cause.clone())),
                CommitStatus::Pending | CommitStatus::Failed => Ok(Storing::Pending(Next::Within(TICK))),
            },
        }
    }

    fn discard(&mut self) {
        self.sink.discard();
        self.cut_time = None;
        self.state = State::Pin;
    }
}

/// A pin keeps no more of a time.
fn whole_milliseconds(time: Timestamp) -> Timestamp {
    let truncation = jiff::TimestampRound::new().smallest(Unit::Millisecond).mode(jiff::RoundMode::Trunc);
    time.round(truncation).unwrap_or(time)
}
