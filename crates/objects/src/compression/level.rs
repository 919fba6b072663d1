use std::io;

use super::{Codec, Compression};

const LEAST_SAMPLE_BYTES: usize = 64 << 10;
const MOST_SAMPLE_BYTES: usize = 256 << 10;
/// Keeps the trials below 1% of the work.
const BYTES_BETWEEN_TRIALS: usize = 128 << 20;

/// A sample's greatest size, in thousandths of Java's. It leaves a margin below the 2% that is promised.
const TOLERANCE: usize = 1015;

/// Picks the fastest level that stores about as little as Java does. Which that is depends on the data:
/// zstd's level 1 beats its level 3 on some events, and loses a tenth on others.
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
        if self.bytes_until_trial == 0 && rows.len() >= LEAST_SAMPLE_BYTES {
            self.chosen = self.trial(&rows[..rows.len().min(MOST_SAMPLE_BYTES)])?;
            self.bytes_until_trial = BYTES_BETWEEN_TRIALS;
        }
        Ok(self.chosen)
    }

    fn trial(&self, sample: &[u8]) -> io::Result<Compression> {
        let at = |level| Compression { level: Some(level), ..self.configured };
        let (javas_bytes, faster, last_resort) = match self.configured {
            Compression { codec: Codec::Gzip, level: None, .. } => {
                (zlib_size(sample), vec![at(4), at(5), at(6)], 7)
            }
            Compression { codec: Codec::Zstd, level: None, .. } => (
                size(self.configured, sample)?,
                vec![Compression { is_nearsighted: true, ..at(1) }, at(1)],
                3,
            ),
            fixed => return Ok(fixed),
        };
        for candidate in faster {
            if size(candidate, sample)? * 1000 <= javas_bytes * TOLERANCE {
                return Ok(candidate);
            }
        }
        Ok(at(last_resort))
    }

    /// Notes how much has been compressed.
    pub fn count(&mut self, bytes: usize) {
        self.bytes_until_trial = self.bytes_until_trial.saturating_sub(bytes);
    }
}

fn size(compression: Compression, sample: &[u8]) -> io::Result<usize> {
    let compressed = |piece| {
        let mut compressor = compression.compressor(Vec::new())?;
        compressor.input().write_all(piece)?;
        Ok(compressor.finish()?.len())
    };
    // A sample may be a single block, and would then hide what it costs to start each block afresh.
    let pieces = if compression.is_nearsighted { 2 } else { 1 };
    sample.chunks(sample.len().div_ceil(pieces)).map(compressed).sum()
}

/// What Java's gzip makes of `sample`. It uses the original zlib, whose levels differ from ours by a few percent
/// either way. librdkafka links that in already, but no safe crate reaches it beside `flate2`'s other backend.
#[expect(unsafe_code)]
fn zlib_size(sample: &[u8]) -> usize {
    /// What gzip's header and trailer take beyond zlib's.
    const FRAME_BYTES: usize = 12;
    let mut output = vec![0; 2 * MOST_SAMPLE_BYTES];
    let mut length = output.len() as _;
    // SAFETY: each pointer comes with its buffer's length. The output has room for any sample.
    unsafe { libz_sys::compress2(output.as_mut_ptr(), &mut length, sample.as_ptr(), sample.len() as _, 6) };
    length as usize + FRAME_BYTES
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

        let mut chooser = LevelChooser::new(Compression { codec: Codec::Zstd, ..Compression::NONE });
        assert_eq!(chooser.choose(&noise[..100]).unwrap().level(), 3);
        assert_eq!(chooser.choose(&noise).unwrap().level(), 1);
        assert_eq!(chooser.choose(&prose).unwrap().level(), 1);
        chooser.count(BYTES_BETWEEN_TRIALS);
        assert_eq!(chooser.choose(&prose).unwrap().level(), 3);
    }

    #[test]
    fn zstd_is_nearsighted_unless_rows_repeat_from_afar() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = |length| Vec::from_iter((0..length).map(|_| random.u8(..)));
        let near: Vec<_> = (0..1024).flat_map(|_| noise(64).repeat(2)).collect();
        let far = noise(16 << 10).repeat(8);
        let zstd = Compression { codec: Codec::Zstd, ..Compression::NONE };
        let is_nearsighted = |rows| LevelChooser::new(zstd).choose(rows).unwrap().is_nearsighted;
        assert_eq!([&near[..], &far].map(is_nearsighted), [true, false]);
    }

    #[test]
    fn a_configured_level_is_kept() {
        let mut chooser =
            LevelChooser::new(Compression { codec: Codec::Gzip, level: Some(9), ..Compression::NONE });
        assert_eq!(chooser.choose(&[0; MOST_SAMPLE_BYTES]).unwrap().level(), 9);
    }
}
