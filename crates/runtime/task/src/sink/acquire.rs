//! Finding out where each assigned partition goes on, committing that, and starting to fetch there.
//!
//! Since every start is committed before anything is read, a position always comes from the group or the sink, and
//! never from what an earlier attempt remembers.

use std::collections::BTreeMap;
use std::ops::Range;
use std::task::Poll;

use culvert_error::Error;
use culvert_kafka::BROKER;
use culvert_kafka::{Checkpoint, GroupConsumer, LogState, Partition, Reply, TopicState};
use culvert_plugin::{Precedence, StoredOffsets};
use culvert_record::TopicId;

use super::commit::Commit;
use super::driver::Driver;
use super::progress::Progress;
use super::session::{COORDINATOR, CommitStatus, Next, Now, Restart, Session};
use super::start::{self, Found, Start};
use super::stored::{next_epoch, prefer_stored};
use crate::TICK;

/// The steps. After a failed request they start over, since the earlier answers may be outdated.
#[derive(Default)]
pub(super) enum Acquisition {
    #[default]
    AskSink,
    /// The logs are described before the group's offsets are fetched, so that a topic which is recreated meanwhile
    /// is known by its old id, and is noticed.
    DescribeLogs {
        stored: StoredOffsets,
        reply: Reply<Vec<LogState>>,
    },
    Commit {
        starts: Vec<Option<Commit>>,
        changed: Vec<(usize, Checkpoint)>,
        logs: Vec<LogState>,
    },
}

/// What a task remembers across its assignments. No position is among it.
#[derive(Default)]
pub(super) struct History {
    topic_ids: BTreeMap<String, TopicId>,
    /// The last gap that was reported for each partition, since an attempt that fails finds it again.
    gaps: BTreeMap<Partition, Range<i64>>,
}

impl Acquisition {
    /// Takes one step. `None` says that the partitions are acquired, and that the session has their progress.
    pub fn step(
        &mut self,
        session: &mut Session<impl GroupConsumer>,
        driver: &mut impl Driver,
        history: &mut History,
        now: Now,
    ) -> Result<Option<Next>, Error> {
        match self {
            Self::AskSink => {
                let Poll::Ready(stored) = driver.stored_offsets(session.consumer.partitions())? else {
                    return Ok(Some(Next::AtOnce));
                };
                session.metrics.lock().caveat.clone_from(&stored.caveat);
                *self = Self::DescribeLogs { stored, reply: session.consumer.log_states() };
            }
            Self::DescribeLogs { stored, reply } => {
                let Poll::Ready(answer) = reply.poll() else { return Ok(Some(Next::Within(TICK))) };
                let stored = std::mem::take(stored);
                *self = Self::AskSink;
                if let Some(logs) = session.retry_if_transient(BROKER, answer, now)? {
                    let committed = session.consumer.committed();
                    if let Some(checkpoints) = session.retry_if_transient(COORDINATOR, committed, now)? {
                        *self = Self::plan(session, driver, history, &stored, &checkpoints, logs, now)?;
                    }
                }
            }
            Self::Commit { starts, changed, logs } => match session.commit(now, |_| changed.clone())? {
                CommitStatus::Pending => return Ok(Some(Next::Within(TICK))),
                CommitStatus::Failed => *self = Self::AskSink,
                CommitStatus::Done { .. } => {
                    history.note_topics(session.consumer.partitions(), starts);
                    start_fetching(session, std::mem::take(starts), logs);
                    return Ok(None);
                }
            },
        }
        Ok(Some(Next::AtOnce))
    }

    /// Decides on each partition's start. One whose log was not found has none.
    fn plan(
        session: &Session<impl GroupConsumer>,
        driver: &impl Driver,
        history: &mut History,
        stored: &StoredOffsets,
        checkpoints: &[Option<Checkpoint>],
        logs: Vec<LogState>,
        now: Now,
    ) -> Result<Self, Error> {
        let (mut starts, mut changed) = (Vec::new(), Vec::new());
        for (index, partition) in session.consumer.partitions().iter().enumerate() {
            let LogState { topic: TopicState::Exists(topic_id), log: Ok(log) } = logs[index] else {
                starts.push(None);
                continue;
            };
            let refusal = |cause| Error::config(cause).at(partition);
            let committed =
                checkpoints[index].as_ref().map(Commit::from_checkpoint).transpose().map_err(refusal)?;
            let found =
                Found { topic_id, log, earlier_topic_id: history.topic_ids.get(&partition.topic).copied() };
            let own = stored.partitions.get(index).map_or(&[][..], Vec::as_slice);
            let known = prefer_stored(stored.precedence, own, committed.clone(), &found);
            if let Some((group, sink)) =
                committed.as_ref().zip(known.as_ref()).map(|(a, b)| (a.offset, b.offset))
                && group > sink
            {
                tracing::warn!(
                    "{partition}: going back from the group's offset {group} to the sink's, {sink}"
                );
            }
            let mut start =
                start::resolve(known, &found, session.consumer.offset_reset()).map_err(refusal)?;
            history.report(session, partition, &start);
            let epoch = start.commit.epoch.unwrap_or_else(|| next_epoch(own, now.wall_clock));
            start.commit.epoch = (stored.precedence != Precedence::Group).then_some(epoch);
            driver.adopt(&mut start.commit);
            let checkpoint = start.commit.to_checkpoint();
            if checkpoints[index].is_none() || committed.is_some_and(|old| old.to_checkpoint() != checkpoint)
            {
                changed.push((index, checkpoint));
            }
            starts.push(Some(start.commit));
        }
        Ok(Self::Commit { starts, changed, logs })
    }
}

fn start_fetching(session: &mut Session<impl GroupConsumer>, starts: Vec<Option<Commit>>, logs: &[LogState]) {
    session.progress = Progress::new(session.consumer.partitions(), starts);
    for (index, offsets) in session.progress.replayed() {
        let partition = &session.consumer.partitions()[index];
        tracing::info!("replaying {partition}, offsets {} to {}", offsets.start, offsets.end - 1);
        session.metrics.lock().replays += 1;
    }
    for (index, state) in logs.iter().enumerate() {
        if let Ok(log) = state.log {
            session.progress.limit_replay(index, log.end);
        }
    }
    if let Err(cause) = session.consumer.start(&session.progress.wanted()) {
        tracing::warn!("joining the group again, since fetching did not start: {cause}");
        session.progress = Progress::default();
        session.ask_for(Restart::Reconnect);
    }
}

impl History {
    fn note_topics(&mut self, partitions: &[Partition], starts: &[Option<Commit>]) {
        for (partition, start) in partitions.iter().zip(starts) {
            if let Some(id) = start.as_ref().and_then(|start| start.topic_id) {
                self.topic_ids.insert(partition.topic.clone(), id);
            }
        }
    }

    fn report(&mut self, session: &Session<impl GroupConsumer>, partition: &Partition, start: &Start) {
        if let Some(cause) = &start.reset {
            tracing::warn!("{partition}: {cause}; reading from offset {}", start.commit.position);
        }
        let Some(gap) = &start.gap else { return };
        let first_unreported = match self.gaps.insert(partition.clone(), gap.clone()) {
            Some(reported) if reported.start == gap.start => reported.end,
            _ => gap.start,
        };
        if first_unreported < gap.end {
            let (count, last) = ((gap.end - first_unreported).cast_unsigned(), gap.end - 1);
            let text = format!(
                "{partition}: a gap of {count} record(s): retention removed offsets {first_unreported} to {last} \
                 before they were stored"
            );
            tracing::warn!("{text}");
            session.metrics.lock().add_gap(count, text);
        }
    }
}
