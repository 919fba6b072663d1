use std::io::{self, BufRead, Cursor, Read, Write};

const HEADER: &[u8] = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01";
const BLOCK_BYTES: usize = 32 << 10;
/// Other writers may choose larger blocks. Beyond this, a length is taken for damage.
const MAX_BLOCK_BYTES: usize = 16 << 20;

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

/// Reads snappy-java's stream.
pub(crate) struct SnappyDecoder<R> {
    input: R,
    block: Cursor<Vec<u8>>,
}

impl<R: BufRead> SnappyDecoder<R> {
    pub fn new(mut input: R) -> io::Result<Self> {
        let mut header = [0; HEADER.len()];
        input.read_exact(&mut header)?;
        if header != HEADER {
            return Err(io::Error::other("it is not snappy-java's stream"));
        }
        Ok(Self { input, block: Cursor::default() })
    }

    fn next_block(&mut self) -> io::Result<Vec<u8>> {
        let plausible = |bytes| {
            (bytes <= MAX_BLOCK_BYTES).then_some(bytes).ok_or_else(|| io::Error::other("a block is damaged"))
        };
        let mut length = [0; 4];
        self.input.read_exact(&mut length)?;
        let mut compressed = vec![0; plausible(u32::from_be_bytes(length) as usize)?];
        self.input.read_exact(&mut compressed)?;
        plausible(snap::raw::decompress_len(&compressed)?)?;
        Ok(snap::raw::Decoder::new().decompress_vec(&compressed)?)
    }
}

impl<R: BufRead> Read for SnappyDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.fill_buf()?.is_empty() && !self.input.fill_buf()?.is_empty() {
            self.block = Cursor::new(self.next_block()?);
        }
        self.block.read(buffer)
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
