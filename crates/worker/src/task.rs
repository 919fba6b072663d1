//! A sink task: the loop that carries out what the [`Protocol`] asks for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_connector::{Failure, Outages, Room, SinkTask};
use culvert_kafka::{self as kafka, Consumer, Delivery};
use culvert_record::Arena;
use jiff::Timestamp;

use crate::pipeline::Pipeline;
use crate::protocol::{Admission, Protocol, Step};

/// The longest that any one wait lasts, and so how soon a stop or a rebalance is noticed.
const TICK: Duration = Duration::from_millis(100);
/// How long the group is kept waiting for a cut. After that, the next owner replays it.
const REBALANCE_PATIENCE: Duration = Duration::from_secs(30);

const BROKER: &str = "the broker";
const COORDINATOR: &str = "the group's coordinator";

pub(crate) struct Task {
    consumer: Consumer,
    pipeline: Pipeline,
    sink: Box<dyn SinkTask>,
    arena: Arena,
    protocol: Protocol,
    outages: Outages,
    stop: Arc<AtomicBool>,
    flush_interval: Duration,
    opened: Option<Instant>,
    rebalance_wanted: Option<Instant>,
    /// Ends the task, once the records before it are stored.
    failure: Option<Failure>,
}

impl Task {
    pub fn new(
        consumer: Consumer,
        pipeline: Pipeline,
        sink: Box<dyn SinkTask>,
        outages: Outages,
        stop: Arc<AtomicBool>,
        flush_interval: Duration,
    ) -> Self {
        Self {
            consumer,
            pipeline,
            sink,
            arena: Arena::default(),
            protocol: Protocol::default(),
            outages,
            stop,
            flush_interval,
            opened: None,
            rebalance_wanted: None,
            failure: None,
        }
    }

    /// Runs until it is stopped and has stored all that it has read, or until it fails.
    pub fn run(&mut self) -> Result<(), Failure> {
        loop {
            self.attend()?;
            let stopping = self.stop.load(Ordering::Relaxed) || self.failure.is_some();
            if stopping && (self.protocol.is_settled() || self.consumer.partitions().is_empty()) {
                return self.failure.take().map_or(Ok(()), Err);
            }
            if stopping || self.opened.is_some_and(|opened| opened.elapsed() >= self.flush_interval) {
                self.protocol.seal();
            }
            let outcome = match self.protocol.step() {
                Step::Acquire => self.acquire(),
                Step::Fill => self.fill(),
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

    /// Follows the group. A cut is finished before its partitions move, if that can be done.
    fn attend(&mut self) -> Result<(), Failure> {
        let idle = self.consumer.partitions().is_empty() || self.consumer.is_evicted();
        let attended = self.consumer.attend(if idle { TICK } else { Duration::ZERO });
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
        let rewound = self.consumer.rewind();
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
        }
        Ok(())
    }

    fn fill(&mut self) -> Result<(), Failure> {
        if self.consumer.partitions().is_empty() {
            return Ok(());
        }
        self.consumer.fetch(TICK);
        let now = Timestamp::now();
        match self.sink.room(now, TICK)? {
            Room::Free => {}
            Room::Busy => return Ok(()),
            Room::Full => self.protocol.seal(),
        }
        match self.take_batch(now) {
            Err(failure) if !self.protocol.is_replay() => self.failure = Some(failure),
            outcome => outcome?,
        }
        Ok(())
    }

    /// Stops before a record that fails.
    fn take_batch(&mut self, now: Timestamp) -> Result<(), Failure> {
        while let Some(delivery) = self.consumer.peek() {
            match delivery {
                Delivery::Record { slot, message } => match self.protocol.offer(slot, message.offset()) {
                    Admission::Take => {
                        let (partition, offset) = (&self.consumer.partitions()[slot], message.offset());
                        let located =
                            |failure: Failure| failure.at(format_args!("{partition}, offset {offset}"));
                        self.arena.reset();
                        let record =
                            self.pipeline.convert(partition, message, &self.arena).map_err(located)?;
                        if let Some(start) = self.protocol.open(now) {
                            self.sink.begin(start);
                            self.opened = Some(Instant::now());
                        }
                        let destination = self.sink.put(&partition.topic, &record).map_err(located)?;
                        self.protocol.took(slot, offset, destination);
                    }
                    Admission::Park => self.consumer.park(slot),
                    Admission::Defer => break,
                },
                Delivery::End { slot, offset } => self.protocol.reached(slot, offset),
                Delivery::Failed(kafka::Error::Transient(cause)) => tracing::warn!("{cause}"),
                Delivery::Failed(kafka::Error::Fatal(cause)) => return Err(Failure::Config(cause)),
            }
            self.consumer.advance();
        }
        Ok(())
    }

    /// A commit that fails may have landed, so it is repeated unchanged, or else all is dropped.
    fn commit(&mut self) -> Result<(), Failure> {
        let Poll::Ready(outcome) = self.consumer.commit(&self.protocol.checkpoints(), TICK) else {
            return Ok(());
        };
        if self.survive(COORDINATOR, outcome)?.is_none() {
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
            }
        }
        self.protocol.done();
        self.opened = None;
        Ok(())
    }

    fn publish(&mut self) -> Result<(), Failure> {
        if self.sink.publish(TICK)?.is_ready() {
            self.protocol.done();
        }
        Ok(())
    }

    /// Safe at any step: what is pinned will be replayed, and nothing else has become visible.
    fn abandon(&mut self) {
        self.sink.discard();
        self.protocol = Protocol::default();
        self.opened = None;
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
