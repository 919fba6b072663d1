//! The driver of a sink that is replayed: it pins a cut, and then publishes it.

use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::{ConsumerRecord, GroupConsumer, Partition};
use culvert_plugin::{
    CutStart, Placement, Publication, ReplayableSink, Room, SinkTask, StoredOffsets, Unfinished,
};
use culvert_record::Record;
use jiff::{Timestamp, Unit};

use super::commit::Commit;
use super::driver::{Driver, Storing};
use super::progress::Progress;
use super::session::{CommitStatus, Next, Now, Session};
use crate::TICK;

/// How long a rotating sink's cut that has ended waits for others, with which it shares its commits.
const ROUND_TIME: Duration = Duration::from_secs(1);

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

    /// Opens the sink's cut, unless it has one.
    #[inline]
    fn begin(&mut self, progress: &Progress, now: Now) {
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
    }

    fn pin(
        &mut self,
        session: &mut Session<impl GroupConsumer>,
        time: Timestamp,
        now: Now,
    ) -> Result<CommitStatus, Error> {
        let is_refused = matches!(self.state, State::Refuse { .. });
        let readings = |index| self.sink.as_rotating().map_or(Vec::new(), |sink| sink.readings(index));
        session.commit(now, |progress| progress.pins(time, is_refused, readings))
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
        self.begin(progress, now);
        self.sink.put(progress.source(index), record)
    }

    fn make_room(&mut self, progress: &mut Progress, now: Now) -> Result<Room, Error> {
        let room = self.sink.make_room(whole_milliseconds(now.wall_clock), TICK)?;
        for index in self.sink.as_rotating().map(|sink| sink.take_ended()).unwrap_or_default() {
            self.begin(progress, now);
            progress.end_cut(index);
        }
        Ok(room)
    }

    fn flush_interval(&mut self, configured: Duration) -> Duration {
        if self.sink.as_rotating().is_some() { configured.min(ROUND_TIME) } else { configured }
    }

    fn end_cut(&mut self, progress: &mut Progress, index: usize, now: Now) {
        self.begin(progress, now);
        if let Some(sink) = self.sink.as_rotating() {
            sink.end_cut(index);
        }
        progress.end_cut(index);
    }

    fn unfinished(&mut self) -> Unfinished {
        self.sink.as_rotating().map(|sink| sink.unfinished()).unwrap_or_default()
    }

    fn store(&mut self, session: &mut Session<impl GroupConsumer>, now: Now) -> Result<Storing, Error> {
        let Some(time) = self.cut_time else {
            let has_dead_letters = session.errors.flush(TICK)?.is_pending();
            return Ok(if has_dead_letters { Storing::Pending(Next::AtOnce) } else { Storing::Done });
        };
        match &self.state {
            State::Pin => {
                let CommitStatus::Done { sent } = self.pin(session, time, now)? else {
                    return Ok(Storing::Pending(Next::Within(TICK)));
                };
                for (index, _) in session.progress.mismatched() {
                    self.sink.note_mismatch(session.progress.source(index));
                }
                self.state = State::Publish { pinned: sent };
                Ok(Storing::Pending(Next::AtOnce))
            }
            State::Publish { pinned } => self.publish(session, *pinned, now),
            State::Refuse { cause } => {
                let refusal = Error::config(cause.clone());
                match self.pin(session, time, now)? {
                    CommitStatus::Done { .. } => Err(refusal),
                    CommitStatus::Pending | CommitStatus::Failed => Ok(Storing::Pending(Next::Within(TICK))),
                }
            }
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
