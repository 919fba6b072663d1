//! Records that a producer has queued and could not deliver.

use culvert_error::Error;
use rdkafka::error::RDKafkaErrorCode as Code;

use crate::error::from_code;

/// The queued records that the broker did not acknowledge.
pub struct Undelivered {
    /// Why the first record did not arrive.
    pub error: Error,
    /// The least of the records' tags.
    pub tag: usize,
    /// The number of records.
    pub count: u64,
    /// Set if the cause lies in one of the records, which need not be the first.
    pub refusal: Option<Refusal>,
}

/// What is wrong with a record that will not be taken however often it is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The record is too large.
    Size,
    /// The topic's rules forbid the record, as compaction does a record without a key.
    Content,
}

impl Undelivered {
    pub(crate) fn new(code: Code, topic: &str, tag: usize, count: u64) -> Self {
        let refusal = match code {
            Code::MessageSizeTooLarge | Code::MessageBatchTooLarge => Some(Refusal::Size),
            Code::InvalidRecord | Code::InvalidTimestamp => Some(Refusal::Content),
            _ => None,
        };
        Self { error: unwritten(code, topic), tag, count, refusal }
    }
}

pub(crate) fn unwritten(code: Code, topic: &str) -> Error {
    from_code(code, format_args!("cannot write to topic {topic}: {code}"))
}
