use std::io;

use super::{Codec, Compression};

const LEAST_SAMPLE_BYTES: usize = 64 << 10;
const MOST_SAMPLE_BYTES: usize = 256 << 10;
/// Keeps the trials below 1% of the work.
const BYTES_BETWEEN_TRIALS: usize = 128 << 20;

/// Picks a faster level than Java's for as long as that costs no storage. Whether it does depends on
/// the data: zstd's level 1 beats its level 3 on some events, and loses a tenth on others.
pub(crate) struct LevelChooser {
    configured: Compression,
    chosen: Compression,
    bytes_until_trial: usize,
}

impl LevelChooser {
    pub fn new(configured: Compression) -> Self {
        Self { configured, chosen: configured, bytes_until_trial: 0 }
    }

    /// The compression for an object that starts with `rows`.
    pub fn choose(&mut self, rows: &[u8]) -> io::Result<Compression> {
        let faster = match self.configured {
            Compression { codec: Codec::Gzip, level: None } => 5,
            Compression { codec: Codec::Zstd, level: None } => 1,
            fixed => return Ok(fixed),
        };
        if self.bytes_until_trial == 0 && rows.len() >= LEAST_SAMPLE_BYTES {
            let sample = &rows[..rows.len().min(MOST_SAMPLE_BYTES)];
            let faster = Compression { level: Some(faster), ..self.configured };
            let is_as_small = size(faster, sample)? * 100 <= size(self.configured, sample)? * 101;
            self.chosen = if is_as_small { faster } else { self.configured };
            self.bytes_until_trial = BYTES_BETWEEN_TRIALS;
        }
        Ok(self.chosen)
    }

    /// Notes how much has been compressed.
    pub fn count(&mut self, bytes: usize) {
        self.bytes_until_trial = self.bytes_until_trial.saturating_sub(bytes);
    }
}

fn size(compression: Compression, sample: &[u8]) -> io::Result<usize> {
    let mut compressor = compression.compressor(Vec::new())?;
    compressor.input().write_all(sample)?;
    Ok(compressor.finish()?.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_faster_level_is_kept_only_while_it_is_as_small() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise: Vec<_> = (0..MOST_SAMPLE_BYTES).map(|_| random.u8(..)).collect();
        let words: Vec<_> = noise.chunks(5).take(3000).collect();
        let prose: Vec<_> = (0..50_000).flat_map(|_| words[random.usize(..words.len())]).copied().collect();

        let mut chooser = LevelChooser::new(Compression { codec: Codec::Zstd, level: None });
        assert_eq!(chooser.choose(&noise[..100]).unwrap().level(), 3);
        assert_eq!(chooser.choose(&noise).unwrap().level(), 1);
        assert_eq!(chooser.choose(&prose).unwrap().level(), 1);
        chooser.count(BYTES_BETWEEN_TRIALS);
        assert_eq!(chooser.choose(&prose).unwrap().level(), 3);
    }
}
