//! librdkafka's queues of messages and events.

use std::ffi::{CString, c_void};
use std::future::poll_fn;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::task::Poll;
use std::thread::{self, Thread};
use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::bindings as rd;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{Event, Message, check, items, millis};
use crate::context::Context;

pub(crate) type Client = Arc<BaseConsumer<Context>>;

/// A queue of our own. Reading batches from the consumer's queue would swallow its rebalances.
pub(crate) struct Queue {
    raw: NonNull<rd::rd_kafka_queue_t>,
    /// The thread to unpark when the queue is no longer empty.
    reader: Option<Box<Thread>>,
    /// Outlives the queue.
    client: Client,
}

// SAFETY: librdkafka locks its queues, and ties none to a thread.
unsafe impl Send for Queue {}

impl Queue {
    pub fn new(client: &Client) -> Self {
        // SAFETY: the client is alive.
        let raw = unsafe { rd::rd_kafka_queue_new(client.client().native_ptr()) };
        let raw = NonNull::new(raw).expect("librdkafka aborts when out of memory");
        Self { raw, reader: None, client: client.clone() }
    }

    /// A queue that unparks this thread whenever it stops being empty.
    pub fn waking(client: &Client) -> Self {
        unsafe extern "C" fn unpark(_: *mut rd::rd_kafka_t, reader: *mut c_void) {
            // SAFETY: it is the queue's `reader`, which lives until the callback is removed.
            unsafe { &*reader.cast::<Thread>() }.unpark();
        }
        let mut queue = Self::new(client);
        let reader = ptr::from_ref::<Thread>(queue.reader.insert(Box::new(thread::current())));
        // SAFETY: the queue is alive, and `drop` removes the callback before the box is freed.
        unsafe { rd::rd_kafka_queue_cb_event_enable(queue.as_ptr(), Some(unpark), reader.cast_mut().cast()) };
        queue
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

    /// Adds to `messages`, and waits until it has added `count` or the timeout is over. They must be dropped before
    /// this queue is, which keeps their client alive.
    pub fn take(&self, messages: &mut Vec<Message>, count: usize, timeout: Duration) {
        messages.reserve(count);
        let spare = messages.spare_capacity_mut().as_mut_ptr().cast();
        // SAFETY: there is room for `count` pointers, each of which is a `Message` by `repr(transparent)`.
        // The call says how many it has written.
        unsafe {
            let taken = rd::rd_kafka_consume_batch_queue(self.raw.as_ptr(), millis(timeout), spare, count);
            messages.set_len(messages.len() + usize::try_from(taken).unwrap_or(0));
        }
    }

    /// How many messages wait, with those that `take` will pass over.
    pub fn len(&self) -> usize {
        // SAFETY: the queue is alive.
        unsafe { rd::rd_kafka_queue_length(self.raw.as_ptr()) }
    }

    /// Sends a commit. librdkafka calls it a success if any partition worked; this does not.
    pub fn commit(self, offsets: &TopicPartitionList) -> impl Future<Output = Result<(), Code>> + use<> {
        // SAFETY: all three are alive, and librdkafka copies the list.
        let sent = check(unsafe {
            rd::rd_kafka_commit_queue(
                self.client_ptr(),
                offsets.ptr(),
                self.raw.as_ptr(),
                None,
                ptr::null_mut(),
            )
        });
        async move {
            sent?;
            let event = self.reply().await?;
            // SAFETY: the event owns its list, which holds `cnt` elements.
            let partitions = unsafe {
                let list = rd::rd_kafka_event_topic_partition_list(event.as_ptr()).as_ref();
                list.map_or(&[][..], |list| items(list.elems, list.cnt as usize))
            };
            partitions.iter().try_for_each(|partition| check(partition.err))
        }
    }

    /// The reply to the one request that was given this queue.
    pub(super) async fn reply(&self) -> Result<Event, Code> {
        let event = poll_fn(|_| self.next_event(Duration::ZERO).map_or(Poll::Pending, Poll::Ready)).await;
        event.status().map(|()| event)
    }

    pub(super) fn next_event(&self, timeout: Duration) -> Option<Event> {
        // SAFETY: the queue is alive, and the event becomes ours.
        NonNull::new(unsafe { rd::rd_kafka_queue_poll(self.raw.as_ptr(), millis(timeout)) }).map(Event)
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
        // SAFETY: we own the queue, and the client is still alive. The callback runs under the queue's lock, so it
        // has ended once it is removed.
        unsafe {
            rd::rd_kafka_queue_cb_event_enable(self.raw.as_ptr(), None, ptr::null_mut());
            rd::rd_kafka_queue_destroy(self.raw.as_ptr());
        }
    }
}
