//! Queueing many records in one call, and flushing them.

use std::ffi::CStr;
use std::ptr::{self, NonNull};
use std::time::Duration;

use rdkafka::bindings as rd;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::check;
use crate::BatchRecord;
use crate::context::Context;

const ANY_PARTITION: i32 = -1;

/// Queues copies of records, and returns each one's outcome with its tag. After a full queue, none is queued.
pub(crate) fn produce_batch<'a>(
    client: &rdkafka::client::Client<Context>,
    topic: &CStr,
    records: impl Iterator<Item = BatchRecord<'a>>,
) -> Result<impl Iterator<Item = (usize, Result<(), Code>)>, Code> {
    let mut messages: Vec<_> = records
        .map(|record| rd::rd_kafka_message_t {
            err: rd::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR,
            rkt: ptr::null_mut(),
            partition: record.partition.unwrap_or(ANY_PARTITION),
            payload: record.value.as_ptr().cast_mut().cast(),
            len: record.value.len(),
            key: record.key.map_or(ptr::null_mut(), |key| key.as_ptr().cast_mut().cast()),
            key_len: record.key.map_or(0, <[u8]>::len),
            offset: 0,
            _private: ptr::without_provenance_mut(record.tag),
        })
        .collect();
    let count = messages.len().try_into().map_err(|_| Code::InvalidArgument)?;
    let flags = rd::RD_KAFKA_MSG_F_COPY | rd::RD_KAFKA_MSG_F_PARTITION;
    // SAFETY: the client is alive, and under `F_COPY` the records' bytes are only read, and only during the call.
    // Queued messages keep the topic alive after our handle is released.
    unsafe {
        let handle = rd::rd_kafka_topic_new(client.native_ptr(), topic.as_ptr(), ptr::null_mut());
        let handle = NonNull::new(handle).ok_or(Code::InvalidTopic)?.as_ptr();
        rd::rd_kafka_produce_batch(handle, ANY_PARTITION, flags, messages.as_mut_ptr(), count);
        rd::rd_kafka_topic_destroy(handle);
    }
    Ok(messages.into_iter().map(|message| (message._private.addr(), check(message.err))))
}

/// Sends all that is queued without regard to `linger.ms`, and says whether every record had its outcome within
/// `timeout`. A record that has failed counts until its callback has run.
pub(crate) fn flush(client: &rdkafka::client::Client<Context>, timeout: Duration) -> bool {
    let millis = timeout.as_millis().try_into().unwrap_or(i32::MAX);
    // SAFETY: the client is alive.
    check(unsafe { rd::rd_kafka_flush(client.native_ptr(), millis) }).is_ok()
}
