//! The step at which records go from the consumer, through the pipeline, into the cut.

use std::task::Poll;
use std::time::Instant;

use culvert_error::Error;
use culvert_kafka::{ConsumerRecord, Delivery, GroupConsumer};
use culvert_plugin::Placement;

use super::driver::Driver;
use super::progress::Admission;
use super::session::{Now, Restart, Session};
use crate::TICK;
use crate::errors::Original;
use crate::pipeline::{Fault, Inbound};

/// Why reading a batch has stopped.
pub(super) enum BatchEnd {
    /// There was nothing to read.
    Empty,
    /// All of it is read.
    Read,
    /// The next record has to wait, and is tried again.
    Blocked,
    /// The next record ends the task.
    Failed(Error),
}

/// How many records a batch has had, for the metrics.
#[derive(Default)]
struct Counts {
    read: u64,
    sent: u64,
}

/// Reads the next batch, or what is left of the last one.
pub(super) fn read_batch(
    session: &mut Session<impl GroupConsumer>,
    pipeline: &mut Inbound,
    driver: &mut impl Driver,
    now: Now,
) -> BatchEnd {
    session.consumer.fetch();
    if session.consumer.peek().is_none() {
        return BatchEnd::Empty;
    }
    let (started, mut counts) = (Instant::now(), Counts::default());
    let end = take_deliveries(session, pipeline, driver, now, &mut counts);
    if counts.read > 0 {
        session.metrics.lock().add_batch(counts.read, counts.sent, started);
    }
    end
}

fn take_deliveries(
    session: &mut Session<impl GroupConsumer>,
    pipeline: &mut Inbound,
    driver: &mut impl Driver,
    now: Now,
    counts: &mut Counts,
) -> BatchEnd {
    while let Some(delivery) = session.consumer.peek() {
        match delivery {
            Delivery::Record { index, record: original } => {
                match session.progress.offer(index, original.offset()) {
                    Admission::Take => {
                        let (partition, offset) = (&session.consumer.partitions()[index], original.offset());
                        if let Some(error) = driver.known_error(partition, offset) {
                            return BatchEnd::Failed(error);
                        }
                        let outcome = pipeline.convert(partition, original).and_then(|record| {
                            let Some(record) = record else { return Ok(None) };
                            let put = driver.put(&session.progress, index, original, &record, now);
                            put.map(Some).map_err(|error| Box::new(Fault::of_sink(error)))
                        });
                        let placement: Option<Placement> = match outcome {
                            Ok(placement) => placement,
                            Err(fault) => {
                                let handled = session.errors.handle(
                                    &fault,
                                    partition,
                                    offset,
                                    &Original::of(original),
                                    TICK,
                                );
                                match handled {
                                    Poll::Ready(Ok(())) => None,
                                    Poll::Ready(Err(error)) => return BatchEnd::Failed(error),
                                    Poll::Pending => return BatchEnd::Blocked,
                                }
                            }
                        };
                        counts.read += 1;
                        counts.sent += u64::from(placement.is_some());
                        session.progress.took(index, offset, placement.unwrap_or_default());
                    }
                    Admission::Skip => {}
                    Admission::Pause => session.consumer.pause(index),
                }
            }
            Delivery::End { index, offset } => session.progress.reached(index, offset),
            Delivery::OutOfRange { index, diverged_at } => {
                let partition = &session.consumer.partitions()[index];
                match diverged_at {
                    Some(offset) => {
                        tracing::warn!("{partition}: its log was truncated; going back to offset {offset}")
                    }
                    None => tracing::info!("{partition}: its log no longer has the next offset"),
                }
                session.progress.out_of_range(index, diverged_at);
                session.ask_for(Restart::Reconnect);
            }
            Delivery::Failed(Error::Outage(cause)) => tracing::warn!("{cause}"),
            Delivery::Failed(error) => return BatchEnd::Failed(error),
        }
        session.consumer.advance();
    }
    BatchEnd::Read
}
