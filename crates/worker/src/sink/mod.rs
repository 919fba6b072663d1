//! A sink task: the loop that carries out what the [`Protocol`] asks for.

mod doze;
mod fill;
mod gauge;
mod transaction;

use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_connector::{Failure, Outages, Share, SinkTask};
use culvert_kafka::{self as kafka, Consumer};

use self::doze::Doze;
use self::gauge::Gauge;
use self::transaction::{Barrier, Unconfirmed};
use crate::assignment::{Assignment, BROKER, Controls, TICK};
use crate::errors::ErrorHandler;
use crate::pipeline::Inbound;
use crate::protocol::{Protocol, Step};
use crate::{Connector, Sink};

/// How long the group is kept waiting for a cut. After that, the next owner replays it.
const REBALANCE_PATIENCE: Duration = Duration::from_secs(30);
/// How long a task that has failed waits for the dead letter of the record that ended it.
const LAST_LETTER_PATIENCE: Duration = Duration::from_secs(10);

const COORDINATOR: &str = "the group's coordinator";

pub(crate) struct Task {
    consumer: Consumer,
    pipeline: Inbound,
    sink: Box<dyn SinkTask>,
    errors: ErrorHandler,
    protocol: Protocol,
    outages: Outages,
    controls: Controls,
    gauge: Gauge,
    doze: Option<Doze>,
    flush_interval: Duration,
    opened: Option<Instant>,
    rebalance_wanted: Option<Instant>,
    /// Ends the task, once the records before it are stored.
    failure: Option<Failure>,
    is_transactional: bool,
    unconfirmed: Unconfirmed,
    share: Share,
    barriers: Vec<Barrier>,
}

impl Task {
    pub fn new(connector: &Connector, work: &Sink, assignment: &Assignment) -> Result<Self, Failure> {
        let refused = |error: kafka::Error| Failure::Config(error.to_string());
        let properties = connector.consumer(assignment.number, assignment.consumer_memory_bytes);
        let mut sink = work.connector.task(assignment.resources.clone())?;
        Ok(Self {
            consumer: Consumer::new(&properties, work.topics.clone()).map_err(refused)?,
            pipeline: connector.pipeline.inbound(&*sink),
            is_transactional: sink.transactional().is_some(),
            sink,
            errors: connector.errors.build(&connector.name, assignment).map_err(refused)?,
            protocol: Protocol::default(),
            outages: assignment.resources.outages.clone(),
            controls: assignment.controls.clone(),
            gauge: Gauge::new(assignment.meters.clone()),
            doze: None,
            flush_interval: assignment.flush_interval,
            opened: None,
            rebalance_wanted: None,
            failure: None,
            unconfirmed: Unconfirmed::default(),
            share: assignment.resources.share.clone(),
            barriers: Vec::new(),
        })
    }

    /// Runs until it is stopped and has stored all that it has read, or until it fails.
    pub fn run(&mut self) -> Result<(), Failure> {
        let outcome = self.work();
        if matches!(outcome, Err(Failure::Record(_))) {
            _ = self.errors.flush(LAST_LETTER_PATIENCE);
        }
        outcome
    }

    fn work(&mut self) -> Result<(), Failure> {
        loop {
            self.controls.check_abandoned()?;
            self.attend()?;
            let is_ending = self.controls.is_stopped() || self.failure.is_some();
            let stopping = is_ending || self.controls.is_paused();
            let is_resting = stopping && self.has_nothing_to_finish();
            if is_resting && is_ending {
                return self.failure.take().map_or(Ok(()), Err);
            }
            self.measure(is_resting);
            // A paused task stays in its group, since the offsets of an empty one expire.
            if self.doze(is_resting) {
                self.consumer.nap(self.until_next_look());
                continue;
            }
            if stopping && !self.protocol.is_replay() {
                self.errors.cancel_pause();
            }
            if stopping || self.opened.is_some_and(|opened| opened.elapsed() >= self.flush_interval) {
                self.protocol.seal();
            }
            let outcome = match self.protocol.step() {
                Step::Acquire => self.acquire(),
                Step::Fill => self.fill(),
                Step::Pin if self.is_transactional => match self.prepare() {
                    Poll::Ready(outcome) => outcome,
                    Poll::Pending => Ok(()),
                },
                Step::Pin | Step::Release => self.commit(),
                Step::Publish => self.publish(),
            };
            match outcome {
                Err(Failure::Outage(cause)) => {
                    tracing::warn!("reading the cut again: {cause}");
                    self.abandon();
                }
                outcome => outcome?,
            }
        }
    }

    /// A pin that has not been looked for yet may be waiting for its replay.
    fn has_nothing_to_finish(&self) -> bool {
        self.protocol.is_settled()
            || self.consumer.partitions().is_empty()
            || (self.is_transactional && self.protocol.step() == Step::Acquire)
    }

    /// Follows the group. A cut is finished before its partitions move, if that can be done.
    fn attend(&mut self) -> Result<(), Failure> {
        let idle = self.consumer.partitions().is_empty() || self.consumer.is_evicted();
        let attended = self.consumer.attend(if idle && self.doze.is_none() { TICK } else { Duration::ZERO });
        self.survive(BROKER, attended)?;
        if self.consumer.is_committing() {
            return Ok(());
        }
        if self.consumer.is_evicted() && self.protocol.step() != Step::Acquire {
            tracing::warn!("evicted from the group; the next owner goes on from the last commit");
            self.abandon();
        }
        if !self.consumer.must_rebalance() {
            return Ok(());
        }
        self.protocol.seal();
        let waited = self.rebalance_wanted.get_or_insert_with(Instant::now).elapsed();
        if matches!(self.protocol.step(), Step::Acquire | Step::Fill) || waited > REBALANCE_PATIENCE {
            self.abandon();
            self.gauge.forget_cut();
            self.rebalance_wanted = None;
            self.consumer.rebalance().map_err(|error| Failure::Config(error.to_string()))?;
            match self.consumer.partitions().len() {
                0 => tracing::info!("holding no partitions"),
                count => tracing::info!("assigned {count} partition(s)"),
            }
        }
        Ok(())
    }

    fn acquire(&mut self) -> Result<(), Failure> {
        if self.consumer.is_evicted() {
            return Ok(());
        }
        if self.errors.prepare()?.is_pending() {
            std::thread::sleep(TICK);
            return Ok(());
        }
        if self.consumer.partitions().is_empty() {
            // Nothing is asked of it, so there is no telling whether it is back.
            self.outages.forget(COORDINATOR);
        }
        let Poll::Ready(stored) = self.stored_offsets()? else { return Ok(()) };
        let rewound = self.consumer.rewind(&stored);
        let Some(checkpoints) = self.survive(COORDINATOR, rewound)? else {
            std::thread::sleep(TICK);
            return Ok(());
        };
        let partitions = self.consumer.partitions();
        self.protocol
            .acquired(&checkpoints)
            .map_err(|(slot, cause)| Failure::Config(cause).at(&partitions[slot]))?;
        for (slot, first, last) in self.protocol.replayed() {
            tracing::info!("replaying {}, offsets {first} to {last}", partitions[slot]);
            self.gauge.meters.lock().replays += 1;
        }
        if stored.iter().any(Option::is_some) {
            for ((partition, stored), checkpoint) in partitions.iter().zip(&stored).zip(checkpoints) {
                if let Some((stored, checkpoint)) =
                    stored.zip(checkpoint).filter(|(own, it)| it.offset > *own)
                {
                    let group = checkpoint.offset;
                    tracing::warn!(
                        "{partition}: going back from the group's offset {group} to the sink's, {stored}"
                    );
                }
            }
            self.protocol.adopt(&stored);
        }
        Ok(())
    }

    /// A commit that fails may have landed, so it is repeated unchanged, or else all is dropped.
    fn commit(&mut self) -> Result<(), Failure> {
        self.gauge.start_commit();
        let Poll::Ready(outcome) = self.consumer.commit(&self.protocol.checkpoints(), TICK) else {
            return Ok(());
        };
        if self.survive(COORDINATOR, outcome)?.is_none() {
            self.gauge.meters.lock().failed_commits += 1;
            if self.consumer.must_rebalance() {
                self.abandon();
            }
            std::thread::sleep(TICK);
            return Ok(());
        }
        if self.protocol.step() == Step::Pin {
            for (slot, first, last) in self.protocol.mismatched() {
                tracing::warn!(
                    "{}: offsets {first} to {last} came out differently when replayed, so some may be stored twice; \
                     the topic was compacted or trimmed, or the config has changed",
                    self.consumer.partitions()[slot],
                );
                self.gauge.meters.lock().mismatches += 1;
            }
        } else {
            self.note_progress();
            self.gauge.finish_commit();
        }
        self.protocol.done();
        Ok(())
    }

    fn publish(&mut self) -> Result<(), Failure> {
        // A replay whose records have all been removed opens no cut.
        if self.errors.flush(TICK)?.is_ready()
            && (self.opened.is_none() || self.sink.publish(TICK)?.is_ready())
        {
            self.errors.summarise();
            self.protocol.done();
            self.opened = None;
        }
        Ok(())
    }

    /// Safe at any step: what is pinned will be replayed, and nothing else has become visible.
    fn abandon(&mut self) {
        self.sink.discard();
        self.errors.cut_discarded();
        self.gauge.discard_cut();
        self.protocol = Protocol::default();
        self.unconfirmed = Unconfirmed::default();
        self.opened = None;
        self.doze = None;
        self.failure = None;
    }

    /// `None` if the call is worth repeating.
    fn survive<T>(
        &self,
        service: &'static str,
        outcome: Result<T, kafka::Error>,
    ) -> Result<Option<T>, Failure> {
        match outcome {
            Ok(value) => {
                self.outages.clear(service);
                Ok(Some(value))
            }
            Err(kafka::Error::Transient(cause)) => {
                self.outages.report(service, cause);
                Ok(None)
            }
            Err(kafka::Error::Fatal(cause)) => Err(Failure::Config(cause)),
        }
    }
}
