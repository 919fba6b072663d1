//! The loop itself. Each step follows the group, lets the monitor look, and takes the cut one step further.

use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::BROKER;
use culvert_kafka::GroupConsumer;
use culvert_plugin::{Room, Unfinished};

use super::acquire::{Acquisition, History};
use super::confirm::Confirmation;
use super::driver::{Driver, Storing};
use super::fill::{BatchEnd, read_batch};
use super::monitor::Monitor;
use super::progress::Progress;
use super::session::{COORDINATOR, CommitStatus, Next, Now, Restart, Session};
use crate::errors::ErrorHandler;
use crate::pipeline::Inbound;
use crate::{Controls, TICK, TaskContext};

/// How long a task with nothing to do sleeps, unless something arrives.
const IDLE_WAIT: Duration = Duration::from_millis(500);
/// How long the group is kept waiting for a cut. After that, the next owner reads it again.
const REBALANCE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a task that has failed waits for the dead letter of the record that ended it.
const LAST_LETTER_TIMEOUT: Duration = Duration::from_secs(10);

/// The states of a cut, in their order. After the last comes the next cut's `Fill`.
enum State {
    Acquire(Acquisition),
    /// `opened` is when the cut got its first change.
    Fill {
        opened: Option<Instant>,
    },
    Confirm(Confirmation),
    /// The driver makes the cut durable.
    Store,
    /// Committing the offsets after the cut.
    Release,
}

pub(super) struct SinkLoop<C, D> {
    /// The state and the monitor hold replies, so they are dropped before the session's consumer.
    state: State,
    monitor: Monitor,
    session: Session<C>,
    driver: D,
    pipeline: Inbound,
    history: History,
    controls: Controls,
    flush_interval: Duration,
    /// Since when the group has been waiting for this task.
    rebalance_wanted: Option<Instant>,
    /// When the last step began, if the task was ready for records in it.
    asked_at: Option<Instant>,
    /// When the cut stopped taking records.
    sealed_at: Instant,
    /// Ends the task, once the records before it are stored.
    fatal_error: Option<Error>,
}

impl<C: GroupConsumer, D: Driver> SinkLoop<C, D> {
    pub fn new(
        consumer: C,
        mut driver: D,
        pipeline: Inbound,
        errors: ErrorHandler,
        context: &TaskContext,
    ) -> Self {
        Self {
            flush_interval: driver.flush_interval(context.flush_interval),
            state: State::Acquire(Acquisition::default()),
            monitor: Monitor::new(),
            session: Session::new(
                consumer,
                errors,
                context.resources.outages.clone(),
                context.metrics.clone(),
            ),
            driver,
            pipeline,
            history: History::default(),
            controls: context.controls.clone(),
            rebalance_wanted: None,
            asked_at: None,
            sealed_at: Instant::now(),
            fatal_error: None,
        }
    }

    /// Runs until it is stopped and has stored all that it has read, or until it fails.
    pub fn run(&mut self) -> Result<(), Error> {
        loop {
            match self.step(Now { instant: Instant::now(), wall_clock: jiff::Timestamp::now() }) {
                Ok(Next::AtOnce) => {}
                Ok(Next::Within(timeout)) => std::thread::park_timeout(timeout),
                Ok(Next::Never) => return Ok(()),
                Err(error) => {
                    if matches!(error, Error::Record(_)) {
                        _ = self.session.errors.flush(LAST_LETTER_TIMEOUT);
                    }
                    return Err(error);
                }
            }
        }
    }

    /// Takes one step. It decides by `now`, and reads the clock only for the metrics. It waits only within the calls of the sink and the consumer.
    pub fn step(&mut self, now: Now) -> Result<Next, Error> {
        self.controls.check_abandoned()?;
        if let Some(asked_at) = self.asked_at.take() {
            // Any more than a wait is a freeze, which says nothing about the partitions.
            self.monitor.count_asking((now.instant - asked_at).min(2 * IDLE_WAIT));
        }
        self.follow_group(now)?;
        let is_ending = self.controls.is_stopped() || self.fatal_error.is_some();
        let is_winding_down = is_ending || self.controls.is_paused();
        let is_resting = is_winding_down && self.has_nothing_to_finish();
        if is_resting && is_ending {
            return self.fatal_error.take().map_or(Ok(Next::Never), Err);
        }
        let wants_records = !is_winding_down || self.session.progress.is_replaying();
        self.monitor.poll(&mut self.session, wants_records, now)?;
        if !wants_records {
            self.session.errors.cancel_pause();
        }
        // A paused task stays in its group, since the offsets of an empty one expire.
        let outcome =
            if is_resting { Ok(Next::Within(IDLE_WAIT)) } else { self.advance(is_winding_down, now) };
        let mut metrics = self.session.metrics.lock();
        metrics.is_resting = is_resting;
        metrics.partitions = self.session.consumer.partitions().len();
        metrics.footprint = self.driver.sink().footprint();
        drop(metrics);
        match outcome {
            Err(Error::Outage(cause)) => {
                tracing::warn!("reading the cut again: {cause}");
                self.discard();
                Ok(Next::AtOnce)
            }
            outcome => outcome,
        }
    }

    fn has_nothing_to_finish(&self) -> bool {
        match self.state {
            _ if self.session.is_committing() => false,
            // A pin that has not been looked for yet may be waiting for its replay.
            State::Acquire(_) => !D::REPLAYS || self.session.consumer.partitions().is_empty(),
            State::Fill { .. } => self.session.progress.is_empty(),
            State::Confirm(_) | State::Store | State::Release => false,
        }
    }

    /// Serves the group, and carries out a rebalance or a restart. A cut is finished first, if that can be done.
    fn follow_group(&mut self, now: Now) -> Result<(), Error> {
        match self.session.consumer.poll_group() {
            Ok(()) => {}
            // The monitor finds out when the brokers are back.
            Err(Error::Outage(cause)) => {
                self.session.outages.report(BROKER, cause);
                self.session.metrics.lock().lag = None;
                self.monitor.hasten(now);
            }
            Err(error) => return Err(error),
        }
        if self.session.is_committing() {
            return Ok(());
        }
        if self.session.consumer.is_evicted() && !matches!(self.state, State::Acquire(_)) {
            tracing::warn!("evicted from the group; the next owner goes on from the last commit");
            self.discard();
        }
        if matches!(self.state, State::Fill { .. }) && self.session.progress.replay_time().is_none() {
            for index in self.session.progress.irreplaceable_cuts() {
                self.driver.end_cut(&mut self.session.progress, index, now);
            }
        }
        let can_finish_cut = match self.state {
            State::Acquire(_) => false,
            State::Fill { .. } => !self.session.progress.is_empty() && !self.session.progress.is_replaying(),
            State::Confirm(_) | State::Store | State::Release => true,
        };
        if self.session.consumer.must_rebalance() {
            let wanted = *self.rebalance_wanted.get_or_insert(now.instant);
            // The rebalance may be for a deleted topic, whose unfinished cuts are all that is left of their records.
            let awaits_look = self.session.progress.unfinished_cuts().next().is_some()
                && !self.monitor.has_looked_since(wanted);
            if awaits_look {
                self.monitor.look_at_once();
            }
            if !(can_finish_cut || awaits_look) || now.instant - wanted > REBALANCE_TIMEOUT {
                self.rebalance();
            }
        } else if !can_finish_cut && self.fatal_error.is_none() {
            match self.session.restart.take() {
                Some(Restart::Acquire) => self.discard(),
                Some(Restart::Reconnect) => {
                    self.give_up_partitions();
                    self.session.consumer.reconnect().map_err(Error::into_fatal)?;
                }
                None => {}
            }
        }
        Ok(())
    }

    fn rebalance(&mut self) {
        self.give_up_partitions();
        if let Err(cause) = self.session.consumer.rebalance() {
            tracing::warn!("joining the group again, since its assignment could not be taken on: {cause}");
            self.session.ask_for(Restart::Reconnect);
        }
        match self.session.consumer.partitions().len() {
            0 => tracing::info!("holding no partitions"),
            count => tracing::info!("assigned {count} partition(s)"),
        }
    }

    fn give_up_partitions(&mut self) {
        self.discard();
        self.monitor.restart();
        self.rebalance_wanted = None;
        // Nothing is asked of the coordinator until there are partitions, and the records may be another task's now.
        self.session.outages.forget(COORDINATOR);
        let mut metrics = self.session.metrics.lock();
        metrics.active_since = None;
        metrics.lag = None;
    }

    /// Drops the cut. That is safe at any step: what is pinned will be replayed, and nothing else is visible.
    fn discard(&mut self) {
        self.state = State::Acquire(Acquisition::default());
        self.session.progress = Progress::default();
        self.session.errors.cut_discarded();
        self.session.metrics.lock().discard_cut();
        self.driver.discard();
        self.fatal_error = None;
    }

    /// Takes the cut one step further.
    fn advance(&mut self, is_winding_down: bool, now: Now) -> Result<Next, Error> {
        let session = &mut self.session;
        if session.is_backing_off(now) {
            return Ok(Next::Within(TICK));
        }
        match &mut self.state {
            State::Acquire(acquisition) => {
                if !session.is_committing() {
                    if session.errors.prepare()?.is_pending() {
                        return Ok(Next::Within(TICK));
                    }
                    if session.consumer.partitions().is_empty() || session.consumer.is_evicted() {
                        return Ok(Next::Within(IDLE_WAIT));
                    }
                }
                if let Some(next) = acquisition.step(session, &mut self.driver, &mut self.history, now)? {
                    return Ok(next);
                }
                self.monitor.restart();
                self.state = State::Fill { opened: None };
            }
            State::Fill { opened } => {
                let is_due = opened.is_some_and(|opened| now.instant - opened >= self.flush_interval);
                let is_wanted_back = session.consumer.must_rebalance() || session.restart.is_some();
                return self.fill(is_due || is_winding_down || is_wanted_back, now);
            }
            State::Confirm(confirmation) => {
                if let Some(next) = confirmation.step(session, now)? {
                    return Ok(next);
                }
                self.warn_of_mismatches();
                self.state = State::Store;
            }
            State::Store => match self.driver.store(session, now)? {
                Storing::Pending(next) => return Ok(next),
                Storing::Done => {
                    session.errors.summarise();
                    self.state = State::Release;
                }
            },
            State::Release => match session.commit(now, Progress::releases)? {
                CommitStatus::Done { .. } => self.start_next_cut(),
                CommitStatus::Pending | CommitStatus::Failed => return Ok(Next::Within(TICK)),
            },
        }
        Ok(Next::AtOnce)
    }

    /// Reads a batch, or ends the cut. A replay ends at its pins, and at nothing else.
    fn fill(&mut self, should_end: bool, now: Now) -> Result<Next, Error> {
        let progress = &self.session.progress;
        let is_replay = progress.replay_time().is_some();
        if !progress.is_empty() && !progress.is_replaying() && (should_end || is_replay) {
            return Ok(self.seal(now));
        }
        if self.session.restart.is_some() {
            return Ok(Next::AtOnce);
        }
        match self.driver.make_room(&mut self.session.progress, now)? {
            Room::Free => {}
            Room::Busy => return Ok(Next::AtOnce),
            // The only record that the sink was offered has to wait, and the cut's time should be that of its first.
            Room::Full if self.session.progress.is_empty() => {
                return Err(Error::retry("the time of the empty cut is outdated"));
            }
            Room::Full => return Ok(self.seal(now)),
        }
        if let Some(left) = self.session.errors.pause_left() {
            return Ok(Next::Within(left.min(TICK)));
        }
        let end = read_batch(&mut self.session, &mut self.pipeline, &mut self.driver, now);
        let is_empty = self.session.progress.is_empty();
        if let State::Fill { opened: opened @ None } = &mut self.state {
            *opened = (!is_empty).then_some(now.instant);
        }
        match end {
            BatchEnd::Empty => {
                self.asked_at = Some(now.instant);
                return Ok(Next::Within(if is_empty { IDLE_WAIT } else { TICK }));
            }
            BatchEnd::Read => {
                self.asked_at = Some(now.instant);
                self.session.errors.resume();
            }
            BatchEnd::Blocked => {}
            // A replay cannot end early, so there is nothing to store first.
            BatchEnd::Failed(error) if is_replay || matches!(error, Error::Outage(_)) => {
                return Err(error);
            }
            BatchEnd::Failed(error) => self.fatal_error = Some(error),
        }
        Ok(Next::AtOnce)
    }

    fn seal(&mut self, now: Now) -> Next {
        let progress = &mut self.session.progress;
        if progress.replay_time().is_some() {
            for index in progress.unfinished_cuts().collect::<Vec<_>>() {
                self.driver.end_cut(progress, index, now);
            }
        }
        self.state = State::Confirm(Confirmation::default());
        self.sealed_at = Instant::now();
        Next::AtOnce
    }

    fn warn_of_mismatches(&self) {
        for (index, offsets) in self.session.progress.mismatched() {
            tracing::warn!(
                "{}: offsets {} to {} came out differently when replayed, so some may be stored twice; \
                 the topic was compacted or trimmed, or the config has changed",
                self.session.consumer.partitions()[index],
                offsets.start,
                offsets.end - 1,
            );
            self.session.metrics.lock().mismatches += 1;
        }
    }

    fn start_next_cut(&mut self) {
        let session = &mut self.session;
        let mut metrics = session.metrics.lock();
        metrics.add_commit(self.sealed_at);
        let Unfinished { records, since } = self.driver.unfinished();
        metrics.active = records;
        metrics.active_since = since;
        for (index, _) in session.progress.ends() {
            metrics.topics.insert(session.consumer.partitions()[index].topic.clone());
        }
        drop(metrics);
        if session.progress.replay_time().is_some() {
            session.progress = Progress::default();
            self.state = State::Acquire(Acquisition::default());
        } else {
            session.progress.released();
            self.state = State::Fill { opened: None };
        }
    }
}
