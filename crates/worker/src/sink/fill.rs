//! The step at which records go from the consumer into the cut.

use std::task::{Poll, ready};
use std::time::Instant;

use culvert_connector::{Failure, Room};
use culvert_kafka::{self as kafka, Delivery};
use jiff::Timestamp;

use super::Task;
use crate::assignment::TICK;
use crate::errors::Original;
use crate::protocol::{Admission, Step};

/// The destination of a record that is filtered out or skipped.
const NOWHERE: u64 = 0;

impl Task {
    pub(super) fn fill(&mut self) -> Result<(), Failure> {
        if self.consumer.partitions().is_empty() {
            return Ok(());
        }
        self.consumer.fetch(TICK);
        let now = Timestamp::now();
        match self.sink.room(now, TICK)? {
            Room::Free if self.unconfirmed.memory_bytes() <= self.share.memory_bytes() / 4 => {}
            Room::Busy => return Ok(()),
            Room::Free | Room::Full => self.protocol.seal(),
        }
        if self.protocol.step() != Step::Fill {
            return Ok(());
        }
        if let Some(left) = self.errors.pause_left() {
            std::thread::sleep(left.min(TICK));
            return Ok(());
        }
        let started = Instant::now();
        let outcome = self.take_batch(now);
        self.gauge.finish_batch(started);
        match outcome {
            Poll::Ready(Ok(())) => self.errors.resume(),
            Poll::Ready(Err(failure @ Failure::Outage(_))) => return Err(failure),
            // A replay cannot end early, so there is nothing to store first.
            Poll::Ready(Err(failure)) if self.protocol.is_replay() => return Err(failure),
            Poll::Ready(Err(failure)) => self.failure = Some(failure),
            // The wait may be long, and a cut's time is that of its first record.
            Poll::Pending if self.protocol.close_if_empty() => {
                self.sink.discard();
                self.opened = None;
            }
            Poll::Pending => {}
        }
        Ok(())
    }

    /// Stops before a record that ends the task, or is pending before one that has to wait.
    fn take_batch(&mut self, now: Timestamp) -> Poll<Result<(), Failure>> {
        while let Some(delivery) = self.consumer.peek() {
            match delivery {
                Delivery::Record { slot, message } => match self.protocol.offer(slot, message.offset()) {
                    Admission::Take => {
                        let (partition, offset) = (&self.consumer.partitions()[slot], message.offset());
                        let barrier =
                            self.barriers.iter().find(|it| it.offset == offset && it.partition == *partition);
                        if let Some(barrier) = barrier {
                            return Poll::Ready(Err(barrier.failure.clone()));
                        }
                        if let Some(start) = self.protocol.open(now) {
                            self.sink.begin(start);
                            self.opened = Some(Instant::now());
                        }
                        let destination = match self.pipeline.deliver(partition, message, &mut *self.sink) {
                            Ok(destination) => destination,
                            Err(fault) => {
                                ready!(self.errors.handle(
                                    &fault,
                                    partition,
                                    offset,
                                    &Original::of(message),
                                    TICK
                                ))?;
                                None
                            }
                        };
                        if self.is_transactional && destination.is_some() {
                            self.unconfirmed.push(slot, message, self.errors.needs_originals());
                        }
                        self.gauge.took(destination.is_some());
                        self.protocol.took(slot, offset, destination.unwrap_or(NOWHERE));
                    }
                    Admission::Park => self.consumer.park(slot),
                    Admission::Defer => break,
                },
                Delivery::End { slot, offset } => {
                    self.gauge.reached(slot, offset);
                    self.protocol.reached(slot, offset);
                }
                Delivery::Failed(kafka::Error::Transient(cause)) => tracing::warn!("{cause}"),
                Delivery::Failed(kafka::Error::Fatal(cause)) => {
                    return Poll::Ready(Err(Failure::Config(cause)));
                }
            }
            self.consumer.advance();
        }
        Poll::Ready(Ok(()))
    }
}
