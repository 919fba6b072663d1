//! Which records a topic is sure to take.
//!
//! The broker refuses a whole batch for one record's fault, and says so after later batches have left. So a record
//! joins a batch only if its topic's allowance covers it. Any other is sent alone, which also widens the allowance.

use culvert_kafka::{Outgoing, Producer};

/// A larger record fills a batch anyway, and may exceed a limit that the topic does not tell of, its `segment.bytes`.
const MAX_BYTES: usize = 1_000_000;
/// That a compressed record was taken says little about the next of its size. Hardly a topic refuses this much.
const MAX_BYTES_IF_COMPRESSED: usize = 64 << 10;
const BATCH_HEADER_BYTES: usize = 61;

/// The default covers no record.
#[derive(Clone, Copy, Default)]
pub(super) struct Allowance {
    bytes: usize,
    takes_keyless: bool,
    /// The topic exists, and the broker does not tell this client its limit.
    pub hides_limit: bool,
}

impl Allowance {
    #[inline]
    pub fn covers(&self, outgoing: &Outgoing<'_>) -> bool {
        outgoing.max_framed_size() <= self.bytes && (self.takes_keyless || outgoing.key.is_some())
    }

    /// Learns from a record that the topic has taken. `limit` is its `max.message.bytes`, if that is told.
    pub fn widen(&mut self, taken: &Outgoing<'_>, limit: Option<usize>, producer: &Producer) {
        let proven = self.bytes.max(taken.max_framed_size());
        let bytes = match limit {
            // Compression can make a record a little larger.
            Some(limit) => (limit - limit / 64).saturating_sub(BATCH_HEADER_BYTES),
            None if producer.is_compressed() => proven.min(MAX_BYTES_IF_COMPRESSED),
            None => proven,
        };
        self.bytes = bytes.min(MAX_BYTES).min(producer.max_record_bytes());
        self.takes_keyless |= taken.key.is_none();
        self.hides_limit = limit.is_none();
    }
}
