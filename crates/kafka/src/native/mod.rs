//! Safe handles for the parts of librdkafka that the `rdkafka` crate leaves out.

mod login;
mod message;
mod produce;
mod queue;

use rdkafka::bindings as rd;
use rdkafka::error::RDKafkaErrorCode as Code;

pub(crate) use self::login::{set_ticket_cache, set_token};
pub use self::message::Message;
pub(crate) use self::produce::produce_batch;
pub(crate) use self::queue::{Client, Queue};

#[inline]
fn check(status: rd::rd_kafka_resp_err_t) -> Result<(), Code> {
    match status {
        rd::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR => Ok(()),
        error => Err(error.into()),
    }
}
