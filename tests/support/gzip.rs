//! Compresses standard input as a sink does by default, in writes whose sizes follow from the seed that it is given.

use std::io::{self, Read};

use anyhow::{Context, Result};
use culvert_compression::Compression;

fn main() -> Result<()> {
    let seed = std::env::args().nth(1).context("usage: gzip SEED")?.parse()?;
    let mut random = fastrand::Rng::with_seed(seed);
    let mut compressor = Compression::GZIP.compressor(io::stdout().lock())?;
    let (mut input, mut piece) = (io::stdin().lock(), Vec::new());
    loop {
        let longest = 1 << random.u32(..22);
        piece.clear();
        if input.by_ref().take(random.u64(1..=longest)).read_to_end(&mut piece)? == 0 {
            break;
        }
        compressor.input().write_all(&piece)?;
    }
    Ok(io::Write::flush(&mut compressor.finish()?)?)
}
