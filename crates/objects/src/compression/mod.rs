//! The compression around a whole object: always one stream, since some readers stop after the first.

mod level;
mod snappy;

use std::io::{self, BufRead, BufReader, Write};

use culvert_config::Section;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;
use zstd::stream::raw::CParameter;

pub(crate) use self::level::LevelChooser;
use self::snappy::{SnappyDecoder, SnappyEncoder};
use crate::keys;

#[derive(Clone, Copy)]
pub(crate) struct Compression {
    codec: Codec,
    /// Set by the config, or else for each object by a [`LevelChooser`].
    level: Option<u8>,
    /// Whether zstd finds matches within each block alone, with a table that stays in the CPU's nearest cache.
    /// That takes a quarter less time, and short rows repeat often enough to lose little by it.
    is_nearsighted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    None,
    Gzip,
    Snappy,
    Zstd,
}

pub(crate) enum Compressor<W: Write> {
    None(W),
    Gzip(GzEncoder<W>),
    Snappy(Box<SnappyEncoder<W>>),
    Zstd(zstd::Encoder<'static, W>),
}

impl Compression {
    pub const NONE: Self = Self { codec: Codec::None, level: None, is_nearsighted: false };

    pub fn read(file: &Section<'_>) -> Self {
        let codec = match file.choice(&keys::COMPRESSION) {
            "gzip" => Codec::Gzip,
            "snappy" => Codec::Snappy,
            "zstd" => Codec::Zstd,
            _ => Codec::None,
        };
        let level = Some(file.integer(&keys::COMPRESSION_LEVEL)).filter(|&level| level > 0);
        match (codec, level) {
            (Codec::Gzip, Some(10..)) => file.error(&keys::COMPRESSION_LEVEL, "gzip's levels end at 9"),
            (Codec::None | Codec::Snappy, Some(_)) => {
                file.warn(&keys::COMPRESSION_LEVEL, "ignored, since only gzip and zstd have levels");
            }
            _ => {}
        }
        Self { codec, level, ..Self::NONE }
    }

    pub fn suffix(self) -> &'static str {
        match self.codec {
            Codec::None => "",
            Codec::Gzip => ".gz",
            Codec::Snappy => ".snappy",
            Codec::Zstd => ".zst",
        }
    }

    /// What one compressor takes, rounded up.
    pub fn memory_bytes(self) -> usize {
        let kib = match (self.codec, self.level()) {
            (Codec::None, _) => 0,
            (Codec::Snappy, _) => 128,
            (Codec::Gzip, _) => 448,
            (Codec::Zstd, 1) => 1408,
            (Codec::Zstd, ..=3) => 3712,
            (Codec::Zstd, ..=8) => 8 << 10,
            (Codec::Zstd, ..=12) => 48 << 10,
            (Codec::Zstd, _) => 96 << 10,
        };
        kib << 10
    }

    pub fn compressor<W: Write>(self, out: W) -> io::Result<Compressor<W>> {
        Ok(match self.codec {
            Codec::None => Compressor::None(out),
            Codec::Gzip => {
                Compressor::Gzip(GzEncoder::new(out, flate2::Compression::new(self.level().into())))
            }
            Codec::Snappy => Compressor::Snappy(Box::new(SnappyEncoder::new(out)?)),
            Codec::Zstd => {
                let mut encoder = zstd::Encoder::new(out, self.level().into())?;
                if self.is_nearsighted {
                    encoder.set_parameter(CParameter::WindowLog(zstd::zstd_safe::BLOCKSIZELOG_MAX))?;
                    encoder.set_parameter(CParameter::HashLog(12))?;
                }
                Compressor::Zstd(encoder)
            }
        })
    }

    /// What `stored` held before it was compressed. A stream that is cut short ends in an error.
    pub fn decompressor(self, stored: impl BufRead + 'static) -> io::Result<Box<dyn BufRead>> {
        const BUFFER_BYTES: usize = 64 << 10;
        Ok(match self.codec {
            Codec::None => Box::new(stored),
            Codec::Gzip => Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(stored))),
            Codec::Snappy => Box::new(BufReader::with_capacity(BUFFER_BYTES, SnappyDecoder::new(stored)?)),
            Codec::Zstd => {
                Box::new(BufReader::with_capacity(BUFFER_BYTES, zstd::Decoder::with_buffer(stored)?))
            }
        })
    }

    /// Java's level, unless another is set.
    fn level(self) -> u8 {
        self.level.unwrap_or(if self.codec == Codec::Zstd { 3 } else { 6 })
    }
}

impl<W: Write> Compressor<W> {
    /// What the next bytes go into.
    pub fn input(&mut self) -> &mut dyn Write {
        match self {
            Self::None(out) => out,
            Self::Gzip(encoder) => encoder,
            Self::Snappy(encoder) => encoder,
            Self::Zstd(encoder) => encoder,
        }
    }

    /// What has come out so far.
    pub fn output(&mut self) -> &mut W {
        match self {
            Self::None(out) => out,
            Self::Gzip(encoder) => encoder.get_mut(),
            Self::Snappy(encoder) => encoder.get_mut(),
            Self::Zstd(encoder) => encoder.get_mut(),
        }
    }

    pub fn finish(self) -> io::Result<W> {
        match self {
            Self::None(out) => Ok(out),
            Self::Gzip(encoder) => encoder.finish(),
            Self::Snappy(encoder) => encoder.finish(),
            Self::Zstd(encoder) => encoder.finish(),
        }
    }
}
