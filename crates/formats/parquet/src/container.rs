//! Avro's object container files. A row is already a datum, so it is copied and never decoded.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use bzip2::write::BzEncoder;
use culvert_avro::{write_bytes, write_long};
use flate2::write::DeflateEncoder;
use lzma_rust2::{XzOptions, XzWriter};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Encoder, row};

/// Java's sync interval.
const BLOCK_BYTES: usize = 64_000;
/// Covers a block. The usual 8 MiB would cost some 90 MiB of tables, and gain nothing.
const XZ_WINDOW_BYTES: u32 = 128 << 10;

pub const MAGIC: &[u8; 4] = b"Obj\x01";

pub type Marker = [u8; 16];

/// How blocks are compressed.
#[derive(Clone, Copy, Debug)]
pub enum Codec {
    None,
    Deflate,
    Snappy,
    Zstd,
    Bzip2,
    Xz,
}

pub struct Container {
    schema: Arc<str>,
    codec: Codec,
    block: Vec<u8>,
    rows_in_block: i64,
    /// Set once the header is written.
    marker: Option<Marker>,
}

impl Container {
    pub fn new(schema: Arc<str>, codec: Codec) -> Self {
        Self { schema, codec, block: Vec::new(), rows_in_block: 0, marker: None }
    }

    /// Java's marker is random. A hash of the first block is as unlikely to occur in the data, and a
    /// replay repeats it.
    fn write_header(&mut self, out: &mut Vec<u8>) -> Marker {
        out.extend_from_slice(MAGIC);
        write_long(out, 2);
        for text in ["avro.schema", &self.schema, "avro.codec", self.codec.name()] {
            write_bytes(out, text.as_bytes());
        }
        write_long(out, 0);
        let marker = xxh3_128(&self.block).to_le_bytes();
        out.extend_from_slice(&marker);
        *self.marker.insert(marker)
    }

    fn end_block(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut head = Vec::new();
        let marker = self.marker.unwrap_or_else(|| self.write_header(&mut head));
        if self.rows_in_block == 0 {
            return out.write_all(&head);
        }
        let stored = self.codec.compress(&self.block)?;
        write_long(&mut head, self.rows_in_block);
        write_long(&mut head, stored.len() as i64);
        [&head, &*stored, &marker].into_iter().try_for_each(|part| out.write_all(part))?;
        self.block.clear();
        self.rows_in_block = 0;
        Ok(())
    }
}

impl Encoder for Container {
    fn write(&mut self, rows: &[u8], out: &mut dyn Write) -> io::Result<()> {
        for datum in row::split(rows) {
            self.block.extend_from_slice(datum);
            self.rows_in_block += 1;
            if self.block.len() >= BLOCK_BYTES {
                self.end_block(out)?;
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, out: &mut dyn Write) -> io::Result<()> {
        self.end_block(out)
    }
}

impl Codec {
    /// For a block and the compressor's tables.
    pub fn memory_bytes(self) -> usize {
        let tables = match self {
            Self::None => 0,
            Self::Snappy | Self::Deflate => 512 << 10,
            Self::Zstd | Self::Bzip2 => 1536 << 10,
            Self::Xz => 3 << 20,
        };
        4 * BLOCK_BYTES + tables
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "null",
            Self::Deflate => "deflate",
            Self::Snappy => "snappy",
            Self::Zstd => "zstandard",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
        }
    }

    fn compress(self, block: &[u8]) -> io::Result<Cow<'_, [u8]>> {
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
}

fn fed<W: Write>(mut stream: W, block: &[u8]) -> io::Result<W> {
    stream.write_all(block)?;
    Ok(stream)
}
