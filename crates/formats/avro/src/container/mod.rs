//! Avro's object container files: a header with the schema, and then compressed blocks of values.

mod codec;
mod reader;
mod writer;

use std::io;

pub use codec::BlockCodec;
pub use reader::ContainerReader;
pub use writer::ContainerWriter;

const MAGIC: &[u8; 4] = b"Obj\x01";
/// The size at which a written block ends. It is Java's sync interval.
const BLOCK_BYTES: usize = 64_000;
/// The largest block that is read.
const MAX_BLOCK_BYTES: u64 = 256 << 20;

/// The sync marker, which follows the header and each block.
type Marker = [u8; 16];

fn within_limit(bytes: impl TryInto<u64>) -> io::Result<u64> {
    let fitting = bytes.try_into().ok().filter(|&bytes| bytes <= MAX_BLOCK_BYTES);
    fitting.ok_or_else(|| io::Error::other("a block is damaged, or larger than 256 MiB"))
}

fn damaged() -> io::Error {
    io::Error::other("the file is damaged or cut short")
}
