use std::ffi::{CString, c_int};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::bindings as rd;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{Event, Message, check, items};
use crate::context::Context;

pub(crate) type Client = Arc<BaseConsumer<Context>>;

/// A queue of our own. Reading batches from the consumer's queue would swallow its rebalances.
pub(crate) struct Queue {
    raw: NonNull<rd::rd_kafka_queue_t>,
    messages: Vec<Message>,
    /// Outlives the queue and its messages.
    client: Client,
}

// SAFETY: librdkafka locks its queues, and ties neither them nor their messages to a thread.
unsafe impl Send for Queue {}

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
        let event = self.next_event(patience)?;
        // SAFETY: the event owns its list, which holds `cnt` elements.
        let partitions = unsafe {
            let list = rd::rd_kafka_event_topic_partition_list(event.as_ptr()).as_ref();
            list.map_or(&[][..], |list| items(list.elems, list.cnt as usize))
        };
        Some(event.status().and_then(|()| partitions.iter().try_for_each(|partition| check(partition.err))))
    }

    pub(super) fn next_event(&self, patience: Duration) -> Option<Event> {
        // SAFETY: the queue is alive, and the event becomes ours.
        NonNull::new(unsafe { rd::rd_kafka_queue_poll(self.raw.as_ptr(), millis(patience)) }).map(Event)
    }

    pub(super) fn as_ptr(&self) -> *mut rd::rd_kafka_queue_t {
        self.raw.as_ptr()
    }

    pub(super) fn client_ptr(&self) -> *mut rd::rd_kafka_t {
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

fn millis(duration: Duration) -> c_int {
    duration.as_millis().try_into().unwrap_or(c_int::MAX)
}
