//! Requests about a consumer group.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::ptr;
use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::bindings as rd;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{Client, Event, Queue, check, check_error, items, text};
use crate::Partition;

/// The admin requests about one group. Each waits for its reply.
pub(crate) struct GroupRequests<'a> {
    pub client: &'a Client,
    pub group: &'a CStr,
    pub timeout: Duration,
}

impl GroupRequests<'_> {
    pub fn members(&self) -> Result<BTreeSet<String>, Code> {
        let mut names = [self.group.as_ptr()];
        // SAFETY: there is one name, which is copied. The descriptions belong to the event, which outlives their use.
        unsafe {
            let event = self.ask(|client, queue| {
                rd::rd_kafka_DescribeConsumerGroups(client, names.as_mut_ptr(), 1, ptr::null(), queue);
            })?;
            let mut count = 0;
            let groups = rd::rd_kafka_DescribeConsumerGroups_result_groups(event.as_ptr(), &mut count);
            let group = *items(groups, count).first().ok_or(Code::BadMessage)?;
            check_error(rd::rd_kafka_ConsumerGroupDescription_error(group))?;
            let member = |index| rd::rd_kafka_ConsumerGroupDescription_member(group, index);
            let members = (0..rd::rd_kafka_ConsumerGroupDescription_member_count(group)).map(member);
            Ok(members.map(|member| text(rd::rd_kafka_MemberDescription_client_id(member))).collect())
        }
    }

    pub fn offsets(&self) -> Result<Vec<(Partition, i64)>, Code> {
        // SAFETY: the request is copied before entry is destroyed, and the event is that request's.
        unsafe {
            let event = self.ask(|client, queue| {
                let mut request = rd::rd_kafka_ListConsumerGroupOffsets_new(self.group.as_ptr(), ptr::null());
                rd::rd_kafka_ListConsumerGroupOffsets(client, &mut request, 1, ptr::null(), queue);
                rd::rd_kafka_ListConsumerGroupOffsets_destroy(request);
            })?;
            partitions(&event, rd::rd_kafka_ListConsumerGroupOffsets_result_groups)
        }
    }

    pub fn delete_offsets(&self, list: &TopicPartitionList) -> Result<(), Code> {
        // SAFETY: as in `offsets`.
        unsafe {
            let event = self.ask(|client, queue| {
                let mut request =
                    rd::rd_kafka_DeleteConsumerGroupOffsets_new(self.group.as_ptr(), list.ptr());
                rd::rd_kafka_DeleteConsumerGroupOffsets(client, &mut request, 1, ptr::null(), queue);
                rd::rd_kafka_DeleteConsumerGroupOffsets_destroy(request);
            })?;
            partitions(&event, rd::rd_kafka_DeleteConsumerGroupOffsets_result_groups).map(drop)
        }
    }

    /// `send` is given a live client and a queue for the reply.
    fn ask(&self, send: impl FnOnce(*mut rd::rd_kafka_t, *mut rd::rd_kafka_queue_t)) -> Result<Event, Code> {
        let queue = Queue::new(self.client);
        send(queue.client_ptr(), queue.as_ptr());
        let event = queue.next_event(self.timeout).ok_or(Code::OperationTimedOut)?;
        event.status().map(|()| event)
    }
}

/// The member's generation or epoch, which is positive once entry has joined.
pub(crate) fn member_epoch(client: &Client) -> i32 {
    // SAFETY: the client is alive, and the metadata is ours to destroy.
    unsafe {
        let metadata = rd::rd_kafka_consumer_group_metadata(client.client().native_ptr());
        if metadata.is_null() {
            return 0;
        }
        let epoch = rd::rd_kafka_consumer_group_metadata_generation_id(metadata);
        rd::rd_kafka_consumer_group_metadata_destroy(metadata);
        epoch
    }
}

type Results =
    unsafe extern "C" fn(*const rd::rd_kafka_event_t, *mut usize) -> *mut *const rd::rd_kafka_group_result_t;

/// # Safety
///
/// `results` must be the accessor for this kind of event.
unsafe fn partitions(event: &Event, results: Results) -> Result<Vec<(Partition, i64)>, Code> {
    // SAFETY: all that is read belongs to the event, and a list holds `cnt` elements.
    unsafe {
        let mut count = 0;
        let group = *items(results(event.as_ptr(), &mut count), count).first().ok_or(Code::BadMessage)?;
        check_error(rd::rd_kafka_group_result_error(group))?;
        let list = rd::rd_kafka_group_result_partitions(group).as_ref();
        let entries = list.map_or(&[][..], |list| items(list.elems, list.cnt as usize));
        let read = |entry: &rd::rd_kafka_topic_partition_t| {
            check(entry.err)
                .map(|()| (Partition { topic: text(entry.topic), number: entry.partition }, entry.offset))
        };
        entries.iter().map(read).collect()
    }
}
