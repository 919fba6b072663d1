//! The calls of one librdkafka producer.

use std::ffi::CString;
use std::task::Poll;
use std::time::{Duration, Instant};

use culvert_error::Error;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer as _, PurgeConfig};

use super::Outgoing;
use crate::client::Handle;
use crate::context::Context;
use crate::native;

/// Callbacks are served between two slices of a flush.
const FLUSH_SLICE: Duration = Duration::from_millis(2);
/// For a question about a topic. It is asked of a broker that has just answered.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) type Client = BaseProducer<Context>;

/// Queues a copy of a record. `tag` comes back if it fails.
pub(super) fn enqueue(client: &Client, outgoing: Outgoing<'_>, tag: usize) -> Result<(), Code> {
    let Outgoing { topic, partition, key, value, timestamp, headers } = outgoing;
    let add = |all: OwnedHeaders, &(key, value): &(&str, Option<&[u8]>)| all.insert(Header { key, value });
    let headers = (!headers.is_empty()).then(|| headers.iter().fold(OwnedHeaders::new(), add));
    let record = BaseRecord {
        partition,
        key,
        payload: value,
        timestamp,
        headers,
        ..BaseRecord::with_opaque_to(topic, tag)
    };
    client.send(record).map_err(|(error, _)| error.rdkafka_error_code().unwrap_or(Code::Unknown))
}

/// Waits until every queued record has its outcome.
pub(super) fn flush(client: &Client, is_transactional: bool, deadline: Instant) -> Poll<Result<(), Error>> {
    while !native::flush(Handle::client(client), FLUSH_SLICE) {
        client.catch_up()?;
        // librdkafka purges its queue when a transaction fails, but a record that is queued at that moment stays.
        if is_transactional && Handle::context(client).notes().undelivered.is_some() {
            client.purge(PurgeConfig::default().queue().non_blocking());
        }
        if Instant::now() >= deadline {
            return Poll::Pending;
        }
    }
    Poll::Ready(Ok(()))
}

/// Also brings the client's own knowledge of the partitions up to date.
pub(super) fn fetch_partition_count(client: &Client, topic: &str) -> Option<i32> {
    let metadata = Handle::client(client).fetch_metadata(Some(topic), LOOKUP_TIMEOUT).ok()?;
    let count = metadata.topics().first()?.partitions().len();
    i32::try_from(count).ok().filter(|&count| count > 0)
}

/// The topic's `max.message.bytes`, which the broker tells only those who may describe its configs.
pub(super) fn fetch_batch_limit(client: &Client, topic: &str) -> Option<usize> {
    let topic = CString::new(topic).ok()?;
    native::describe_setting(Handle::client(client), &topic, c"max.message.bytes", LOOKUP_TIMEOUT)?
        .parse()
        .ok()
}
