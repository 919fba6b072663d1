//! The messages that a consumer has fetched and its reader has not got past.

use std::time::Duration;
use std::vec;

use culvert_error::Error;
use rdkafka::error::RDKafkaErrorCode as Code;

use crate::error::from_code;
use crate::fetch_size::{FetchSize, Round};
use crate::native::{Client, FetchLimit, Message, Queue, high_watermark, set_fetch_limit};
use crate::{BROKER, Delivery, Partition, Properties};

/// A batch ends at either limit, so that its reader can see to its own memory in between.
const MAX_MESSAGES: usize = 1024;
const MAX_BYTES: usize = 1 << 20;
/// What librdkafka allocates for each message, besides its contents.
const MESSAGE_OVERHEAD_BYTES: usize = 400;
/// Headers are parsed on demand, so only one message in this many has them measured.
const HEADER_SAMPLING: usize = 64;

/// Hands out what librdkafka has fetched, a batch at a time. A message stays until the reader has got past it.
///
/// librdkafka fetches only while `inbox` is empty. So memory holds two rounds of replies: one there, and one in hand.
pub(crate) struct FetchBuffer {
    /// The round in hand. It comes first, so that it is dropped before the queues.
    messages: vec::IntoIter<Message>,
    /// The partition of each of `messages`, unless that is no longer assigned.
    indexes: vec::IntoIter<Option<u32>>,
    /// How many of `messages` belong to the present batch.
    batch_len: usize,
    /// How many of those the reader has got past.
    read: usize,
    mean_message_bytes: usize,
    /// Whether the last refill found nothing.
    is_starved: bool,
    fetch_size: FetchSize,
    inbox: Queue,
    /// The inbox is emptied into this in one step, so that a round does not run into the next.
    transit: Queue,
    client: Client,
}

impl FetchBuffer {
    pub fn new(inbox: Queue, client: &Client, properties: &Properties) -> Self {
        let number = |key| -> usize {
            properties.get(key).and_then(|value| value.parse().ok()).expect("a consumer's defaults set it")
        };
        let fetch_size =
            FetchSize::new(number("fetch.max.bytes"), number("queued.max.messages.kbytes") << 10);
        set_fetch_limit(client, FetchLimit::MaxBytes, fetch_size.min_bytes());
        Self {
            messages: vec::IntoIter::default(),
            indexes: vec::IntoIter::default(),
            batch_len: 0,
            read: 0,
            mean_message_bytes: 1,
            is_starved: false,
            fetch_size,
            inbox,
            transit: Queue::new(client),
            client: client.clone(),
        }
    }

    /// Has a partition's messages come here. It must be called before the partition is assigned.
    pub fn divert(&self, partition: &Partition) {
        self.inbox.divert(&partition.topic, partition.number);
    }

    /// Starts the next batch, once this one has been read. `partitions` is sorted.
    pub fn refill(&mut self, partitions: &[Partition], timeout: Duration) {
        if self.batch_len > 0 {
            return;
        }
        if self.messages.len() == 0 {
            self.take_round(partitions, timeout);
        }
        let fitting = (MAX_BYTES / self.mean_message_bytes).clamp(1, MAX_MESSAGES);
        self.batch_len = self.messages.len().min(fitting);
    }

    #[inline]
    pub fn peek(&self, partitions: &[Partition]) -> Option<Delivery<'_, Message>> {
        if self.batch_len == 0 {
            return None;
        }
        let message = &self.messages.as_slice()[self.read];
        let index = self.indexes.as_slice()[self.read].map(|index| index as usize);
        Some(match (message.status(), index) {
            (Ok(()), Some(index)) => Delivery::Record { index, record: message },
            _ => event(message, index, partitions),
        })
    }

    #[inline]
    pub fn advance(&mut self) {
        self.read += 1;
        if self.read == self.batch_len {
            self.free_batch();
        }
    }

    /// Messages are freed together: each takes atomic operations, which would wait for the reader's last writes.
    fn free_batch(&mut self) {
        self.messages.by_ref().take(self.batch_len).for_each(drop);
        self.indexes.by_ref().take(self.batch_len).for_each(drop);
        self.batch_len = 0;
        self.read = 0;
    }

    pub fn clear(&mut self) {
        self.messages = vec::IntoIter::default();
        self.indexes = vec::IntoIter::default();
        self.batch_len = 0;
        self.read = 0;
    }

    /// Takes all that waits in the inbox, and sizes the next fetches by it.
    fn take_round(&mut self, partitions: &[Partition], timeout: Duration) {
        let is_empty = self.inbox.len() == 0;
        self.is_starved |= is_empty;
        if is_empty && timeout.is_zero() {
            return;
        }
        // An empty inbox lets the next fetch go out, perhaps before this round has been weighed.
        set_fetch_limit(&self.client, FetchLimit::MaxBytes, self.fetch_size.min_bytes());
        let mut messages = Vec::new();
        self.inbox.forward(Some(&self.transit));
        self.transit.take(&mut messages, 1, timeout);
        self.inbox.forward(None);
        self.transit.take(&mut messages, self.transit.len(), Duration::ZERO);
        if messages.is_empty() {
            return;
        }
        let mut indexes = Vec::with_capacity(messages.len());
        let mut content_bytes = 0;
        let mut is_behind = false;
        for run in messages.chunk_by(|first, second| first.source() == second.source()) {
            let wanted = (run[0].topic(), run[0].source().1);
            let index = partitions
                .binary_search_by_key(&wanted, |partition| (Some(&partition.topic), partition.number))
                .ok();
            indexes.extend(std::iter::repeat_n(index.map(|index| index as u32), run.len()));
            content_bytes += content_size(run);
            is_behind = is_behind || index.is_some_and(|index| self.has_more_than(run, &partitions[index]));
        }
        let round = Round {
            memory_bytes: content_bytes + messages.len() * MESSAGE_OVERHEAD_BYTES,
            is_behind,
            was_awaited: std::mem::take(&mut self.is_starved),
        };
        set_fetch_limit(&self.client, FetchLimit::MaxBytes, self.fetch_size.after(&round));
        self.mean_message_bytes = (content_bytes / messages.len()).max(1);
        self.messages = messages.into_iter();
        self.indexes = indexes.into_iter();
    }

    /// Whether at least as much again as `run` waits on the broker. A transaction's marker alone is no backlog.
    fn has_more_than(&self, run: &[Message], partition: &Partition) -> bool {
        let last = run.last().filter(|last| last.status().is_ok());
        let end = high_watermark(&self.client, partition);
        last.zip(end).is_some_and(|(last, end)| end - last.offset() > run.len() as i64 + 2)
    }
}

/// The bytes of the messages' keys, values and headers.
fn content_size(messages: &[Message]) -> usize {
    let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
    let mut bytes = 0;
    for sample in messages.chunks(HEADER_SAMPLING) {
        if sample[0].status().is_ok() {
            let header_bytes: usize =
                sample[0].headers().map(|(name, value)| name.len() + length(value)).sum();
            bytes += header_bytes * sample.len();
        }
        for message in sample {
            bytes += length(message.key()) + length(message.value());
        }
    }
    bytes
}

/// What a message stands for that is no record of an assigned partition.
#[cold]
fn event<'a>(message: &Message, index: Option<usize>, partitions: &[Partition]) -> Delivery<'a, Message> {
    let Err(code) = message.status() else {
        let cause = "dropped a record of a partition that is no longer assigned";
        return Delivery::Failed(Error::outage(BROKER, cause));
    };
    let detail = || String::from_utf8_lossy(message.value().unwrap_or_default());
    match (code, index) {
        (Code::PartitionEOF, Some(index)) => Delivery::End { index, offset: message.offset() },
        (Code::AutoOffsetReset, Some(index)) => {
            Delivery::OutOfRange { index, diverged_at: divergence(&detail()) }
        }
        (_, Some(index)) => {
            Delivery::Failed(from_code(code, format_args!("{}: {code}: {}", partitions[index], detail())))
        }
        (Code::AutoOffsetReset, None) => Delivery::Failed(Error::outage(BROKER, detail().into_owned())),
        (_, None) => Delivery::Failed(from_code(code, format_args!("{code}: {}", detail()))),
    }
}

/// Where a log was truncated, which librdkafka tells only in words.
fn divergence(detail: &str) -> Option<i64> {
    let (_, rest) = detail.split_once("log truncation detected")?.1.split_once("broker end offset is ")?;
    rest.split(' ').next()?.parse().ok()
}
