//! The encoders, in a chain that ends in a file.

use std::fs::File;
use std::io::{self, Write};

use bzip2::write::BzEncoder;
use culvert_config::{Key, Section, choices};
use flate2::write::GzEncoder;

use crate::plugin_keys::plugin_type;

choices! {
    enum EncoderType { Gzip = "gzip", Bzip2 = "bzip2" }
}

const LEVEL: Key<u32> = Key::new("level").range(1, 9);

pub trait Stream: Write {
    /// Writes whatever is held back, down to the end of the chain.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

#[derive(Clone, Copy)]
pub enum Encoder {
    Gzip(u32),
    Bzip2(u32),
}

impl Encoder {
    pub fn read(section: &Section<'_>) -> Option<Self> {
        section.declare(&[*LEVEL]);
        match plugin_type(section)? {
            EncoderType::Gzip => Some(Self::Gzip(section.get(&LEVEL.default("6")))),
            EncoderType::Bzip2 => Some(Self::Bzip2(section.get(&LEVEL.default("9")))),
        }
    }

    pub fn before(self, next: Box<dyn Stream>) -> Box<dyn Stream> {
        match self {
            Self::Gzip(level) => Box::new(GzEncoder::new(next, flate2::Compression::new(level))),
            Self::Bzip2(level) => Box::new(BzEncoder::new(next, bzip2::Compression::new(level))),
        }
    }
}

impl Stream for GzEncoder<Box<dyn Stream>> {
    fn finish(self: Box<Self>) -> io::Result<()> {
        GzEncoder::finish(*self)?.finish()
    }
}

impl Stream for BzEncoder<Box<dyn Stream>> {
    fn finish(self: Box<Self>) -> io::Result<()> {
        BzEncoder::finish(*self)?.finish()
    }
}

impl Stream for File {
    fn finish(self: Box<Self>) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for io::Stdout {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.flush()
    }
}
