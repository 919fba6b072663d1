use std::sync::{Mutex, PoisonError};
use std::task::Poll;
use std::time::{Duration, Instant};

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, DeliveryResult, Producer as _, ProducerContext};
use rdkafka::{ClientContext, Message as _};

use crate::{Error, Properties};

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
    /// Also picks the partition, as Java's partitioner does.
    pub key: Option<&'a [u8]>,
    /// The value.
    pub value: Option<&'a [u8]>,
    /// Milliseconds since the epoch; the present if there is none.
    pub timestamp: Option<i64>,
    /// Names and values.
    pub headers: &'a [(&'a str, Option<&'a [u8]>)],
}

impl Outgoing<'_> {
    /// The bytes in its key, its value and its headers.
    pub fn size(&self) -> usize {
        let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
        let headers: usize = self.headers.iter().map(|(name, value)| name.len() + length(*value)).sum();
        length(self.key) + length(self.value) + headers
    }
}

/// Sends records, and tells when the broker has them all.
pub struct Producer {
    client: BaseProducer<FirstFailure>,
    largest_bytes: usize,
}

#[derive(Default)]
struct FirstFailure(Mutex<Option<Error>>);

impl Producer {
    /// Starts to connect.
    pub fn new(properties: &Properties) -> Result<Self, Error> {
        let number = |key| properties.get(key).and_then(|value| value.parse::<usize>().ok());
        let mut config = properties.config();
        let largest_bytes = number("message.max.bytes").unwrap_or(usize::MAX);
        // A record that is larger than the queue would wait for room for ever.
        if let Some((largest, queue)) = number("message.max.bytes").zip(number(QUEUE_KIB)) {
            config.set(QUEUE_KIB, queue.max(largest.div_ceil(1024)).to_string());
        }
        Ok(Self { client: config.create_with_context(FirstFailure::default())?, largest_bytes })
    }

    /// Whether a refusal by [`Self::send`] is down to the record's size.
    pub fn is_too_large(&self, outgoing: &Outgoing<'_>) -> bool {
        outgoing.size() + FRAMING_BYTES * (1 + outgoing.headers.len()) > self.largest_bytes
    }

    /// Queues a record. It is pending, and not queued, if there was no room within `patience`.
    pub fn send(&self, outgoing: Outgoing<'_>, patience: Duration) -> Poll<Result<(), Error>> {
        let Outgoing { topic, key, value, timestamp, headers } = outgoing;
        let add =
            |all: OwnedHeaders, &(key, value): &(&str, Option<&[u8]>)| all.insert(Header { key, value });
        let headers = (!headers.is_empty()).then(|| headers.iter().fold(OwnedHeaders::new(), add));
        let record = BaseRecord { key, payload: value, timestamp, headers, ..BaseRecord::to(topic) };
        match self.client.send(record) {
            Ok(()) => Poll::Ready(Ok(())),
            Err((KafkaError::MessageProduction(Code::QueueFull), _)) => {
                self.client.poll(patience);
                Poll::Pending
            }
            Err((error, _)) => Poll::Ready(Err(unwritten(&error, topic))),
        }
    }

    /// Waits for the outcome of everything queued since the last flush, and returns the first failure.
    pub fn flush(&self, patience: Duration) -> Poll<Result<(), Error>> {
        let started = Instant::now();
        while self.client.flush(FLUSH_SLICE).is_err() {
            if started.elapsed() >= patience {
                return Poll::Pending;
            }
        }
        Poll::Ready(
            self.client.context().0.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err),
        )
    }
}

impl ClientContext for FirstFailure {
    fn log(&self, _: RDKafkaLogLevel, _: &str, message: &str) {
        tracing::debug!("{message}");
    }

    /// Whatever matters also fails a delivery.
    fn error(&self, _: KafkaError, reason: &str) {
        tracing::debug!("{reason}");
    }
}

impl ProducerContext for FirstFailure {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, message)) = result {
            let failure = || unwritten(error, message.topic());
            self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(failure);
        }
    }
}

fn unwritten(error: &KafkaError, topic: &str) -> Error {
    let code = error.rdkafka_error_code().unwrap_or(Code::Unknown);
    Error::new(code, format_args!("cannot write to topic {topic}: {code}"))
}
