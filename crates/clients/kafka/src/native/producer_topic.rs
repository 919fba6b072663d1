//! What a producer can find out about a topic over its own connections.

use std::ffi::CStr;
use std::ptr::{self, NonNull};
use std::time::Duration;

use rdkafka::bindings as rd;
use rdkafka::client::Client;

use super::{Event, items};
use crate::context::Context;

/// One of a topic's settings. `None` if the broker does not tell it within `timeout`, for whatever reason.
pub(crate) fn describe_setting(
    client: &Client<Context>,
    topic: &CStr,
    key: &CStr,
    timeout: Duration,
) -> Option<String> {
    let millis = timeout.as_millis().try_into().ok()?;
    // SAFETY: the client is alive, and the request copies the resource. A late reply to a destroyed queue is dropped.
    let event = unsafe {
        let kind = rd::rd_kafka_ResourceType_t::RD_KAFKA_RESOURCE_TOPIC;
        let mut resource = NonNull::new(rd::rd_kafka_ConfigResource_new(kind, topic.as_ptr()))?.as_ptr();
        let queue = rd::rd_kafka_queue_new(client.native_ptr());
        rd::rd_kafka_DescribeConfigs(client.native_ptr(), &mut resource, 1, ptr::null(), queue);
        rd::rd_kafka_ConfigResource_destroy(resource);
        let event = NonNull::new(rd::rd_kafka_queue_poll(queue, millis)).map(Event);
        rd::rd_kafka_queue_destroy(queue);
        event?
    };
    event.status().ok()?;
    // SAFETY: the event is the reply to that request, and owns all that is read here. Only a value can be null.
    unsafe {
        let mut count = 0;
        let resources = rd::rd_kafka_DescribeConfigs_result_resources(event.as_ptr(), &mut count);
        let entries = rd::rd_kafka_ConfigResource_configs(*items(resources, count).first()?, &mut count);
        let entry = items(entries, count)
            .iter()
            .find(|&&entry| CStr::from_ptr(rd::rd_kafka_ConfigEntry_name(entry)) == key)?;
        let value = NonNull::new(rd::rd_kafka_ConfigEntry_value(*entry).cast_mut())?;
        Some(CStr::from_ptr(value.as_ptr()).to_string_lossy().into_owned())
    }
}

/// The partition that Java's partitioner picks for a key. `partition_count` must be positive.
pub(crate) fn partition_for_key(key: &[u8], partition_count: i32) -> i32 {
    assert!(partition_count > 0);
    let unused = ptr::null_mut();
    // SAFETY: this partitioner reads only the key and the count.
    unsafe {
        rd::rd_kafka_msg_partitioner_murmur2(
            ptr::null(),
            key.as_ptr().cast(),
            key.len(),
            partition_count,
            unused,
            unused,
        )
    }
}
