use std::io;

use super::{Codec, Compression, Search};

const MIN_SAMPLE_BYTES: usize = 64 << 10;
const MAX_SAMPLE_BYTES: usize = 256 << 10;
/// Keeps the trials below 1% of the work.
const BYTES_BETWEEN_TRIALS: usize = 128 << 20;

/// A sample's greatest size, in thousandths of Java's. It leaves a margin below the 2% that is promised.
const TOLERANCE: usize = 1015;

/// Picks the fastest level that stores about as little as Java does. Which that is depends on the data:
/// zstd's level 1 beats its level 3 on some events, and loses a tenth on others.
pub struct LevelChooser {
    configured: Compression,
    chosen: Compression,
    bytes_until_trial: usize,
}

impl LevelChooser {
    /// A level that is set in `configured` is kept.
    pub fn new(configured: Compression) -> Self {
        Self { configured, chosen: configured, bytes_until_trial: 0 }
    }

    /// The compression for an object that starts with `rows`.
    pub fn choose(&mut self, rows: &[u8]) -> io::Result<Compression> {
        if self.bytes_until_trial == 0 && rows.len() >= MIN_SAMPLE_BYTES {
            self.chosen = self.trial(&rows[..rows.len().min(MAX_SAMPLE_BYTES)])?;
            self.bytes_until_trial = BYTES_BETWEEN_TRIALS;
        }
        Ok(self.chosen)
    }

    fn trial(&self, sample: &[u8]) -> io::Result<Compression> {
        use Search::{Nearest, Usual, WithinBlock};
        let at =
            |&(level, search): &(u8, Search)| Compression { level: Some(level), search, ..self.configured };
        let (javas_bytes, faster, last_resort): (_, &[_], _) = match self.configured {
            Compression { codec: Codec::Gzip, level: None, .. } => {
                (zlib_size(sample), &[(5, Nearest(4)), (5, Nearest(8)), (5, Nearest(24)), (6, Usual)], 7)
            }
            Compression { codec: Codec::Zstd, level: None, .. } => {
                (size(self.configured, sample)?, &[(1, WithinBlock), (1, Usual)], 3)
            }
            fixed => return Ok(fixed),
        };
        for candidate in faster.iter().map(at) {
            if size(candidate, sample)? * 1000 <= javas_bytes * TOLERANCE {
                return Ok(candidate);
            }
        }
        Ok(at(&(last_resort, Usual)))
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
    let pieces = if compression.search == Search::WithinBlock { 2 } else { 1 };
    sample.chunks(sample.len().div_ceil(pieces)).map(compressed).sum()
}

/// What Java's gzip makes of `sample`. It uses the original zlib, whose levels differ from ours by a few percent
/// either way. librdkafka links that in already, but no safe crate reaches it beside `flate2`'s other backend.
#[expect(unsafe_code)]
fn zlib_size(sample: &[u8]) -> usize {
    /// What gzip's header and trailer take beyond zlib's.
    const FRAME_BYTES: usize = 12;
    let mut output = vec![0; 2 * MAX_SAMPLE_BYTES];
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
        let noise: Vec<_> = (0..MAX_SAMPLE_BYTES).map(|_| random.u8(..)).collect();
        let words: Vec<_> = noise.chunks(5).take(3000).collect();
        let prose: Vec<_> = (0..50_000).flat_map(|_| words[random.usize(..words.len())]).copied().collect();

        let mut chooser = LevelChooser::new(Compression::ZSTD);
        assert_eq!(chooser.choose(&noise[..100]).unwrap().level(), 3);
        assert_eq!(chooser.choose(&noise).unwrap().level(), 1);
        assert_eq!(chooser.choose(&prose).unwrap().level(), 1);
        chooser.count(BYTES_BETWEEN_TRIALS);
        assert_eq!(chooser.choose(&prose).unwrap().level(), 3);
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
    fn gzip_tries_few_candidates_unless_many_rows_start_alike() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = |length| Vec::from_iter((0..length).map(|_| random.u8(..)));
        let distinct: Vec<_> = (0..1024).flat_map(|_| noise(64).repeat(2)).collect();
        let tails: Vec<_> = (0..3).map(|_| noise(8)).collect();
        let alike: Vec<_> =
            noise(16 << 10).iter().flat_map(|&n| &tails[usize::from(n) % 3]).copied().collect();
        let search = |rows| LevelChooser::new(Compression::GZIP).choose(rows).unwrap().search;
        assert_eq!([&distinct[..], &alike].map(search), [Search::Nearest(4), Search::Usual]);
    }

    #[test]
    fn a_configured_level_is_kept() {
        let mut chooser = LevelChooser::new(Compression { level: Some(9), ..Compression::GZIP });
        assert_eq!(chooser.choose(&[0; MAX_SAMPLE_BYTES]).unwrap().level(), 9);
    }
}
