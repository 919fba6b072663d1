//! What a source writes to. It keeps the stored offsets true to the records that the broker has.

use std::time::{Duration, Instant};

use culvert_error::Error;
use culvert_kafka::Producer;
use culvert_plugin::{Emitter, Halt, SourceTask};
use culvert_record::{Arena, Record};
use serde_json::Value as Json;

use super::refusals::Refusals;
use super::sender::Sender;
use super::{OFFSET_STORE, Offset, Offsets, SourceRunner};
use crate::{ErrorHandler, Outbound, TICK};

/// One poll may last for hours, so it is measured in batches of this many records.
const BATCH_RECORDS: u64 = 1024;

pub(super) struct KafkaEmitter<'a> {
    runner: SourceRunner<'a>,
    pipeline: Outbound,
    errors: ErrorHandler,
    sender: Sender<'a>,
    offsets: &'a Offsets,
    /// The offset of each partition that has advanced since `stored`.
    pending: Vec<Offset>,
    stored: Instant,
    must_store: bool,
    /// Once a record is lost, no later offset is true.
    lost: Option<Error>,
    /// The transaction holds records beyond the offsets, and must not be committed.
    is_retracted: bool,
    batch: Batch,
}

struct Batch {
    started: Instant,
    read: u64,
    sent: u64,
}

impl<'a> KafkaEmitter<'a> {
    pub fn new(
        runner: SourceRunner<'a>,
        producer: Producer,
        offsets: &'a Offsets,
        refusals: &'a mut Refusals,
    ) -> Result<Self, Error> {
        Ok(Self {
            runner,
            pipeline: runner.pipeline.outbound(),
            errors: runner.errors.build(runner.name, runner.context)?,
            sender: Sender::new(runner, producer, refusals),
            offsets,
            pending: Vec::new(),
            stored: Instant::now(),
            must_store: false,
            lost: None,
            is_retracted: false,
            batch: Batch { started: Instant::now(), read: 0, sent: 0 },
        })
    }

    /// Returns how long the source has nothing to do.
    pub fn poll(&mut self, source: &mut dyn SourceTask) -> Result<Duration, Halt> {
        self.batch.started = Instant::now();
        let idle = source.poll(self).and_then(|idle| {
            self.sender.dispatch()?;
            Ok(idle)
        });
        self.finish_batch();
        match idle {
            Ok(_) if self.is_retracted => Err(Error::retry("a read was cut short").into()),
            idle => idle,
        }
    }

    pub fn is_due(&self) -> bool {
        let transactions = self.runner.source.transactions.as_ref();
        self.stored.elapsed()
            >= transactions.map_or(self.runner.context.flush_interval, |transactions| transactions.length)
    }

    /// Waits until the broker has every record, and their offsets are stored.
    pub fn store(&mut self) -> Result<(), Error> {
        let started = Instant::now();
        let metrics = &self.runner.context.metrics;
        self.finish_batch();
        if self.lost.is_none() {
            self.lost = self.sender.flush().and_then(|()| self.store_offsets()).err();
            metrics.lock().failed_commits += u64::from(self.lost.is_some());
        }
        if self.lost.is_some() || self.is_retracted {
            self.sender.abort();
            metrics.lock().active = 0;
            return self.lost.clone().map_or(Ok(()), Err);
        }
        self.offsets.update(&std::mem::take(&mut self.pending));
        self.sender.note_stored();
        self.errors.summarise();
        if metrics.lock().active_since.is_some() {
            metrics.lock().add_commit(started);
        }
        self.stored = Instant::now();
        self.must_store = false;
        Ok(())
    }

    fn store_offsets(&mut self) -> Result<(), Error> {
        let SourceRunner { source, worker, context, .. } = self.runner;
        match &source.transactions {
            Some(_) if self.is_retracted => Ok(()),
            Some(transactions) => self.sender.commit(&transactions.offsets_topic, &self.pending),
            None if self.pending.is_empty() => Ok(()),
            None => {
                let write = || worker.write_offsets(&self.pending);
                self.runner.retry(OFFSET_STORE, write, || {
                    std::thread::sleep(TICK);
                    context.controls.check_abandoned()
                })
            }
        }
    }

    fn finish_batch(&mut self) {
        let next = Batch { started: Instant::now(), read: 0, sent: 0 };
        if let Batch { started, read: read @ 1.., sent } = std::mem::replace(&mut self.batch, next) {
            self.runner.context.metrics.lock().add_batch(read, sent, started);
        }
    }

    #[inline]
    fn count(&mut self, is_sent: bool) {
        self.batch.read += 1;
        self.batch.sent += u64::from(is_sent);
        if self.batch.read == BATCH_RECORDS {
            self.finish_batch();
            // With no offsets to keep in step with, a transaction may end anywhere.
            let source = self.runner.source;
            self.must_store |=
                source.transactions.is_some() && !source.connector.has_offsets() && self.is_due();
        }
    }
}

impl Emitter for KafkaEmitter<'_> {
    fn send<'a>(
        &mut self,
        record: Record<'a>,
        arena: &'a Arena,
        place: &dyn Fn() -> String,
    ) -> Result<(), Halt> {
        if self.runner.context.controls.is_stopped() {
            return Err(Halt::Stopped);
        }
        if self.must_store {
            self.store()?;
        }
        let is_sent = loop {
            let error = match self.pipeline.convert(record, arena) {
                Ok(None) => break false,
                Ok(Some(outgoing)) => match self.sender.send(outgoing) {
                    Ok(()) => break true,
                    Err(Halt::Failed(error @ Error::Record(_))) => error,
                    Err(halt) => return Err(halt),
                },
                Err(fault) => fault.error,
            };
            if self.errors.judge(&error, place())?.is_ready() {
                break false;
            }
            self.runner.sleep(self.errors.pause_left().unwrap_or_default())?;
        };
        self.errors.resume();
        self.count(is_sent);
        Ok(())
    }

    fn skip(&mut self, cause: String, place: &str) -> Result<(), Halt> {
        _ = self.errors.judge(&Error::record(cause), place.to_owned())?;
        self.count(false);
        Ok(())
    }

    fn advance(&mut self, partition: &Json, position: Json) {
        self.pending.retain(|other| other.partition != *partition);
        self.pending.push(Offset { partition: partition.clone(), position });
        self.must_store = self.is_due();
    }

    fn retract(&mut self) {
        self.is_retracted = self.runner.source.transactions.is_some();
    }
}
