//! Writes a container file. Values come already encoded, so they are copied and never decoded.

use std::io::{self, Write};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::codec::BlockCodec;
use super::{BLOCK_BYTES, MAGIC, Marker};
use crate::binary::{write_bytes, write_long};

/// Writes one container file, whose bytes depend only on its schema, codec and values.
pub struct ContainerWriter {
    schema: Arc<str>,
    codec: BlockCodec,
    block: Vec<u8>,
    values_in_block: i64,
    /// The sync marker, once the header is written.
    marker: Option<Marker>,
}

impl ContainerWriter {
    /// `schema` is the text of the values' schema.
    pub fn new(schema: Arc<str>, codec: BlockCodec) -> Self {
        Self { schema, codec, block: Vec::new(), values_in_block: 0, marker: None }
    }

    /// Takes one value in Avro's binary form, and writes the block if that fills it.
    #[inline]
    pub fn append(&mut self, value: &[u8], out: &mut dyn Write) -> io::Result<()> {
        self.block.extend_from_slice(value);
        self.values_in_block += 1;
        if self.block.len() >= BLOCK_BYTES {
            self.end_block(out)?;
        }
        Ok(())
    }

    /// Writes the rest of the file.
    pub fn close(mut self, out: &mut dyn Write) -> io::Result<()> {
        self.end_block(out)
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
        if self.values_in_block == 0 {
            return out.write_all(&head);
        }
        let stored = self.codec.compress(&self.block)?;
        write_long(&mut head, self.values_in_block);
        write_long(&mut head, stored.len() as i64);
        out.write_all(&head)?;
        out.write_all(&stored)?;
        out.write_all(&marker)?;
        self.block.clear();
        self.values_in_block = 0;
        Ok(())
    }
}
