//! Safe handles for the parts of librdkafka that the `rdkafka` crate leaves out.

mod event;
mod fetcher;
mod group;
mod login;
mod message;
mod produce;
mod producer_topic;
mod queue;
mod topics;

use std::ffi::{CStr, c_char, c_int};
use std::ptr::NonNull;
use std::time::Duration;

use rdkafka::bindings as rd;
use rdkafka::error::RDKafkaErrorCode as Code;

use self::event::Event;
pub(crate) use self::fetcher::{FetchLimit, high_watermark, set_fetch_limit};
pub(crate) use self::group::{GroupRequests, member_epoch};
pub(crate) use self::login::{set_ticket_cache, set_token};
pub use self::message::Message;
pub(crate) use self::produce::{flush, produce_batch};
pub(crate) use self::producer_topic::{describe_setting, partition_for_key};
pub(crate) use self::queue::{Client, Queue};
pub(crate) use self::topics::{
    ByPartition, Isolation, TopicDescription, broker_ids, describe_topics, list_offsets, ping,
};

/// # Safety
///
/// Unless `count` is zero, `first` must point to as many items, which outlive the slice.
unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

#[inline]
fn check(status: rd::rd_kafka_resp_err_t) -> Result<(), Code> {
    match status {
        rd::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR => Ok(()),
        error => Err(error.into()),
    }
}

/// # Safety
///
/// `error` must be null or alive.
unsafe fn check_error(error: *const rd::rd_kafka_error_t) -> Result<(), Code> {
    // SAFETY: it is not null here.
    NonNull::new(error.cast_mut())
        .map_or(Ok(()), |error| check(unsafe { rd::rd_kafka_error_code(error.as_ptr()) }))
}

/// # Safety
///
/// `text` must be a live C string.
unsafe fn text(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

fn millis(duration: Duration) -> c_int {
    duration.as_millis().try_into().unwrap_or(c_int::MAX)
}
