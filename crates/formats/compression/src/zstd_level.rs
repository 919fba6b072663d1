//! How hard zstd tries, where the config does not say.

use std::io;

use super::{Codec, Compression, Search};

const MIN_SAMPLE_BYTES: usize = 64 << 10;
const MAX_SAMPLE_BYTES: usize = 256 << 10;
/// Keeps the trials below 1% of the work.
const BYTES_BETWEEN_TRIALS: usize = 128 << 20;

/// The settings that are faster than Java's level, the fastest first, each with a sample's greatest size in thousandths of
/// Java's. A sample flatters a short window. It understates a long one, which gains on Java's level as the object grows.
const FASTER: [(u8, Search, usize); 3] =
    [(1, Search::WithinBlock, 1015), (1, Search::Usual, 1015), (2, Search::Far, 1030)];

/// Picks the fastest level of zstd that stores about as little as Java does. Which that is depends on the data:
/// level 1 beats level 3 on some events, and loses a tenth on others.
pub struct LevelChooser {
    configured: Compression,
    chosen: Compression,
    bytes_until_trial: usize,
}

impl LevelChooser {
    /// Another codec is kept, and so is a level that is set in `configured`.
    pub fn new(configured: Compression) -> Self {
        Self { configured, chosen: configured, bytes_until_trial: 0 }
    }

    /// The compression for an object that starts with `rows`.
    pub fn choose(&mut self, rows: &[u8]) -> io::Result<Compression> {
        let has_choice = self.configured.codec == Codec::Zstd && self.configured.level.is_none();
        if has_choice && self.bytes_until_trial == 0 && rows.len() >= MIN_SAMPLE_BYTES {
            self.chosen = fastest(&rows[..rows.len().min(MAX_SAMPLE_BYTES)])?;
            self.bytes_until_trial = BYTES_BETWEEN_TRIALS;
        }
        Ok(self.chosen)
    }

    /// Notes how much has been compressed.
    pub fn count(&mut self, bytes: usize) {
        self.bytes_until_trial = self.bytes_until_trial.saturating_sub(bytes);
    }
}

fn fastest(sample: &[u8]) -> io::Result<Compression> {
    let javas_bytes = size(Compression::ZSTD, sample)?;
    for (level, search, tolerance) in FASTER {
        let candidate = Compression { level: Some(level), search, ..Compression::ZSTD };
        if size(candidate, sample)? * 1000 <= javas_bytes * tolerance {
            return Ok(candidate);
        }
    }
    Ok(Compression::ZSTD)
}

fn size(compression: Compression, sample: &[u8]) -> io::Result<usize> {
    let compressed = |piece| {
        let mut compressor = compression.compressor(Vec::new())?;
        compressor.input().write_all(piece)?;
        Ok(compressor.finish()?.len())
    };
    // A sample may be a single block, and would then hide what it costs to start each block afresh.
    let pieces = if compression.search == Search::WithinBlock { 2 } else { 1 };
    sample.chunks(sample.len().div_ceil(pieces)).map(compressed).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_faster_level_is_kept_only_while_it_is_as_small() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise: Vec<_> = (0..MAX_SAMPLE_BYTES).map(|_| random.u8(..)).collect();
        let words: Vec<_> = noise.chunks(5).take(3000).collect();
        let prose: Vec<_> = (0..50_000).flat_map(|_| words[random.usize(..words.len())]).copied().collect();

        let mut chooser = LevelChooser::new(Compression::ZSTD);
        assert_eq!(chooser.choose(&noise[..100]).unwrap().zstd_level(), 3);
        assert_eq!(chooser.choose(&noise).unwrap().zstd_level(), 1);
        assert_eq!(chooser.choose(&prose).unwrap().zstd_level(), 1);
        chooser.count(BYTES_BETWEEN_TRIALS);
        assert_eq!(chooser.choose(&prose).unwrap().zstd_level(), 3);
    }

    #[test]
    fn zstd_searches_within_a_block_unless_rows_repeat_from_afar() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = |length| Vec::from_iter((0..length).map(|_| random.u8(..)));
        let near: Vec<_> = (0..1024).flat_map(|_| noise(64).repeat(2)).collect();
        let far = noise(16 << 10).repeat(8);
        let search = |rows| LevelChooser::new(Compression::ZSTD).choose(rows).unwrap().search;
        assert_eq!([&near[..], &far].map(search), [Search::WithinBlock, Search::Usual]);
    }

    #[test]
    fn rows_with_many_long_repeats_get_the_far_search_and_stay_as_small() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut hash = || Vec::from_iter((0..12).map(|_| random.alphanumeric() as u8));
        let hashes = Vec::from_iter((0..9000).map(|_| hash()));
        let rows: Vec<_> =
            (0..400_000).flat_map(|_| &hashes[random.usize(..hashes.len())]).copied().collect();

        let chosen = LevelChooser::new(Compression::ZSTD).choose(&rows).unwrap();
        assert_eq!(chosen.search, Search::Far);
        let [own, javas] = [chosen, Compression::ZSTD].map(|compression| size(compression, &rows).unwrap());
        assert!(own * 100 <= javas * 104, "{own} against {javas}");
    }

    #[test]
    fn a_configured_level_is_kept() {
        let mut chooser = LevelChooser::new(Compression { level: Some(9), ..Compression::ZSTD });
        assert_eq!(chooser.choose(&[0; MAX_SAMPLE_BYTES]).unwrap().zstd_level(), 9);
    }
}
