use std::ffi::CString;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord};

use crate::admin::partition_count;
use crate::client::Handle;
use crate::context::Context;
use crate::native::produce_batch;
use crate::{Error, Packed, Parcel, Properties};

const TOPIC_CREATION: Duration = Duration::from_secs(3);
const QUEUE_KIB: &str = "queue.buffering.max.kbytes";
/// The most that the protocol adds to a record, or to a header.
const FRAMING_BYTES: usize = 36;
/// The `rdkafka` crate sits out the whole of a wait, even if all has been delivered meanwhile.
const FLUSH_SLICE: Duration = Duration::from_millis(2);

/// A record to send.
#[derive(Clone, Copy, Default)]
pub struct Outgoing<'a> {
    /// Where to.
    pub topic: &'a str,
    /// In place of the one that the key would pick.
    pub partition: Option<i32>,
    /// Also picks the partition, as Java's partitioner does.
    pub key: Option<&'a [u8]>,
    /// The value.
    pub value: Option<&'a [u8]>,
    /// Milliseconds since the epoch; the present if there is none.
    pub timestamp: Option<i64>,
    /// Names and values.
    pub headers: &'a [(&'a str, Option<&'a [u8]>)],
}

impl<'a> Outgoing<'a> {
    /// The same for a parcel, which has no place for a timestamp, headers or a null value.
    #[inline]
    pub fn packed(&self) -> Option<Packed<'a>> {
        let value = self.value.filter(|_| self.timestamp.is_none() && self.headers.is_empty())?;
        Some(Packed { key: self.key, value, partition: self.partition, tag: 0 })
    }

    /// The bytes in its key, its value and its headers.
    pub fn size(&self) -> usize {
        let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
        let headers: usize = self.headers.iter().map(|(name, value)| name.len() + length(*value)).sum();
        length(self.key) + length(self.value) + headers
    }
}

/// The queued records that the broker did not acknowledge.
pub struct Undelivered {
    /// Why the first did not arrive.
    pub error: Error,
    /// The least of their tags.
    pub tag: usize,
    /// How many there are.
    pub count: u64,
}

/// Sends records, and tells when the broker has them all.
pub struct Producer {
    pub(crate) client: Arc<BaseProducer<Context>>,
    largest_bytes: usize,
}

impl Producer {
    /// Starts to connect.
    pub fn new(properties: &Properties) -> Result<Self, Error> {
        let number = |key| properties.get(key).and_then(|value| value.parse::<usize>().ok());
        let mut fitting = properties.clone();
        let largest = number("message.max.bytes");
        // A record that is larger than the queue would wait for room for ever.
        if let Some((largest, queue)) = largest.zip(number(QUEUE_KIB)) {
            fitting = fitting.with(QUEUE_KIB, queue.max(largest.div_ceil(1024)));
        }
        Ok(Self { client: BaseProducer::start(&fitting)?, largest_bytes: largest.unwrap_or(usize::MAX) })
    }

    /// How many partitions a topic has. As with sending, the broker may create a missing one.
    pub fn partition_count(&self, topic: &str) -> Result<i32, Error> {
        partition_count(&*self.client, topic, TOPIC_CREATION)
    }

    /// Whether a refusal by [`Self::send`] is down to the record's size.
    pub fn is_too_large(&self, outgoing: &Outgoing<'_>) -> bool {
        outgoing.size() + FRAMING_BYTES * (1 + outgoing.headers.len()) > self.largest_bytes
    }

    /// Queues a record. It is pending, and not queued, if there was no room within `patience`.
    pub fn send(&self, outgoing: Outgoing<'_>, patience: Duration) -> Poll<Result<(), Error>> {
        let Outgoing { topic, partition, key, value, timestamp, headers } = outgoing;
        let add =
            |all: OwnedHeaders, &(key, value): &(&str, Option<&[u8]>)| all.insert(Header { key, value });
        let headers = (!headers.is_empty()).then(|| headers.iter().fold(OwnedHeaders::new(), add));
        let record = BaseRecord {
            partition,
            key,
            payload: value,
            timestamp,
            headers,
            ..BaseRecord::with_opaque_to(topic, 0)
        };
        match self.client.send(record) {
            Ok(()) => Poll::Ready(Ok(())),
            Err((KafkaError::MessageProduction(Code::QueueFull), _)) => self.await_room(patience),
            Err((error, _)) => {
                Poll::Ready(Err(unwritten(error.rdkafka_error_code().unwrap_or(Code::Unknown), topic)))
            }
        }
    }

    /// Moves a parcel's records into the queue, and is pending while some are left. One that is refused here
    /// counts as [`Undelivered`].
    pub fn send_parcel(
        &self,
        topic: &str,
        parcel: &mut Parcel,
        patience: Duration,
    ) -> Poll<Result<(), Error>> {
        let name = CString::new(topic).map_err(|_| unwritten(Code::InvalidTopic, topic))?;
        let outcomes =
            produce_batch(self.client.client(), &name, parcel.iter()).map_err(|it| unwritten(it, topic))?;
        let mut taken = 0;
        for (tag, outcome) in outcomes.take_while(|(_, outcome)| *outcome != Err(Code::QueueFull)) {
            outcome.unwrap_or_else(|code| self.client.context().notes().note_undelivered(code, topic, tag));
            taken += 1;
        }
        parcel.remove_first(taken);
        if parcel.records() == 0 { Poll::Ready(Ok(())) } else { self.await_room(patience) }
    }

    fn await_room(&self, patience: Duration) -> Poll<Result<(), Error>> {
        self.client.poll(patience);
        self.client.catch_up()?;
        Poll::Pending
    }

    /// Waits for the outcome of everything queued since the last flush, and returns the first failure.
    pub fn flush(&self, patience: Duration) -> Poll<Result<(), Error>> {
        self.drain(patience).map(|outcome| outcome?.map_or(Ok(()), |undelivered| Err(undelivered.error)))
    }

    /// The same, but it tells which records have failed. After an error, the outcome of the rest is unknown.
    pub fn drain(&self, patience: Duration) -> Poll<Result<Option<Undelivered>, Error>> {
        let started = Instant::now();
        while rdkafka::producer::Producer::flush(&*self.client, FLUSH_SLICE).is_err() {
            self.client.catch_up()?;
            if started.elapsed() >= patience {
                return Poll::Pending;
            }
        }
        Poll::Ready(Ok(self.client.context().notes().undelivered.take()))
    }

    /// Whether a record is already known to have failed.
    pub fn has_failed(&self) -> Result<bool, Error> {
        self.client.catch_up().map(|()| self.client.context().notes().undelivered.is_some())
    }

    /// At most how many records have failed since the last flush, or still wait for their outcome.
    pub fn unconfirmed(&self) -> u64 {
        let failed =
            self.client.context().notes().undelivered.as_ref().map_or(0, |undelivered| undelivered.count);
        failed + u64::from(rdkafka::producer::Producer::in_flight_count(&*self.client).unsigned_abs())
    }
}

pub(crate) fn unwritten(code: Code, topic: &str) -> Error {
    Error::new(code, format_args!("cannot write to topic {topic}: {code}"))
}
