use std::sync::{Mutex, PoisonError};
use std::task::Poll;
use std::time::Duration;

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, DeliveryResult, Producer as _, ProducerContext};
use rdkafka::{ClientContext, Message as _};

use crate::{Error, Properties};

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

/// Sends records, and tells when the broker has them all.
pub struct Producer(BaseProducer<FirstFailure>);

#[derive(Default)]
struct FirstFailure(Mutex<Option<Error>>);

impl Producer {
    /// Starts to connect.
    pub fn new(properties: &Properties) -> Result<Self, Error> {
        Ok(Self(properties.config().create_with_context(FirstFailure::default())?))
    }

    /// Queues a record. It is pending, and not queued, if there was no room within `patience`.
    pub fn send(&self, outgoing: Outgoing<'_>, patience: Duration) -> Poll<Result<(), Error>> {
        let Outgoing { topic, key, value, timestamp, headers } = outgoing;
        let add =
            |all: OwnedHeaders, &(key, value): &(&str, Option<&[u8]>)| all.insert(Header { key, value });
        let headers = (!headers.is_empty()).then(|| headers.iter().fold(OwnedHeaders::new(), add));
        let record = BaseRecord { key, payload: value, timestamp, headers, ..BaseRecord::to(topic) };
        match self.0.send(record) {
            Ok(()) => Poll::Ready(Ok(())),
            Err((KafkaError::MessageProduction(Code::QueueFull), _)) => {
                self.0.poll(patience);
                Poll::Pending
            }
            Err((error, _)) => Poll::Ready(Err(error.into())),
        }
    }

    /// Waits for the outcome of everything queued since the last flush, and returns the first failure.
    pub fn flush(&self, patience: Duration) -> Poll<Result<(), Error>> {
        if self.0.flush(patience).is_err() {
            return Poll::Pending;
        }
        Poll::Ready(
            self.0.context().0.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err),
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
            let code = error.rdkafka_error_code().unwrap_or(Code::Unknown);
            let failure =
                || Error::new(code, format_args!("cannot write to topic {}: {code}", message.topic()));
            self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(failure);
        }
    }
}
