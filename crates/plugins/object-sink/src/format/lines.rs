use std::io::{self, Write};

use super::{Encoder, Layout};

/// The text between and around the rows of a text file. Every row starts with the separator.
#[derive(Clone, Copy)]
pub(super) struct Punctuation {
    opening: &'static [u8],
    pub separator: &'static [u8],
    closing: &'static [u8],
}

pub(super) const LINES: Punctuation = Punctuation { opening: b"", separator: b"\n", closing: b"" };
pub(super) const ARRAY: Punctuation = Punctuation { opening: b"[\n", separator: b",\n", closing: b"\n]" };
/// For rows that end in their own separator.
pub(super) const NO_PUNCTUATION: Punctuation = Punctuation { opening: b"", separator: b"", closing: b"" };

struct TextEncoder {
    punctuation: Punctuation,
    is_open: bool,
}

impl Layout for Punctuation {
    fn fingerprint(&self) -> u64 {
        0
    }

    fn memory_bytes(&self) -> usize {
        0
    }

    fn encoder(&self) -> io::Result<Box<dyn Encoder>> {
        Ok(Box::new(TextEncoder { punctuation: *self, is_open: false }))
    }
}

impl Encoder for TextEncoder {
    fn write(&mut self, mut rows: &[u8], out: &mut dyn Write) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_open, true) {
            out.write_all(self.punctuation.opening)?;
            rows = &rows[self.punctuation.separator.len()..];
        }
        out.write_all(rows)
    }

    fn finish(self: Box<Self>, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.punctuation.closing)
    }
}
