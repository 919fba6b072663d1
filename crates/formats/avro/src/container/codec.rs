//! The compression of a container file's blocks.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use bzip2::write::BzEncoder;
use flate2::write::DeflateEncoder;
use lzma_rust2::{XzOptions, XzWriter};

use super::{BLOCK_BYTES, MAX_BLOCK_BYTES, damaged, within_limit};

/// The window of xz, which covers a block. The usual 8 MiB would cost some 90 MiB of tables, and gain nothing.
const XZ_WINDOW_BYTES: u32 = 128 << 10;

/// How the blocks of a container file are compressed.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "these are the codecs of Avro's specification")]
pub enum BlockCodec {
    None,
    Deflate,
    Snappy,
    Zstd,
    Bzip2,
    Xz,
}

impl BlockCodec {
    /// About how much memory a writer takes, for a block and the compressor's tables.
    pub fn memory_bytes(self) -> usize {
        let tables = match self {
            Self::None => 0,
            Self::Snappy | Self::Deflate => 512 << 10,
            Self::Zstd | Self::Bzip2 => 1536 << 10,
            Self::Xz => 3 << 20,
        };
        4 * BLOCK_BYTES + tables
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        let all = [Self::None, Self::Deflate, Self::Snappy, Self::Zstd, Self::Bzip2, Self::Xz];
        all.into_iter().find(|codec| codec.name() == name)
    }

    /// What a file's header calls the codec.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::None => "null",
            Self::Deflate => "deflate",
            Self::Snappy => "snappy",
            Self::Zstd => "zstandard",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
        }
    }

    pub(super) fn compress(self, block: &[u8]) -> io::Result<Cow<'_, [u8]>> {
        Ok(Cow::Owned(match self {
            Self::None => return Ok(block.into()),
            Self::Deflate => fed(DeflateEncoder::new(Vec::new(), Default::default()), block)?.finish()?,
            Self::Snappy => {
                let mut stored = snap::raw::Encoder::new().compress_vec(block)?;
                stored.extend(crc32fast::hash(block).to_be_bytes());
                stored
            }
            Self::Zstd => zstd::bulk::compress(block, zstd::DEFAULT_COMPRESSION_LEVEL)?,
            // Its level is only a window, and the smallest covers a block.
            Self::Bzip2 => fed(BzEncoder::new(Vec::new(), bzip2::Compression::fast()), block)?.finish()?,
            Self::Xz => {
                let mut options = XzOptions::with_preset(6);
                options.lzma_options.dict_size = XZ_WINDOW_BYTES;
                fed(XzWriter::new(Vec::new(), options)?, block)?.finish()?
            }
        }))
    }

    pub(super) fn decompress(self, stored: Vec<u8>) -> io::Result<Vec<u8>> {
        let stream: Box<dyn Read + '_> = match self {
            Self::None => return Ok(stored),
            Self::Snappy => {
                let (packed, checksum) = stored.split_last_chunk().ok_or_else(damaged)?;
                within_limit(snap::raw::decompress_len(packed)?)?;
                let block = snap::raw::Decoder::new().decompress_vec(packed)?;
                return (crc32fast::hash(&block).to_be_bytes() == *checksum)
                    .then_some(block)
                    .ok_or_else(damaged);
            }
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(&*stored)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(&*stored)?),
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(&*stored)),
            Self::Xz => {
                Box::new(lzma_rust2::XzReader::new_mem_limit(&*stored, false, (MAX_BLOCK_BYTES >> 10) as u32))
            }
        };
        let mut block = Vec::new();
        within_limit(stream.take(MAX_BLOCK_BYTES + 1).read_to_end(&mut block)?)?;
        Ok(block)
    }
}

fn fed<W: Write>(mut stream: W, block: &[u8]) -> io::Result<W> {
    stream.write_all(block)?;
    Ok(stream)
}
