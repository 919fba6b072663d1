//! Sends records, and keeps count of those that the broker has acknowledged.

use std::task::Poll;
use std::time::Duration;

use anyhow::{anyhow, bail};
use culvert_kafka::{BatchRecord, ProduceBatch, Producer, Undelivered};
use culvert_record::{Struct, Value};
use indicatif::ProgressBar;

use super::KafkaSink;
use crate::message;
use crate::schema::field_of;
use culvert_job::{json, progress};

/// Records are handed to the producer in chunks, which end at either limit.
/// Records without a key go to one partition for each chunk.
const CHUNK_RECORDS: usize = 1000;
const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_IN_A_BATCH: u32 = 10;
const QUEUE_FULL_TIMEOUT: Duration = Duration::from_millis(2);

pub struct Sender<'a> {
    sink: &'a KafkaSink,
    producer: Producer,
    partitions: i32,
    first_partition: u32,
    /// Before a record's number, it says where that is from, as in `orders.csv, line`.
    origin: String,
    key: Vec<u8>,
    value: Vec<u8>,
    chunk: ProduceBatch,
    chunks_sent: u32,
    /// How many records have been queued, and are not known to have failed.
    records: u64,
    /// After a fatal error nothing more will be acknowledged.
    is_cut_off: bool,
    bar: ProgressBar,
}

impl<'a> Sender<'a> {
    /// Returns once the topic has been found.
    pub fn connect(sink: &'a KafkaSink) -> anyhow::Result<Self> {
        let producer = Producer::new(&sink.producer)?;
        Ok(Self {
            partitions: producer.partition_count(&sink.topic)?,
            sink,
            producer,
            origin: String::new(),
            key: Vec::new(),
            value: Vec::new(),
            records: 0,
            chunk: ProduceBatch::default(),
            chunks_sent: 0,
            first_partition: fastrand::u16(..).into(),
            is_cut_off: false,
            bar: ProgressBar::hidden(),
        })
    }

    /// Shows a bar, which the source moves on as it reads. Without `total_bytes`, records are counted instead.
    pub fn show_progress(&mut self, total_bytes: Option<u64>) -> ProgressBar {
        self.bar = progress::bar(total_bytes);
        if total_bytes.is_some() { self.bar.clone() } else { ProgressBar::hidden() }
    }

    /// Whether every record must have the same fields, since the messages do not name them.
    pub fn needs_fixed_fields(&self) -> bool {
        self.sink.format == message::Format::Csv
    }

    /// Starts on another file, or a query. `origin` goes before a record's number in messages.
    pub fn begin(&mut self, origin: String) -> anyhow::Result<()> {
        self.settle()?;
        self.origin = origin;
        Ok(())
    }

    /// Sends the record with that number, or fails with the reason why it could not be read.
    #[inline]
    pub fn send(&mut self, number: usize, record: Result<Struct<'_>, String>) -> anyhow::Result<()> {
        let partition =
            record.and_then(|record| self.encode(&record)).map_err(|cause| self.fault(number, cause))?;
        let key = self.sink.key.as_ref().map(|_| &*self.key);
        self.chunk.push(BatchRecord { key, value: &self.value, partition, tag: number });
        if self.chunk.records() >= CHUNK_RECORDS || self.chunk.size() >= CHUNK_BYTES {
            self.end_chunk()
        } else {
            Ok(())
        }
    }

    /// Drops the records that are not queued yet, for a file whose first rows turn out to be no data.
    pub fn retract(&mut self) {
        self.chunk = ProduceBatch::default();
    }

    /// An error that names the record.
    pub fn fault(&self, number: usize, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{} {number}: {cause}", self.origin)
    }

    /// Waits for the outcome of all that has been sent.
    pub fn settle(&mut self) -> anyhow::Result<()> {
        self.queue_chunk()?;
        while !self.is_cut_off {
            let Poll::Ready(outcome) = self.producer.drain(Duration::from_secs(1)) else { continue };
            self.is_cut_off = outcome.is_err();
            let Some(Undelivered { error, tag, count, .. }) = outcome? else { break };
            self.records -= count;
            bail!(self.fault(tag, error));
        }
        Ok(())
    }

    /// Exact, unless the broker has cut the sender off: more may then have arrived.
    pub fn acknowledged(&self) -> u64 {
        if self.is_cut_off { self.records.saturating_sub(self.producer.unconfirmed()) } else { self.records }
    }

    fn end_chunk(&mut self) -> anyhow::Result<()> {
        self.queue_chunk()?;
        if self.bar.length().is_none() {
            self.bar.set_position(self.records);
        }
        let has_failed = self.producer.has_failed().inspect_err(|_| self.is_cut_off = true)?;
        let ends_batch = !self.sink.is_async && self.chunks_sent.is_multiple_of(CHUNKS_IN_A_BATCH);
        if has_failed || ends_batch { self.settle() } else { Ok(()) }
    }

    fn queue_chunk(&mut self) -> anyhow::Result<()> {
        while !self.is_cut_off
            && let waiting @ 1.. = self.chunk.records()
        {
            let outcome = self.producer.send_batch(&self.sink.topic, &mut self.chunk, QUEUE_FULL_TIMEOUT);
            self.records += (waiting - self.chunk.records()) as u64;
            if let Poll::Ready(outcome) = outcome {
                outcome.inspect_err(|_| self.is_cut_off = true)?;
                self.chunks_sent += 1;
            }
        }
        Ok(())
    }

    /// Returns the partition, unless Kafka's partitioner is to pick one.
    #[inline]
    fn encode(&mut self, record: &Struct<'_>) -> Result<Option<i32>, String> {
        self.value.clear();
        self.sink.format.write(&mut self.value, record)?;
        let Some(name) = &self.sink.key else {
            return Ok(Some(
                ((self.first_partition + self.chunks_sent) % self.partitions.unsigned_abs()).cast_signed(),
            ));
        };
        let Some(key) = field_of(record, name) else {
            let names: Vec<_> = record.fields().map(|(field, _)| &*field.name).collect();
            return Err(format!("the sink's `key` is `{name}`, but the fields are `{}`", names.join("`, `")));
        };
        if json::untagged(key) == Value::Null {
            return Err(format!("field `{name}`: it is the key, and is empty or null"));
        }
        self.key.clear();
        message::write_cell(&mut self.key, key)?;
        Ok(self
            .sink
            .has_own_partitioner
            .then(|| message::partition(&String::from_utf8_lossy(&self.key), self.partitions)))
    }
}
