//! Safe handles for the parts of librdkafka that the `rdkafka` crate leaves out.

mod event;
mod group;
mod login;
mod message;
mod produce;
mod queue;
mod topic;

use rdkafka::bindings as rd;
use rdkafka::error::RDKafkaErrorCode as Code;

use self::event::Event;
pub(crate) use self::group::GroupRequests;
pub(crate) use self::login::{set_ticket_cache, set_token};
pub use self::message::Message;
pub(crate) use self::produce::{flush, produce_batch};
pub(crate) use self::queue::{Client, Queue};
pub(crate) use self::topic::{describe_setting, partition_for_key};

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
