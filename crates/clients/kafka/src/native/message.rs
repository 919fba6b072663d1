//! A fetched record, without a copy.

use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};

use rdkafka::bindings as rd;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::check;
use crate::ConsumerRecord;

/// A record in librdkafka's memory.
#[repr(transparent)]
pub struct Message(NonNull<rd::rd_kafka_message_t>);

// SAFETY: librdkafka ties no message to a thread.
unsafe impl Send for Message {}

impl Message {
    /// The record's offset.
    #[inline]
    pub fn offset(&self) -> i64 {
        self.fields().offset
    }

    /// The record's key.
    #[inline]
    pub fn key(&self) -> Option<&[u8]> {
        // SAFETY: the message owns these bytes.
        unsafe { bytes(self.fields().key, self.fields().key_len) }
    }

    /// The record's value.
    #[inline]
    pub fn value(&self) -> Option<&[u8]> {
        // SAFETY: the message owns these bytes.
        unsafe { bytes(self.fields().payload, self.fields().len) }
    }

    /// The record's timestamp, in milliseconds since the epoch.
    #[inline]
    pub fn timestamp(&self) -> Option<i64> {
        // SAFETY: the message is alive, and the type may be left unasked.
        let millis = unsafe { rd::rd_kafka_message_timestamp(self.0.as_ptr(), ptr::null_mut()) };
        (millis >= 0).then_some(millis)
    }

    /// The names and values of the record's headers, in order.
    pub fn headers(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        let mut headers = ptr::null_mut();
        // SAFETY: the message is alive. Without headers, the pointer stays null.
        unsafe { rd::rd_kafka_message_headers(self.0.as_ptr(), &mut headers) };
        (0..).map_while(move |index| {
            let mut name = ptr::null();
            let mut value = ptr::null();
            let mut size = 0;
            // SAFETY: the message owns the headers, and the iterator borrows the message.
            unsafe {
                let headers = NonNull::new(headers)?.as_ptr();
                check(rd::rd_kafka_header_get_all(headers, index, &mut name, &mut value, &mut size)).ok()?;
                Some((CStr::from_ptr(name).to_bytes(), bytes(value, size)))
            }
        })
    }

    /// An error travels as a message, with its text in place of the value.
    #[inline]
    pub(crate) fn status(&self) -> Result<(), Code> {
        check(self.fields().err)
    }

    /// Equal for two messages of one batch exactly when they are from one partition.
    #[inline]
    pub(crate) fn source(&self) -> (usize, i32) {
        (self.fields().rkt.addr(), self.fields().partition)
    }

    pub(crate) fn topic(&self) -> Option<&str> {
        let topic = NonNull::new(self.fields().rkt)?;
        // SAFETY: the message holds a reference to its topic, which owns the name.
        unsafe { CStr::from_ptr(rd::rd_kafka_topic_name(topic.as_ptr())) }.to_str().ok()
    }

    #[inline]
    fn fields(&self) -> &rd::rd_kafka_message_t {
        // SAFETY: we own the message, and nothing changes these fields.
        unsafe { self.0.as_ref() }
    }
}

impl ConsumerRecord for Message {
    #[inline]
    fn offset(&self) -> i64 {
        self.offset()
    }

    #[inline]
    fn timestamp(&self) -> Option<i64> {
        self.timestamp()
    }

    #[inline]
    fn key(&self) -> Option<&[u8]> {
        self.key()
    }

    #[inline]
    fn value(&self) -> Option<&[u8]> {
        self.value()
    }

    fn headers(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        self.headers()
    }
}

impl Drop for Message {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: we own the message, and the `Queue` that it came from keeps the client alive.
        unsafe { rd::rd_kafka_message_destroy(self.0.as_ptr()) }
    }
}

/// # Safety
///
/// `start` is null, or points at `length` bytes that do not change for `'a`.
#[inline]
unsafe fn bytes<'a>(start: *const c_void, length: usize) -> Option<&'a [u8]> {
    // SAFETY: by this function's contract.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) })
}
