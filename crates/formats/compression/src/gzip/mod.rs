//! A gzip encoder for rows of records. It stores about as little as zlib's default level, in less time than zlib-rs.
//!
//! Input goes into a `window`, where the `matcher` turns it into `tokens`. Those are written as a `block`.

mod bits;
mod block;
mod code_table;
mod huffman;
mod matcher;
#[cfg(test)]
mod tests;
mod tokens;
mod window;

use std::io::{self, Write};

use self::block::BlockWriter;
use self::tokens::{MAX_MATCH, Tokens};
use self::window::{MAX_UNPARSED, Window};

/// Deflate, with no name, time or system.
const HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF];
/// Input is linked and then parsed in rounds of this much, which stay in the CPU's nearest cache.
const ROUND_BYTES: usize = 4 << 10;
const _: () = assert!(ROUND_BYTES <= MAX_UNPARSED);

/// The tables, and a block's bytes, rounded up.
pub const MEMORY_KIB: usize = 512;

/// Writes one gzip member. Its bytes do not depend on how the input is split into writes.
pub struct GzipEncoder<W> {
    window: Window,
    /// The position up to which the input has become tokens.
    parsed: usize,
    tokens: Tokens,
    blocks: BlockWriter,
    checksum: crc32fast::Hasher,
    out: W,
}

impl<W: Write> GzipEncoder<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&HEADER)?;
        Ok(Self {
            window: Window::new(),
            parsed: 0,
            tokens: Tokens::new(),
            blocks: BlockWriter::default(),
            checksum: crc32fast::Hasher::new(),
            out,
        })
    }

    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.parse(self.window.end())?;
        self.out.write_all(self.blocks.write(self.tokens.take_block(), true))?;
        self.out.write_all(&self.checksum.finalize().to_le_bytes())?;
        // Gzip keeps the size modulo 4 GiB.
        self.out.write_all(&(self.window.end() as u32).to_le_bytes())?;
        Ok(self.out)
    }

    fn parse(&mut self, until: usize) -> io::Result<()> {
        // A byte makes at most one token.
        if self.tokens.room() < ROUND_BYTES {
            self.out.write_all(self.blocks.write(self.tokens.take_block(), false))?;
        }
        self.window.link();
        self.parsed = matcher::parse(&self.window, self.parsed, until, &mut self.tokens);
        Ok(())
    }
}

impl<W: Write> Write for GzipEncoder<W> {
    fn write(&mut self, input: &[u8]) -> io::Result<usize> {
        self.checksum.update(input);
        let mut rest = input;
        loop {
            let round_end = self.parsed + ROUND_BYTES;
            let Some(round) = rest.split_off(..round_end - self.window.end()) else {
                self.window.append(rest);
                return Ok(input.len());
            };
            self.window.append(round);
            // What is left over lets the round's last match reach its full length.
            self.parse(round_end - MAX_MATCH)?;
        }
    }

    /// Does not end the block, so the input since the last one is still held.
    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// An array on the heap, which never passes through the stack.
fn zeroed<T: Clone + Default, const N: usize>() -> Box<[T; N]> {
    let Ok(array) = vec![T::default(); N].try_into() else { unreachable!("the lengths are equal") };
    array
}
