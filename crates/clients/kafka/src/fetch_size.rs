//! How many bytes the next fetch may ask for.
//!
//! A broker limits a reply by its compressed size, and librdkafka inflates all of it at once, by up to a thousand
//! times. So fetches start small, and grow only while their records turn out light and the reader has to wait for
//! them. A reply always holds at least one batch, so no size keeps a record from being read.

/// Safe at any ratio, and enough for a reader that keeps up.
const MIN_BYTES: usize = 16 << 10;
/// Below this, the requests themselves take a notable share of the CPU.
const EFFICIENT_BYTES: usize = 64 << 10;

/// What the reader has found waiting, which is at most one reply from each broker.
pub(crate) struct Round {
    /// The memory that its messages take.
    pub memory_bytes: usize,
    /// Whether the brokers have more, so that the size has limited the replies.
    pub is_behind: bool,
    /// Whether the reader had to wait for it.
    pub was_awaited: bool,
}

pub(crate) struct FetchSize {
    bytes: usize,
    max_bytes: usize,
    /// What the messages of one round may take.
    max_memory_bytes: usize,
}

impl FetchSize {
    /// Whoever asks for larger fetches than `max_memory_bytes` allows gets the memory for them.
    pub fn new(max_bytes: usize, max_memory_bytes: usize) -> Self {
        Self { bytes: MIN_BYTES.min(max_bytes), max_bytes, max_memory_bytes: max_memory_bytes.max(max_bytes) }
    }

    /// The size for records of which nothing is known.
    pub fn min_bytes(&self) -> usize {
        MIN_BYTES.min(self.max_bytes)
    }

    /// The size for the fetches after `round`.
    pub fn after(&mut self, round: &Round) -> usize {
        let needed = if !round.is_behind {
            // The next backlog may be of other records.
            0
        } else if round.was_awaited || self.bytes < EFFICIENT_BYTES {
            self.bytes * 2
        } else {
            (self.bytes / 8 * 7).max(EFFICIENT_BYTES)
        };
        let inflation = round.memory_bytes.div_ceil(self.bytes).max(1);
        let affordable = self.max_memory_bytes / inflation;
        self.bytes = needed.min(affordable).clamp(self.min_bytes(), self.max_bytes);
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAX_BYTES: usize = 512 << 10;
    const MEMORY_BYTES: usize = 4 << 20;

    /// The size after many full replies that inflate by `ratio`.
    fn settled(size: &mut FetchSize, ratio: usize, was_awaited: bool) -> usize {
        for _ in 0..40 {
            size.after(&Round { memory_bytes: size.bytes * ratio, is_behind: true, was_awaited });
        }
        size.bytes
    }

    #[test]
    fn fetches_grow_as_far_as_their_inflation_allows() {
        let sizes =
            [1, 8, 64, 1100].map(|ratio| settled(&mut FetchSize::new(MAX_BYTES, MEMORY_BYTES), ratio, true));
        assert_eq!(sizes, [MAX_BYTES, MAX_BYTES, 64 << 10, MIN_BYTES]);
    }

    #[test]
    fn one_heavy_round_or_the_end_of_the_backlog_brings_them_down() {
        for (ratio, is_behind) in [(1100, true), (1, false)] {
            let mut size = FetchSize::new(MAX_BYTES, MEMORY_BYTES);
            let memory_bytes = settled(&mut size, 1, true) * ratio;
            assert_eq!(size.after(&Round { memory_bytes, is_behind, was_awaited: true }), MIN_BYTES);
        }
    }

    #[test]
    fn a_reader_that_never_waits_gets_no_more_than_is_efficient() {
        let mut size = FetchSize::new(MAX_BYTES, MEMORY_BYTES);
        settled(&mut size, 1, true);
        assert_eq!(settled(&mut size, 1, false), EFFICIENT_BYTES);
    }

    #[test]
    fn a_configured_limit_is_never_passed() {
        assert_eq!(settled(&mut FetchSize::new(1000, MEMORY_BYTES), 1, true), 1000);
    }
}
