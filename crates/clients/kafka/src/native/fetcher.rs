//! What librdkafka's fetcher knows, and the limits of its next request.

use std::ffi::{CStr, CString};
use std::ptr;

use rdkafka::bindings as rd;
use rdkafka::consumer::Consumer as _;

use super::{Client, check};
use crate::Partition;

/// A property that librdkafka reads anew for each Fetch request, and from which it derives nothing else once the
/// client exists.
#[derive(Clone, Copy)]
pub(crate) enum FetchLimit {
    MaxBytes,
    MaxWaitMillis,
}

/// Changes a limit of a running client. A value outside the property's range changes nothing.
pub(crate) fn set_fetch_limit(client: &Client, limit: FetchLimit, value: usize) {
    let name: &CStr = match limit {
        FetchLimit::MaxBytes => c"fetch.max.bytes",
        FetchLimit::MaxWaitMillis => c"fetch.wait.max.ms",
    };
    let value = CString::new(value.to_string()).expect("digits hold no NUL");
    // SAFETY: the config lives as long as the client. Setting either property stores one aligned `int`, and allocates
    // and frees nothing. A broker's thread thus reads the old value or the new, and any value makes a valid request.
    unsafe {
        let config = rd::rd_kafka_conf(client.client().native_ptr()).cast_mut();
        rd::rd_kafka_conf_set(config, name.as_ptr(), value.as_ptr(), ptr::null_mut(), 0);
    }
}

/// A partition's end, as of the last reply to a fetch. No broker is asked.
pub(crate) fn high_watermark(client: &Client, partition: &Partition) -> Option<i64> {
    let topic = CString::new(&*partition.topic).ok()?;
    let mut low = 0;
    let mut high = 0;
    // SAFETY: the client is alive, the name ends in NUL, and both results have room.
    let status = unsafe {
        let client = client.client().native_ptr();
        rd::rd_kafka_get_watermark_offsets(client, topic.as_ptr(), partition.number, &mut low, &mut high)
    };
    check(status).ok().map(|()| high)
}
