//! Looks at the partitions' logs every few seconds, beside whatever else the task does.
//!
//! Fetching alone shows too little: a silent broker, a stalled fetcher, an open transaction and a recreated topic all
//! look like a topic without new records. The monitor tells them apart, shows each as an outage, and asks for the
//! restart that mends it. It also gives the lag.

use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::BROKER;
use culvert_kafka::{GroupConsumer, Log, LogState, Partition, Reply, TopicState};

use super::confirm::note_topics;
use super::session::{Now, Restart, Session};
use super::stall::{Flow, Reading, StallDetector};
use crate::metrics::MeasuredLag;

const INTERVAL: Duration = Duration::from_secs(5);
/// The interval while something is amiss.
const SHORT_INTERVAL: Duration = Duration::from_secs(1);
/// A group that takes this long to assign partitions is shown as an outage.
const JOIN_OVERDUE: Duration = Duration::from_secs(8);
/// After this long, the task joins as a new client.
const JOIN_TIMEOUT: Duration = Duration::from_secs(120);

const GROUP: &str = "the group";
const LEADER: &str = "the leader";
const RECORDS: &str = "records";
const TRANSACTION: &str = "an open transaction";

pub(super) struct Monitor {
    request: Request,
    /// When the request under way was sent.
    sent_at: Option<Instant>,
    /// When the last request that has ended was sent.
    looked_at: Option<Instant>,
    stalls: StallDetector,
    /// For how long the task has been ready for records since the last look.
    asking: Duration,
    /// The partition that last stalled, with its position, until it has moved.
    stalled: Option<(Partition, i64)>,
    /// By index: where an open transaction has held the partition up, and since when.
    held_up: Vec<Option<(i64, Instant)>>,
    /// Since when the task has waited for an assignment.
    joining_since: Option<Instant>,
}

enum Request {
    /// It is sent at this time, or at once.
    Due(Option<Instant>),
    Logs(Reply<Vec<LogState>>),
    /// A task without partitions has no logs to ask about.
    Topics(Reply<bool>),
}

impl Monitor {
    pub fn new() -> Self {
        Self {
            request: Request::Due(None),
            sent_at: None,
            looked_at: None,
            stalls: StallDetector::new(),
            asking: Duration::ZERO,
            stalled: None,
            held_up: Vec::new(),
            joining_since: None,
        }
    }

    /// Drops all that refers to the assignment, which is about to change.
    pub fn restart(&mut self) {
        self.request = Request::Due(None);
        self.stalls.restart();
        self.held_up.clear();
    }

    /// Has the next look come soon, unless one is under way.
    pub fn hasten(&mut self, now: Now) {
        if let Request::Due(Some(due)) = &mut self.request {
            *due = (*due).min(now.instant + SHORT_INTERVAL);
        }
    }

    /// Has the next look come now, unless one is under way.
    pub fn look_at_once(&mut self) {
        if let Request::Due(due) = &mut self.request {
            *due = None;
        }
    }

    /// Whether a look that began at `time` or later has ended, with or without an answer.
    pub fn has_looked_since(&self, time: Instant) -> bool {
        self.looked_at.is_some_and(|looked_at| looked_at >= time)
    }

    /// Counts time in which the task was ready for records.
    pub fn count_asking(&mut self, time: Duration) {
        self.asking += time;
    }

    /// Sends or finishes a look, if it is time to. Unless the task `wants_records`, no log holds it up.
    pub fn poll(
        &mut self,
        session: &mut Session<impl GroupConsumer>,
        wants_records: bool,
        now: Now,
    ) -> Result<(), Error> {
        if session.consumer.has_joined() && self.joining_since.take().is_some() {
            session.outages.clear(GROUP);
        }
        let is_well = match &mut self.request {
            Request::Due(due) => {
                if due.is_none_or(|due| now.instant >= due) {
                    self.request = match session.consumer.partitions() {
                        [] => Request::Topics(session.consumer.has_topics()),
                        _ => Request::Logs(session.consumer.log_states()),
                    };
                    self.sent_at = Some(now.instant);
                    return self.poll(session, wants_records, now);
                }
                None
            }
            Request::Logs(reply) => match reply.poll() {
                Poll::Ready(answer) => {
                    Some(answered(session, answer)?.is_some_and(|logs| self.look(session, &logs, now)))
                }
                Poll::Pending => None,
            },
            Request::Topics(reply) => match reply.poll() {
                Poll::Ready(answer) => Some(
                    answered(session, answer)?.is_some_and(|exist| self.look_at_group(session, exist, now)),
                ),
                Poll::Pending => None,
            },
        };
        if let Some(is_well) = is_well {
            self.looked_at = self.sent_at;
            self.request = Request::Due(Some(now.instant + if is_well { INTERVAL } else { SHORT_INTERVAL }));
        }
        if !wants_records {
            for service in [LEADER, RECORDS, TRANSACTION] {
                session.outages.forget(service);
            }
        }
        Ok(())
    }

    /// For a task without partitions. Says whether all is well.
    fn look_at_group(
        &mut self,
        session: &mut Session<impl GroupConsumer>,
        topics_exist: bool,
        now: Now,
    ) -> bool {
        let has_nothing_to_read = session.consumer.has_joined() || !topics_exist;
        session.metrics.lock().lag = has_nothing_to_read.then(|| MeasuredLag::new(0));
        if has_nothing_to_read {
            self.stalled = None;
            self.joining_since = None;
            for service in [GROUP, LEADER, RECORDS, TRANSACTION] {
                session.outages.forget(service);
            }
            return true;
        }
        let waited = now.instant - *self.joining_since.get_or_insert(now.instant);
        if waited > JOIN_OVERDUE {
            let cause = "it has not assigned the partitions; a member that has died holds it up until its session ends";
            session.outages.report(GROUP, cause);
        }
        if waited > JOIN_TIMEOUT {
            self.joining_since = Some(now.instant);
            session.ask_for(Restart::Reconnect);
        }
        false
    }

    /// Says whether all is well.
    fn look(&mut self, session: &mut Session<impl GroupConsumer>, states: &[LogState], now: Now) -> bool {
        note_topics(session, states.iter().map(|state| state.topic));
        let logs: Vec<_> = states.iter().map(|state| state.log.as_ref().ok().copied()).collect();
        let has_leaders = show_missing_leader(session, states);
        let lag = measure_lag(session, states);
        session.metrics.lock().lag = lag.map(MeasuredLag::new);
        if !session.progress.is_acquired() {
            return has_leaders;
        }
        let mut readings = Vec::new();
        for (index, (log, position)) in logs.iter().zip(session.progress.wanted()).enumerate() {
            readings.push(
                log.zip(position).map(|(log, position)| Reading { position, stable_end: log.stable_end }),
            );
            let Some(log) = log else { continue };
            session.progress.limit_replay(index, log.end);
            session.progress.note_log_start(index, log.start);
            if session.progress.position(index).is_none() {
                session.ask_for(Restart::Acquire);
            }
        }
        self.show_open_transaction(session, &logs, &readings, now);
        self.mend_stall(session, &readings) && has_leaders
    }

    fn show_open_transaction(
        &mut self,
        session: &Session<impl GroupConsumer>,
        logs: &[Option<Log>],
        readings: &[Option<Reading>],
        now: Now,
    ) {
        self.held_up.resize(logs.len(), None);
        let mut cause = None;
        for (index, (log, reading)) in logs.iter().zip(readings).enumerate() {
            let earlier = self.held_up[index].take();
            let Some((Log { stable_end, end, .. }, reading)) = log.zip(*reading) else { continue };
            if reading.position < stable_end || reading.position >= end {
                continue;
            }
            let since =
                earlier.filter(|(offset, _)| *offset == stable_end).map_or(now.instant, |(_, since)| since);
            self.held_up[index] = Some((stable_end, since));
            if stable_end < end && now.instant >= since + INTERVAL {
                cause = Some(format!(
                    "{} has one from offset {stable_end}, and nothing after that can be read until its producer \
                     commits or aborts it",
                    session.consumer.partitions()[index],
                ));
            }
        }
        match cause {
            Some(cause) => session.outages.report(TRANSACTION, cause),
            None => session.outages.clear(TRANSACTION),
        }
    }

    /// Says whether every partition that has records is moving.
    fn mend_stall(
        &mut self,
        session: &mut Session<impl GroupConsumer>,
        readings: &[Option<Reading>],
    ) -> bool {
        let partitions = session.consumer.partitions();
        let has_recovered = |(partition, position): &mut (Partition, i64)| {
            let reading = partitions.binary_search(partition).ok().and_then(|index| readings[index]);
            reading
                .is_none_or(|reading| reading.position > *position || reading.position >= reading.stable_end)
        };
        if self.stalled.take_if(has_recovered).is_some() {
            self.stalls.recovered();
            session.outages.clear(RECORDS);
        }
        let flow = self.stalls.look(readings, std::mem::take(&mut self.asking));
        if let Flow::Stalled(index) = flow
            && let Some(Reading { position, stable_end }) = readings[index]
        {
            let cause = format!(
                "{} has offsets {position} to {}, and delivers none; its partitions are being assigned again",
                partitions[index],
                stable_end - 1,
            );
            session.outages.report(RECORDS, cause);
            self.stalled = Some((partitions[index].clone(), position));
            session.ask_for(Restart::Reconnect);
        }
        flow == Flow::Normal && self.stalled.is_none()
    }
}

/// `None` if no broker has answered, which is shown as an outage.
fn answered<T>(session: &Session<impl GroupConsumer>, answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Ok(answer) => {
            session.outages.clear(BROKER);
            Ok(Some(answer))
        }
        Err(Error::Outage(cause)) => {
            session.outages.report(BROKER, cause);
            session.metrics.lock().lag = None;
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Says whether every partition of an existing topic has a leader that answers.
fn show_missing_leader(session: &Session<impl GroupConsumer>, states: &[LogState]) -> bool {
    let mut existing = states.iter().filter(|state| state.topic != TopicState::Deleted);
    let cause = existing.find_map(|state| state.log.as_ref().err());
    match cause {
        Some(cause) => session.outages.report(LEADER, cause),
        None => session.outages.clear(LEADER),
    }
    cause.is_none()
}

/// A task that has not acquired its partitions, since its sink is away or it is paused, goes by the group's offsets.
/// `None` if a part of the lag is unknown, or if the partitions are changing hands.
fn measure_lag(session: &mut Session<impl GroupConsumer>, states: &[LogState]) -> Option<u64> {
    let positions: Vec<_> = if session.progress.is_acquired() {
        (0..states.len()).map(|index| session.progress.position(index)).collect()
    } else {
        let checkpoints = session.consumer.committed().ok()?;
        checkpoints.into_iter().map(|checkpoint| Some(checkpoint?.offset)).collect()
    };
    if !session.consumer.has_joined() {
        return None;
    }
    let mut lag = 0;
    for (state, position) in states.iter().zip(positions) {
        if state.topic != TopicState::Deleted {
            lag += state.log.as_ref().ok()?.lag_at(position.unwrap_or(0));
        }
    }
    Some(lag)
}
