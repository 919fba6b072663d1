//! The compression around a whole object: always one stream, since some readers stop after the first.

mod gzip;
mod snappy;
mod zstd_level;

use std::io::{self, BufRead, BufReader, Write};

use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;
use zstd::stream::raw::CParameter;
use zstd::zstd_safe::BLOCKSIZELOG_MAX;

use self::gzip::GzipEncoder;
use self::snappy::{SnappyDecoder, SnappyEncoder};
pub use self::zstd_level::LevelChooser;

/// A codec, and how hard it tries.
#[derive(Clone, Copy)]
pub struct Compression {
    codec: Codec,
    /// Set by the config, or else, for zstd, by a [`LevelChooser`].
    level: Option<u8>,
    search: Search,
}

/// Where zstd looks for matches. Short rows repeat often enough to lose little by a narrow search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Search {
    /// As far as the level says.
    Usual,
    /// Within each block, with a table that stays in the CPU's nearest cache.
    WithinBlock,
    /// As far back as Java's level does, but for long matches alone. It suits text with hashes in it.
    Far,
}

impl Search {
    fn parameters(self) -> &'static [CParameter] {
        match self {
            Self::Usual => &[],
            Self::WithinBlock => &[CParameter::WindowLog(BLOCKSIZELOG_MAX), CParameter::HashLog(12)],
            Self::Far => &[CParameter::WindowLog(21), CParameter::HashLog(17), CParameter::MinMatch(7)],
        }
    }
}

/// A format of compression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// The bytes as they are.
    None,
    /// One gzip member.
    Gzip,
    /// snappy-java's stream.
    Snappy,
    /// One zstd frame, with a checksum.
    Zstd,
}

/// A stream that is being compressed.
pub struct Compressor<W: Write>(Encoder<W>);

enum Encoder<W: Write> {
    None(W),
    Gzip(GzipEncoder<W>),
    /// For a configured level, which means what it does in zlib.
    Zlib(GzEncoder<W>),
    Snappy(Box<SnappyEncoder<W>>),
    Zstd(zstd::Encoder<'static, W>),
}

impl Compression {
    /// No compression.
    pub const NONE: Self = Self { codec: Codec::None, level: None, search: Search::Usual };
    /// Gzip, about as small as Java's.
    pub const GZIP: Self = Self { codec: Codec::Gzip, ..Self::NONE };
    /// Zstd, at Java's level until a [`LevelChooser`] finds a better one.
    pub const ZSTD: Self = Self { codec: Codec::Zstd, ..Self::NONE };

    /// `level` is from 1 to 9 for gzip, and from 1 to 19 for zstd. Other codecs ignore it.
    pub fn new(codec: Codec, level: Option<u8>) -> Self {
        Self { codec, level, search: Search::Usual }
    }

    /// The codec.
    pub fn codec(self) -> Codec {
        self.codec
    }

    /// What ends the name of a compressed file.
    pub fn suffix(self) -> &'static str {
        match self.codec {
            Codec::None => "",
            Codec::Gzip => ".gz",
            Codec::Snappy => ".snappy",
            Codec::Zstd => ".zst",
        }
    }

    /// The memory that one compressor takes, rounded up.
    pub fn memory_bytes(self) -> usize {
        let kib = match self.codec {
            Codec::None => 0,
            Codec::Snappy => 128,
            // Zlib takes a little less.
            Codec::Gzip => gzip::MEMORY_KIB,
            Codec::Zstd => match self.zstd_level() {
                ..=1 => 1408,
                2..=3 => 3712,
                4..=8 => 8 << 10,
                9..=12 => 48 << 10,
                13.. => 96 << 10,
            },
        };
        kib << 10
    }

    /// Starts a stream.
    pub fn compressor<W: Write>(self, out: W) -> io::Result<Compressor<W>> {
        Ok(Compressor(match self.codec {
            Codec::None => Encoder::None(out),
            Codec::Gzip => match self.level {
                None => Encoder::Gzip(GzipEncoder::new(out)?),
                Some(level) => Encoder::Zlib(GzEncoder::new(out, flate2::Compression::new(level.into()))),
            },
            Codec::Snappy => Encoder::Snappy(Box::new(SnappyEncoder::new(out)?)),
            Codec::Zstd => {
                let mut encoder = zstd::Encoder::new(out, self.zstd_level().into())?;
                // Without one, a flipped bit gives other records and no error.
                encoder.include_checksum(true)?;
                for &parameter in self.search.parameters() {
                    encoder.set_parameter(parameter)?;
                }
                Encoder::Zstd(encoder)
            }
        }))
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
    fn zstd_level(self) -> u8 {
        self.level.unwrap_or(3)
    }
}

impl<W: Write> Compressor<W> {
    /// What the next bytes go into.
    pub fn input(&mut self) -> &mut dyn Write {
        match &mut self.0 {
            Encoder::None(out) => out,
            Encoder::Gzip(encoder) => encoder,
            Encoder::Zlib(encoder) => encoder,
            Encoder::Snappy(encoder) => encoder,
            Encoder::Zstd(encoder) => encoder,
        }
    }

    /// What has come out so far.
    pub fn output(&mut self) -> &mut W {
        match &mut self.0 {
            Encoder::None(out) => out,
            Encoder::Gzip(encoder) => encoder.get_mut(),
            Encoder::Zlib(encoder) => encoder.get_mut(),
            Encoder::Snappy(encoder) => encoder.get_mut(),
            Encoder::Zstd(encoder) => encoder.get_mut(),
        }
    }

    /// Ends the stream.
    pub fn finish(self) -> io::Result<W> {
        match self.0 {
            Encoder::None(out) => Ok(out),
            Encoder::Gzip(encoder) => encoder.finish(),
            Encoder::Zlib(encoder) => encoder.finish(),
            Encoder::Snappy(encoder) => encoder.finish(),
            Encoder::Zstd(encoder) => encoder.finish(),
        }
    }
}
