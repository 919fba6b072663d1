//! One topic's records that wait outside librdkafka, by partition.

use std::collections::{BTreeMap, VecDeque};

use rdkafka::error::RDKafkaErrorCode as Code;

use super::Outgoing;
use super::client::{Client, enqueue};
use crate::native::partition_for_key;

const BATCH_HEADER_BYTES: usize = 61;
/// The least that the protocol adds to a record.
const MIN_FRAMING_BYTES: usize = 7;

/// A copy of a record.
pub(super) struct HeldRecord {
    pub tag: usize,
    key: Option<Box<[u8]>>,
    value: Option<Box<[u8]>>,
    timestamp: Option<i64>,
    headers: Vec<(String, Option<Box<[u8]>>)>,
    /// The least and the most that it takes in a batch, before compression.
    min_bytes: usize,
    pub max_bytes: usize,
}

/// The oldest records of a partition, as one batch.
#[derive(Clone, Copy)]
pub(super) struct HeldBatch {
    pub partition: i32,
    pub records: usize,
    pub min_bytes: usize,
    pub max_bytes: usize,
    /// Whether more records wait, which did not fit.
    pub is_full: bool,
}

pub(super) struct Backlog {
    pub partition_count: i32,
    /// No queue is empty.
    queues: BTreeMap<i32, VecDeque<HeldRecord>>,
    /// Where records without a key go, and how many bytes have gone there.
    sticky_partition: i32,
    sticky_bytes: usize,
}

impl HeldRecord {
    /// Queues a copy with librdkafka.
    pub fn enqueue(&self, client: &Client, topic: &str, partition: i32) -> Result<(), Code> {
        let headers: Vec<_> = self.headers.iter().map(|(name, value)| (&**name, value.as_deref())).collect();
        let outgoing = Outgoing {
            topic,
            partition: Some(partition),
            key: self.key.as_deref(),
            value: self.value.as_deref(),
            timestamp: self.timestamp,
            headers: &headers,
        };
        enqueue(client, outgoing, self.tag)
    }
}

impl Backlog {
    pub fn new(partition_count: i32) -> Self {
        let sticky_partition = fastrand::i32(0..partition_count);
        Self { partition_count, queues: BTreeMap::new(), sticky_partition, sticky_bytes: 0 }
    }

    /// Adds a copy of a record. Those without a key fill a batch of `batch_bytes` in one partition after another.
    pub fn push(&mut self, outgoing: Outgoing<'_>, tag: usize, batch_bytes: usize) {
        let max_bytes = outgoing.max_framed_size();
        let partition = match (outgoing.partition, outgoing.key) {
            (Some(partition), _) => partition,
            (None, Some(key)) => partition_for_key(key, self.partition_count),
            (None, None) => {
                if BATCH_HEADER_BYTES + self.sticky_bytes + max_bytes > batch_bytes || self.is_empty() {
                    self.sticky_partition += 1;
                    self.sticky_bytes = 0;
                }
                self.sticky_partition %= self.partition_count;
                self.sticky_bytes += max_bytes;
                self.sticky_partition
            }
        };
        let headers = outgoing.headers.iter().map(|&(name, value)| (name.to_owned(), value.map(Box::from)));
        self.queues.entry(partition).or_default().push_back(HeldRecord {
            tag,
            key: outgoing.key.map(Box::from),
            value: outgoing.value.map(Box::from),
            timestamp: outgoing.timestamp,
            headers: headers.collect(),
            min_bytes: outgoing.size() + MIN_FRAMING_BYTES,
            max_bytes,
        });
    }

    pub fn is_empty(&self) -> bool {
        self.queues.is_empty()
    }

    pub fn record_count(&self) -> usize {
        self.queues.values().map(VecDeque::len).sum()
    }

    pub fn clear(&mut self) {
        self.queues.clear();
    }

    /// Each partition's next batch. It exceeds `batch_bytes` only if it has a single record.
    pub fn next_batches(&self, batch_bytes: usize) -> Vec<HeldBatch> {
        let mut batches = Vec::new();
        for (&partition, queue) in &self.queues {
            let mut batch = HeldBatch {
                partition,
                records: 0,
                min_bytes: BATCH_HEADER_BYTES,
                max_bytes: BATCH_HEADER_BYTES,
                is_full: false,
            };
            for record in queue {
                if batch.records > 0 && batch.max_bytes + record.max_bytes > batch_bytes {
                    batch.is_full = true;
                    break;
                }
                batch.records += 1;
                batch.min_bytes += record.min_bytes;
                batch.max_bytes += record.max_bytes;
            }
            batches.push(batch);
        }
        batches
    }

    pub fn records_of(&self, batch: HeldBatch) -> impl Iterator<Item = &HeldRecord> {
        self.queues[&batch.partition].iter().take(batch.records)
    }

    /// Removes the oldest records of a partition.
    pub fn remove(&mut self, partition: i32, count: usize) {
        let Some(queue) = self.queues.get_mut(&partition) else { return };
        queue.drain(..count);
        if queue.is_empty() {
            self.queues.remove(&partition);
        }
    }
}
