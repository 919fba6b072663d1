//! Admin requests about topics. Each is sent at once, and its future only waits for the reply.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::time::Duration;

use culvert_record::TopicId;
use rdkafka::TopicPartitionList;
use rdkafka::bindings as rd;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{Client, Queue, check, check_error, items, millis, text};
use crate::Partition;

/// What a broker's metadata says about a topic that exists.
pub(crate) struct TopicDescription {
    pub id: Option<TopicId>,
    pub partition_count: usize,
    /// The number of each partition that has a leader, with that broker's id.
    pub leaders: Vec<(i32, i32)>,
}

/// Describes each of `topics`, which are distinct, in their order. It creates none.
pub(crate) fn describe_topics(
    client: &Client,
    topics: &[String],
    broker: Option<i32>,
    timeout: Duration,
) -> impl Future<Output = Result<Vec<Result<TopicDescription, Code>>, Code>> + use<> {
    let (queue, options) = (Queue::waking(client), Options::new(client, timeout).sent_to(broker));
    let names: Vec<_> = topics.iter().map(|topic| CString::new(&**topic).unwrap_or_default()).collect();
    let mut pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    // SAFETY: the names outlive the collection's making, and the request copies the collection and the options.
    unsafe {
        let collection = rd::rd_kafka_TopicCollection_of_topic_names(pointers.as_mut_ptr(), pointers.len());
        rd::rd_kafka_DescribeTopics(queue.client_ptr(), collection, options.0, queue.as_ptr());
        rd::rd_kafka_TopicCollection_destroy(collection);
    }
    let asked = topics.len();
    async move {
        let event = queue.reply().await?;
        // SAFETY: the event is this request's, and owns the descriptions.
        unsafe {
            let mut count = 0;
            let first = rd::rd_kafka_DescribeTopics_result_topics(event.as_ptr(), &mut count);
            let descriptions = items(first, count);
            if count != asked || descriptions.iter().any(|description| description.is_null()) {
                return Err(Code::Partial);
            }
            Ok(descriptions.iter().map(|&description| read_description(description)).collect())
        }
    }
}

/// # Safety
///
/// `description` must be alive.
unsafe fn read_description(
    description: *const rd::rd_kafka_TopicDescription_t,
) -> Result<TopicDescription, Code> {
    // SAFETY: all that is read belongs to the description. A leader is checked for null.
    unsafe {
        check_error(rd::rd_kafka_TopicDescription_error(description))?;
        let uuid = rd::rd_kafka_TopicDescription_topic_id(description);
        let high = rd::rd_kafka_Uuid_most_significant_bits(uuid).cast_unsigned();
        let low = rd::rd_kafka_Uuid_least_significant_bits(uuid).cast_unsigned();
        let mut leaders = Vec::new();
        let mut count = 0;
        let first = rd::rd_kafka_TopicDescription_partitions(description, &mut count);
        for &partition in items(first, count) {
            let leader = rd::rd_kafka_TopicPartitionInfo_leader(partition);
            if !leader.is_null() && rd::rd_kafka_Node_id(leader) >= 0 {
                leaders.push((
                    rd::rd_kafka_TopicPartitionInfo_partition(partition),
                    rd::rd_kafka_Node_id(leader),
                ));
            }
        }
        let id = TopicId::new(u128::from(high) << 64 | u128::from(low));
        Ok(TopicDescription { id, partition_count: count, leaders })
    }
}

/// Whether an open transaction's records count towards the end of a log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Isolation {
    ReadCommitted,
    ReadUncommitted,
}

/// Each partition's answer.
pub(crate) type ByPartition<T> = BTreeMap<Partition, Result<T, Code>>;

/// Looks up the logical offset that `wanted` has for each partition.
pub(crate) fn list_offsets(
    client: &Client,
    wanted: &TopicPartitionList,
    isolation: Isolation,
    timeout: Duration,
) -> impl Future<Output = Result<ByPartition<i64>, Code>> + use<> {
    let (queue, options) = (Queue::waking(client), Options::new(client, timeout));
    let level = match isolation {
        Isolation::ReadCommitted => rd::rd_kafka_IsolationLevel_t::RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED,
        Isolation::ReadUncommitted => {
            rd::rd_kafka_IsolationLevel_t::RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED
        }
    };
    // SAFETY: all are alive, and the request copies the list and the options. Options for any request take a level.
    unsafe {
        rd::rd_kafka_AdminOptions_set_isolation_level(options.0, level);
        rd::rd_kafka_ListOffsets(queue.client_ptr(), wanted.ptr(), options.0, queue.as_ptr());
    }
    async move {
        let event = queue.reply().await?;
        let mut answers = BTreeMap::new();
        // SAFETY: the event is this request's, and owns the results and their partitions.
        unsafe {
            let mut count = 0;
            let first = rd::rd_kafka_ListOffsets_result_infos(event.as_ptr(), &mut count);
            for &result in items(first, count) {
                let entry = &*rd::rd_kafka_ListOffsetsResultInfo_topic_partition(result);
                let partition = Partition { topic: text(entry.topic), number: entry.partition };
                answers.insert(partition, check(entry.err).map(|()| entry.offset));
            }
        }
        Ok(answers)
    }
}

/// The ids of the brokers that the metadata has named so far.
pub(crate) fn broker_ids(client: &Client) -> Vec<i32> {
    let (client, mut count) = (client.client().native_ptr(), 0);
    // SAFETY: the client is alive. The array is ours, and is copied before it is freed.
    unsafe {
        let first = rd::rd_kafka_brokers_learned_ids(client, &mut count);
        let ids = items(first, count).to_vec();
        rd::rd_kafka_mem_free(client, first.cast());
        ids
    }
}

/// Asks for the list of brokers, which takes no permission.
pub(crate) fn ping(
    client: &Client,
    broker: Option<i32>,
    timeout: Duration,
) -> impl Future<Output = Result<(), Code>> + use<> {
    let (queue, options) = (Queue::waking(client), Options::new(client, timeout).sent_to(broker));
    // SAFETY: all are alive, and the request copies the options.
    unsafe { rd::rd_kafka_DescribeCluster(queue.client_ptr(), options.0, queue.as_ptr()) };
    async move { queue.reply().await.map(drop) }
}

struct Options(*mut rd::rd_kafka_AdminOptions_t);

impl Options {
    fn new(client: &Client, timeout: Duration) -> Self {
        const MAX_TIMEOUT: Duration = Duration::from_secs(3600);
        let (any_request, mut reason) = (rd::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_ANY, [0; 128]);
        // SAFETY: the client is alive, options for any request always exist, and the length is the buffer's own.
        unsafe {
            let options = rd::rd_kafka_AdminOptions_new(client.client().native_ptr(), any_request);
            let timeout = millis(timeout.min(MAX_TIMEOUT));
            rd::rd_kafka_AdminOptions_set_request_timeout(
                options,
                timeout,
                reason.as_mut_ptr(),
                reason.len(),
            );
            Self(options)
        }
    }

    /// Without a `broker`, a request waits for the controller.
    fn sent_to(self, broker: Option<i32>) -> Self {
        if let Some(id) = broker {
            let mut reason = [0; 128];
            // SAFETY: we own the options, and the length is the buffer's own.
            unsafe { rd::rd_kafka_AdminOptions_set_broker(self.0, id, reason.as_mut_ptr(), reason.len()) };
        }
        self
    }
}

impl Drop for Options {
    fn drop(&mut self) {
        // SAFETY: we own the options.
        unsafe { rd::rd_kafka_AdminOptions_destroy(self.0) }
    }
}
