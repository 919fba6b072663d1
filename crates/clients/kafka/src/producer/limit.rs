//! How large a batch one topic takes, as far as a producer knows.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::backlog::HeldBatch;

/// Below this, nearly every batch has a single record, so a refusal is the record's fault.
const MIN_GUESS_BYTES: usize = 256;

/// The next size to try for each topic that has refused a batch and does not tell its limit, by brokers and topic.
/// It outlives the producer, since a task starts again with a new one.
static GUESSES: Mutex<BTreeMap<(String, String), usize>> = Mutex::new(BTreeMap::new());

/// What a producer's properties say about its batches.
pub(super) struct Batching {
    pub brokers: String,
    /// The largest batch of several records that librdkafka makes.
    pub max_bytes: usize,
    pub is_compressed: bool,
    pub is_transactional: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Limit {
    /// The broker has told the topic's `max.message.bytes`.
    Told(usize),
    /// A refusal aborts a transaction, so a size can only be guessed, and lowered for the next one.
    Guessed(usize),
    /// It is found by trying: batches of `proven_bytes` have been taken, and those of `next_bytes` may be.
    Probed { proven_bytes: usize, next_bytes: usize },
}

impl Limit {
    pub fn new(told_bytes: Option<usize>, topic: &str, batching: &Batching) -> Self {
        if let Some(bytes) = told_bytes {
            return Self::Told(bytes);
        }
        let guesses = GUESSES.lock().unwrap_or_else(PoisonError::into_inner);
        let guess = guesses.get(&(batching.brokers.clone(), topic.to_owned())).copied();
        let bytes = guess.unwrap_or(usize::MAX).min(batching.max_bytes);
        if batching.is_transactional {
            Self::Guessed(bytes)
        } else {
            Self::Probed { proven_bytes: 0, next_bytes: bytes }
        }
    }

    /// Whether the topic is expected to take any batch that librdkafka makes.
    pub fn allows_all(self, batching: &Batching) -> bool {
        let (Self::Told(bytes) | Self::Guessed(bytes) | Self::Probed { proven_bytes: bytes, .. }) = self;
        bytes >= batching.max_bytes
    }

    /// The size of batch that is sent without a probe.
    pub fn safe_bytes(self) -> usize {
        match self {
            // A broker that compresses a batch again can make it a little larger.
            Self::Told(bytes) => bytes - bytes / 64,
            Self::Guessed(bytes) | Self::Probed { proven_bytes: bytes, .. } => bytes,
        }
    }

    /// The largest batch that is sent at all.
    pub fn max_bytes(self) -> usize {
        match self {
            Self::Probed { next_bytes, .. } => next_bytes,
            _ => self.safe_bytes(),
        }
    }

    /// Whether a batch of up to [`Self::max_bytes`] is worth sending by itself, to see whether the topic takes it.
    pub fn needs_probe(self, batch: HeldBatch, batching: &Batching) -> bool {
        let Self::Probed { proven_bytes, next_bytes } = self else { return false };
        batch.max_bytes > 2 * proven_bytes || batch.is_full && next_bytes == batching.max_bytes
    }

    /// Learns from a probe that the topic has taken.
    pub fn note_accepted(&mut self, batch: HeldBatch, batching: &Batching) {
        let Self::Probed { proven_bytes, next_bytes } = self else { return };
        let has_refused = *next_bytes < batching.max_bytes;
        // The broker measures a batch after compression, so near a limit one batch says nothing about the next.
        if has_refused && batching.is_compressed {
            return;
        }
        *proven_bytes = batch.min_bytes.max(*proven_bytes).min(*next_bytes);
        // Framing is only estimated, so a full batch never shows its whole size.
        if !has_refused && batch.is_full && batch.min_bytes >= batching.max_bytes / 4 * 3 {
            *proven_bytes = batching.max_bytes;
        }
    }

    /// Learns that the topic has refused a batch of up to `bytes`. Says whether smaller batches can help.
    pub fn note_refused(&mut self, bytes: usize, topic: &str, batching: &Batching) -> bool {
        let (lowered, can_help) = match self {
            Self::Told(_) => return false,
            // Each attempt costs a transaction, so the steps are larger.
            Self::Guessed(_) => (bytes / 4, bytes > MIN_GUESS_BYTES),
            Self::Probed { .. } => (bytes / 2, true),
        };
        // A record that is too large must not slow the topic down for good.
        let mut guesses = GUESSES.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (batching.brokers.clone(), topic.to_owned());
        if can_help {
            guesses.insert(key, lowered);
        } else {
            guesses.remove(&key);
        }
        drop(guesses);
        *self = Self::new(None, topic, batching);
        can_help
    }
}
