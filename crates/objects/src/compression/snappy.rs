use std::io::{self, Write};

const HEADER: &[u8] = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01";
const BLOCK_BYTES: usize = 32 << 10;

/// snappy-java's stream, which is neither the standard framing nor Hadoop's.
pub(crate) struct SnappyEncoder<W> {
    out: W,
    raw: snap::raw::Encoder,
    block: Vec<u8>,
}

impl<W: Write> SnappyEncoder<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(HEADER)?;
        Ok(Self { out, raw: snap::raw::Encoder::new(), block: Vec::new() })
    }

    pub fn get_mut(&mut self) -> &mut W {
        &mut self.out
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.flush()?;
        Ok(self.out)
    }
}

impl<W: Write> Write for SnappyEncoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(BLOCK_BYTES - self.block.len());
        self.block.extend_from_slice(&bytes[..taken]);
        if self.block.len() == BLOCK_BYTES {
            self.flush()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.block.is_empty() {
            return Ok(());
        }
        let compressed = self.raw.compress_vec(&self.block)?;
        self.block.clear();
        self.out.write_all(&(compressed.len() as u32).to_be_bytes())?;
        self.out.write_all(&compressed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stream_is_snappy_javas() {
        let mut encoder = SnappyEncoder::new(Vec::new()).unwrap();
        encoder.write_all(b"hello").unwrap();
        assert_eq!(encoder.finish().unwrap(), b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01\0\0\0\x07\x05\x10hello");
    }
}
