//! The step at which records go from the consumer, through the pipeline, into the cut.

use std::task::Poll;
use std::time::Instant;

use culvert_error::Error;
use culvert_kafka::{ConsumerRecord, Delivery, GroupConsumer, Partition};
use culvert_plugin::Placement;

use super::driver::Driver;
use super::progress::Admission;
use super::session::{Now, Restart, Session};
use crate::TICK;
use crate::errors::{ErrorHandler, Original};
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
            Delivery::Record { index, record: message } => {
                let offset = message.offset();
                match session.progress.offer(index, offset) {
                    Admission::Take => {
                        let partition = &session.consumer.partitions()[index];
                        if let Some(error) = driver.known_error(partition, offset) {
                            return BatchEnd::Failed(error);
                        }
                        let outcome = match pipeline.process(partition, message) {
                            Ok(Some(record)) => {
                                match driver.put(&session.progress, index, message, &record, now) {
                                    Ok(placement) => Ok(Some(placement)),
                                    Err(error) => Err(Box::new(Fault::of_sink(error))),
                                }
                            }
                            Ok(None) => Ok(None),
                            Err(fault) => Err(fault),
                        };
                        let placement: Option<Placement> = match outcome {
                            Ok(Some(Placement { is_dead_letter: true, .. })) => {
                                match report_tombstone(&mut session.errors, partition, message) {
                                    Ok(()) => None,
                                    Err(end) => return end,
                                }
                            }
                            Ok(placement) => placement,
                            Err(fault) => match handle_fault(&mut session.errors, &fault, partition, message)
                            {
                                Ok(()) => None,
                                Err(end) => return end,
                            },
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

/// Applies `errors.*` to a bad record. The error says why the record cannot be passed over now.
#[cold]
fn handle_fault(
    errors: &mut ErrorHandler,
    fault: &Fault,
    partition: &Partition,
    message: &impl ConsumerRecord,
) -> Result<(), BatchEnd> {
    end_unless_done(errors.handle(fault, partition, message.offset(), &Original::of(message), TICK))
}

/// Sends a dead letter for a tombstone that the sink leaves out. The error says why that cannot be done now.
#[cold]
fn report_tombstone(
    errors: &mut ErrorHandler,
    partition: &Partition,
    message: &impl ConsumerRecord,
) -> Result<(), BatchEnd> {
    let fault = Fault::of_sink(Error::record("its value is null, and the sink leaves such records out"));
    end_unless_done(errors.send_dead_letter(
        &fault,
        partition,
        message.offset(),
        &Original::of(message),
        TICK,
    ))
}

fn end_unless_done(outcome: Poll<Result<(), Error>>) -> Result<(), BatchEnd> {
    match outcome {
        Poll::Ready(Ok(())) => Ok(()),
        Poll::Ready(Err(error)) => Err(BatchEnd::Failed(error)),
        Poll::Pending => Err(BatchEnd::Blocked),
    }
}
