//! Safe handles for the parts of librdkafka that the `rdkafka` crate leaves out.

use std::ffi::{CStr, CString, c_int, c_void};
use std::path::Path;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rdkafka::TopicPartitionList;
use rdkafka::bindings as rd;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::RDKafkaErrorCode as Code;

use crate::Packed;
use crate::context::Context;

const ANY_PARTITION: i32 = -1;

pub(crate) type Client = Arc<BaseConsumer<Context>>;

/// A queue of our own. Reading batches from the consumer's queue would swallow its rebalances.
pub(crate) struct Queue {
    raw: NonNull<rd::rd_kafka_queue_t>,
    messages: Vec<Message>,
    /// Outlives the queue and its messages.
    client: Client,
}

impl Queue {
    pub fn new(client: &Client) -> Self {
        // SAFETY: the client is alive.
        let raw = unsafe { rd::rd_kafka_queue_new(client.client().native_ptr()) };
        let raw = NonNull::new(raw).expect("librdkafka aborts when out of memory");
        Self { raw, messages: Vec::new(), client: client.clone() }
    }

    /// Sends a partition's messages here. It must be called before the partition is assigned.
    pub fn divert(&self, topic: &str, partition: i32) {
        let topic = CString::new(topic).expect("the name came from a C string");
        // SAFETY: the client and our queue are alive. Forwarding outlasts the handle that we release.
        unsafe {
            let source = rd::rd_kafka_queue_get_partition(self.client_ptr(), topic.as_ptr(), partition);
            if !source.is_null() {
                rd::rd_kafka_queue_forward(source, self.raw.as_ptr());
                rd::rd_kafka_queue_destroy(source);
            }
        }
    }

    /// Moves all that waits here to `other`, and what arrives later too, until it is called with `None`.
    pub fn forward(&self, other: Option<&Self>) {
        let other = other.map_or(ptr::null_mut(), |other| other.raw.as_ptr());
        // SAFETY: both are alive, and librdkafka keeps `other` for as long as it forwards there.
        unsafe { rd::rd_kafka_queue_forward(self.raw.as_ptr(), other) }
    }

    /// Adds to [`Self::messages`], and waits until it has added `most` or `patience` is over.
    pub fn take(&mut self, most: usize, patience: Duration) {
        self.messages.reserve(most);
        let spare = self.messages.spare_capacity_mut().as_mut_ptr().cast();
        // SAFETY: there is room for `most` pointers, each of which is a `Message` by `repr(transparent)`.
        // The call says how many it has written.
        unsafe {
            let taken = rd::rd_kafka_consume_batch_queue(self.raw.as_ptr(), millis(patience), spare, most);
            self.messages.set_len(self.messages.len() + usize::try_from(taken).unwrap_or(0));
        }
    }

    #[inline]
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn clear(&mut self) {
        self.messages.clear();
    }

    /// Starts a commit, whose outcome comes to this queue.
    pub fn start_commit(&self, offsets: &TopicPartitionList) -> Result<(), Code> {
        // SAFETY: all three are alive, and librdkafka copies the list.
        check(unsafe {
            rd::rd_kafka_commit_queue(
                self.client_ptr(),
                offsets.ptr(),
                self.raw.as_ptr(),
                None,
                ptr::null_mut(),
            )
        })
    }

    /// The outcome of a commit. librdkafka calls it a success if any partition worked; this does not.
    pub fn await_commit(&self, patience: Duration) -> Option<Result<(), Code>> {
        // SAFETY: the event owns its list, which holds `cnt` elements, and is destroyed after both are read.
        unsafe {
            let event = NonNull::new(rd::rd_kafka_queue_poll(self.raw.as_ptr(), millis(patience)))?.as_ptr();
            let list = rd::rd_kafka_event_topic_partition_list(event).as_ref();
            let partitions = list
                .filter(|list| list.cnt > 0)
                .map_or(&[][..], |list| std::slice::from_raw_parts(list.elems, list.cnt as usize));
            let outcome = check(rd::rd_kafka_event_error(event))
                .and_then(|()| partitions.iter().try_for_each(|partition| check(partition.err)));
            rd::rd_kafka_event_destroy(event);
            Some(outcome)
        }
    }

    fn client_ptr(&self) -> *mut rd::rd_kafka_t {
        self.client.client().native_ptr()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.messages.clear();
        // SAFETY: we own the queue, and the client is still alive.
        unsafe { rd::rd_kafka_queue_destroy(self.raw.as_ptr()) }
    }
}

/// A record as Kafka holds it.
#[repr(transparent)]
pub struct Message(NonNull<rd::rd_kafka_message_t>);

impl Message {
    /// Its offset.
    #[inline]
    pub fn offset(&self) -> i64 {
        self.fields().offset
    }

    /// Its key.
    #[inline]
    pub fn key(&self) -> Option<&[u8]> {
        // SAFETY: the message owns these bytes.
        unsafe { bytes(self.fields().key, self.fields().key_len) }
    }

    /// Its value.
    #[inline]
    pub fn value(&self) -> Option<&[u8]> {
        // SAFETY: the message owns these bytes.
        unsafe { bytes(self.fields().payload, self.fields().len) }
    }

    /// Milliseconds since the epoch.
    #[inline]
    pub fn timestamp(&self) -> Option<i64> {
        // SAFETY: the message is alive, and the type may be left unasked.
        let millis = unsafe { rd::rd_kafka_message_timestamp(self.0.as_ptr(), ptr::null_mut()) };
        (millis >= 0).then_some(millis)
    }

    /// The names and values of its headers, in order.
    pub fn headers(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        let mut headers = ptr::null_mut();
        // SAFETY: the message is alive. Without headers, the pointer stays null.
        unsafe { rd::rd_kafka_message_headers(self.0.as_ptr(), &mut headers) };
        (0..).map_while(move |index| {
            let (mut name, mut value, mut size) = (ptr::null(), ptr::null(), 0);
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

impl Drop for Message {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: we own the message, and the `Queue` that holds it keeps the client alive.
        unsafe { rd::rd_kafka_message_destroy(self.0.as_ptr()) }
    }
}

/// Queues copies of records, and returns each one's outcome with its tag. After a full queue, none is queued.
pub(crate) fn produce_batch<'a>(
    client: &rdkafka::client::Client<Context>,
    topic: &CStr,
    records: impl Iterator<Item = Packed<'a>>,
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

/// Gives a client the OAUTHBEARER token for its next logins.
pub(crate) fn set_token(
    client: &rdkafka::client::Client<Context>,
    token: &str,
    expiry: SystemTime,
    extensions: &[(String, String)],
) -> Result<(), String> {
    let c_string = |text: &str| CString::new(text).map_err(|_| "the token holds a NUL".to_owned());
    let token = c_string(token)?;
    let extensions = extensions.iter().flat_map(|(name, value)| [c_string(name), c_string(value)]);
    let extensions = extensions.collect::<Result<Vec<_>, _>>()?;
    let mut pointers: Vec<_> = extensions.iter().map(|text| text.as_ptr()).collect();
    let expiry = expiry.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
    let mut reason = [0_u8; 256];
    // SAFETY: the client is alive, the strings end in NUL and are copied, and both lengths are the buffers' own.
    let status = unsafe {
        rd::rd_kafka_oauthbearer_set_token(
            client.native_ptr(),
            token.as_ptr(),
            expiry,
            c"culvert".as_ptr(),
            pointers.as_mut_ptr(),
            pointers.len(),
            reason.as_mut_ptr().cast(),
            reason.len(),
        )
    };
    let reason = CStr::from_bytes_until_nul(&reason).unwrap_or_default();
    check(status).map_err(|_| format!("the token cannot be used: {}", reason.to_string_lossy()))
}

/// The environment is the only way to tell librdkafka's Kerberos library of a cache.
pub(crate) fn set_ticket_cache(file: &Path) {
    // SAFETY: Rust's own readers take a lock. This runs while a config is checked, which is before any client
    // has started the threads in which C code reads the environment.
    unsafe { std::env::set_var("KRB5CCNAME", file) }
}

/// # Safety
///
/// `start` is null, or points at `length` bytes that do not change for `'a`.
#[inline]
unsafe fn bytes<'a>(start: *const c_void, length: usize) -> Option<&'a [u8]> {
    // SAFETY: by this function's contract.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) })
}

#[inline]
fn check(status: rd::rd_kafka_resp_err_t) -> Result<(), Code> {
    match status {
        rd::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR => Ok(()),
        error => Err(error.into()),
    }
}

fn millis(duration: Duration) -> c_int {
    duration.as_millis().try_into().unwrap_or(c_int::MAX)
}
