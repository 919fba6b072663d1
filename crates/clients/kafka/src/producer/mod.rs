//! Sending records. `pacer` keeps their batches within what each topic takes.

mod backlog;
mod client;
mod limit;
mod pacer;
mod transaction;

use std::ffi::CString;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, ready};
use std::time::{Duration, Instant};

use culvert_error::Error;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::producer::BaseProducer;

use self::pacer::{Pacer, Route};
pub use self::transaction::{NO_COORDINATOR, check_transactions};
use crate::admin::partition_count;
use crate::client::Handle;
use crate::context::Context;
use crate::native::produce_batch;
use crate::undelivered::unwritten;
use crate::{BatchRecord, ProduceBatch, Properties, Undelivered};

const TOPIC_CREATION_TIMEOUT: Duration = Duration::from_secs(3);
const QUEUE_KIB: &str = "queue.buffering.max.kbytes";
/// The most that the protocol adds to a record, or to a header.
const FRAMING_BYTES: usize = 36;

/// A record to send.
#[derive(Clone, Copy, Default)]
pub struct Outgoing<'a> {
    /// The topic to write to.
    pub topic: &'a str,
    /// The partition, in place of the one that the key would pick.
    pub partition: Option<i32>,
    /// The key. It also picks the partition, as Java's partitioner does.
    pub key: Option<&'a [u8]>,
    /// The value.
    pub value: Option<&'a [u8]>,
    /// The timestamp, in milliseconds since the epoch. Without one, the record gets the present time.
    pub timestamp: Option<i64>,
    /// The headers' names and values.
    pub headers: &'a [(&'a str, Option<&'a [u8]>)],
}

impl<'a> Outgoing<'a> {
    /// The record as part of a [`ProduceBatch`], which has no place for a timestamp, headers or a null value.
    #[inline]
    pub fn as_batch_record(&self) -> Option<BatchRecord<'a>> {
        let value = self.value.filter(|_| self.timestamp.is_none() && self.headers.is_empty())?;
        Some(BatchRecord { key: self.key, value, partition: self.partition, tag: 0 })
    }

    /// The bytes in the record's key, value and headers.
    #[inline]
    pub fn size(&self) -> usize {
        let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
        let headers: usize = self.headers.iter().map(|(name, value)| name.len() + length(*value)).sum();
        length(self.key) + length(self.value) + headers
    }

    /// The most bytes that the record takes in a batch.
    #[inline]
    pub fn max_framed_size(&self) -> usize {
        self.size() + FRAMING_BYTES * (1 + self.headers.len())
    }
}

/// Sends records, and tells when the broker has them all.
pub struct Producer {
    client: Arc<BaseProducer<Context>>,
    max_record_bytes: usize,
    is_transactional: bool,
    is_compressed: bool,
    pacer: Option<Mutex<Pacer>>,
}

impl Producer {
    /// Starts to connect. Whatever `batch.size` is, each batch is kept within its topic's `max.message.bytes`.
    /// To that end records may be held for up to a second of further sending, or until a flush.
    pub fn new(properties: &Properties) -> Result<Self, Error> {
        let mut producer = Self::unpaced(properties)?;
        producer.pacer = Some(Mutex::new(Pacer::new(Arc::clone(&producer.client), properties.clone())));
        Ok(producer)
    }

    /// A producer that holds no record back and does not limit its batches, for a few small records that must be queued at once.
    pub fn unpaced(properties: &Properties) -> Result<Self, Error> {
        let mut fitting = properties.clone();
        let largest = properties.number("message.max.bytes");
        // A record that is larger than the queue would wait for room for ever.
        if let Some((largest, queue)) = largest.zip(properties.number(QUEUE_KIB)) {
            fitting = fitting.with(QUEUE_KIB, queue.max(largest.div_ceil(1024)));
        }
        let is_transactional = properties.get("transactional.id").is_some();
        let client = BaseProducer::start(&fitting)?;
        Ok(Self {
            client,
            max_record_bytes: largest.unwrap_or(usize::MAX),
            is_transactional,
            is_compressed: properties.compresses(),
            pacer: None,
        })
    }

    /// The topic's `max.message.bytes`, if this client may describe its configs.
    pub fn batch_limit(&self, topic: &str) -> Option<usize> {
        client::fetch_batch_limit(&self.client, topic)
    }

    /// How many partitions a topic has. As with sending, the broker may create a missing one.
    pub fn partition_count(&self, topic: &str) -> Result<i32, Error> {
        partition_count(&*self.client, topic, TOPIC_CREATION_TIMEOUT)
    }

    /// Whether batches are compressed. A topic's limit applies to what comes of that.
    pub fn is_compressed(&self) -> bool {
        self.is_compressed
    }

    /// The producer's `max.request.size`.
    pub fn max_record_bytes(&self) -> usize {
        self.max_record_bytes
    }

    /// Whether a refusal by [`Self::send`] is down to the record's size.
    pub fn is_too_large(&self, outgoing: &Outgoing<'_>) -> bool {
        outgoing.max_framed_size() > self.max_record_bytes
    }

    /// Queues a record. It is pending, and not queued, if there was no room within `timeout`.
    pub fn send(&self, outgoing: Outgoing<'_>, timeout: Duration) -> Poll<Result<(), Error>> {
        let Some(mut pacer) = self.pacer() else { return self.enqueue(outgoing, timeout) };
        match ready!(pacer.route(outgoing.topic, timeout))? {
            Route::Direct => return self.enqueue(outgoing, timeout),
            Route::FirstRecord => {
                ready!(self.enqueue(outgoing, timeout))?;
                pacer.note_first_record(outgoing.topic);
            }
            // Only librdkafka knows the exact size, and the caller needs its refusal now.
            Route::Held if self.is_too_large(&outgoing) => {
                ready!(pacer.send_held(timeout))?;
                return self.enqueue(outgoing, timeout);
            }
            Route::Held => pacer.hold(outgoing, 0),
        }
        Poll::Ready(Ok(()))
    }

    /// Queues a record right after a flush, as a batch of its own. [`Self::await_alone`] must follow.
    pub fn send_alone(&self, outgoing: Outgoing<'_>, timeout: Duration) -> Poll<Result<(), Error>> {
        self.enqueue(outgoing, timeout)
    }

    /// Waits for the outcome of the record of [`Self::send_alone`]. Its refusal says nothing about the size of batches.
    pub fn await_alone(&self, timeout: Duration) -> Poll<Result<Option<Undelivered>, Error>> {
        self.await_queued(Instant::now() + timeout)
    }

    /// Moves the records of `batch` into the queue, and is pending while some are left. One that is refused here
    /// counts as [`Undelivered`].
    pub fn send_batch(
        &self,
        topic: &str,
        batch: &mut ProduceBatch,
        timeout: Duration,
    ) -> Poll<Result<(), Error>> {
        let mut pacer = self.pacer();
        while batch.records() > 0 {
            let route = match &mut pacer {
                Some(pacer) => ready!(pacer.route(topic, timeout))?,
                None => Route::Direct,
            };
            if let (Route::Held, Some(pacer)) = (route, &mut pacer) {
                for BatchRecord { key, value, partition, tag } in batch.iter() {
                    pacer.hold(
                        Outgoing { topic, partition, key, value: Some(value), ..Outgoing::default() },
                        tag,
                    );
                }
                batch.remove_first(batch.records());
                break;
            }
            let wanted = if route == Route::FirstRecord { 1 } else { batch.records() };
            if self.enqueue_batch(topic, batch, wanted, pacer.as_deref_mut())? < wanted {
                return self.await_room(timeout);
            }
            if let (Route::FirstRecord, Some(pacer)) = (route, &mut pacer) {
                pacer.note_first_record(topic);
            }
        }
        Poll::Ready(Ok(()))
    }

    fn enqueue(&self, outgoing: Outgoing<'_>, timeout: Duration) -> Poll<Result<(), Error>> {
        match client::enqueue(&self.client, outgoing, 0) {
            Ok(()) => Poll::Ready(Ok(())),
            Err(Code::QueueFull) => self.await_room(timeout),
            Err(code) => Poll::Ready(Err(unwritten(code, outgoing.topic))),
        }
    }

    /// Moves up to `count` of the records of `batch` to librdkafka, and returns for how many there was room.
    fn enqueue_batch(
        &self,
        topic: &str,
        batch: &mut ProduceBatch,
        count: usize,
        mut pacer: Option<&mut Pacer>,
    ) -> Result<usize, Error> {
        let name = CString::new(topic).map_err(|_| unwritten(Code::InvalidTopic, topic))?;
        let outcomes = produce_batch(self.client.client(), &name, batch.iter().take(count))
            .map_err(|code| unwritten(code, topic))?;
        let mut taken = 0;
        for (tag, outcome) in outcomes.take_while(|(_, outcome)| *outcome != Err(Code::QueueFull)) {
            taken += 1;
            let Err(code) = outcome else { continue };
            self.client.context().notes().note_undelivered(code, topic, tag);
            if let Some(pacer) = &mut pacer {
                pacer.has_oversized_record |= code == Code::MessageSizeTooLarge;
            }
        }
        batch.remove_first(taken);
        Ok(taken)
    }

    fn await_room(&self, timeout: Duration) -> Poll<Result<(), Error>> {
        self.client.poll(timeout);
        self.client.catch_up()?;
        Poll::Pending
    }

    /// Waits for the outcome of everything queued since the last flush, and returns the first failure.
    pub fn flush(&self, timeout: Duration) -> Poll<Result<(), Error>> {
        self.drain(timeout).map(|outcome| outcome?.map_or(Ok(()), |undelivered| Err(undelivered.error)))
    }

    /// Like [`Self::flush`], but it tells which records have failed. After an error, the outcome of the rest is unknown.
    pub fn drain(&self, timeout: Duration) -> Poll<Result<Option<Undelivered>, Error>> {
        let deadline = Instant::now() + timeout;
        let mut pacer = self.pacer();
        if let Some(pacer) = &mut pacer {
            ready!(pacer.send_held(timeout))?;
        }
        let mut undelivered = ready!(self.await_queued(deadline))?;
        if let (Some(pacer), Some(undelivered)) = (&mut pacer, &mut undelivered) {
            pacer.learn_from(undelivered);
        }
        Poll::Ready(Ok(undelivered))
    }

    fn await_queued(&self, deadline: Instant) -> Poll<Result<Option<Undelivered>, Error>> {
        ready!(client::flush(&self.client, self.is_transactional, deadline))?;
        let Some(mut undelivered) = self.client.context().notes().undelivered.take() else {
            return Poll::Ready(Ok(None));
        };
        if self.is_transactional
            && let Some((code, topic)) = self.refusal_in_transaction()
        {
            undelivered = Undelivered::new(code, &topic, undelivered.tag, undelivered.count);
        }
        Poll::Ready(Ok(Some(undelivered)))
    }

    /// Whether a record is already known to have failed.
    pub fn has_failed(&self) -> Result<bool, Error> {
        self.client.catch_up().map(|()| self.client.context().notes().undelivered.is_some())
    }

    /// At most how many records have failed since the last flush, or still wait for their outcome.
    pub fn unconfirmed(&self) -> u64 {
        let failed =
            self.client.context().notes().undelivered.as_ref().map_or(0, |undelivered| undelivered.count);
        failed
            + self.pacer().map_or(0, |pacer| pacer.held_records())
            + u64::from(rdkafka::producer::Producer::in_flight_count(&*self.client).unsigned_abs())
    }

    /// Drops the records that have not reached librdkafka, as the abort of a transaction drops the others.
    fn discard_held(&self) {
        if let Some(mut pacer) = self.pacer() {
            pacer.discard_held();
        }
    }

    fn pacer(&self) -> Option<MutexGuard<'_, Pacer>> {
        self.pacer.as_ref().map(|pacer| pacer.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
