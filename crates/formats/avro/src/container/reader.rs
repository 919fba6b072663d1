//! Reads Avro's object container files, a block at a time.

use std::io::{self, BufRead, Read};

use culvert_record::{Arena, Datum, Value};

use super::codec::BlockCodec;
use super::{MAGIC, Marker, damaged, within_limit};
use crate::{AvroSchema, Decoder, Options};

/// The values in a file, by the mapping of Confluent's converter.
pub struct ContainerReader<R> {
    input: R,
    decoder: Decoder,
    codec: BlockCodec,
    marker: Marker,
    block: Vec<u8>,
    position: usize,
    values_left: u64,
}

impl<R: BufRead> ContainerReader<R> {
    /// Reads the header.
    pub fn open(input: R) -> io::Result<Self> {
        Self::with_mapping(input, Options::default())
    }

    /// Reads the header of a file that was written under these options.
    pub fn with_mapping(mut input: R, mapping: Options) -> io::Result<Self> {
        if array(&mut input)? != *MAGIC {
            return Err(io::Error::other("it is not an Avro file"));
        }
        let (mut schema, mut codec) = (String::new(), "null".to_owned());
        while let count @ (..=-1 | 1..) = long(&mut input)? {
            if count < 0 {
                let _block_bytes = long(&mut input)?;
            }
            for _ in 0..count.unsigned_abs() {
                match (&sized(&mut input)?[..], sized(&mut input)?) {
                    (b"avro.schema", text) => schema = String::from_utf8_lossy(&text).into_owned(),
                    (b"avro.codec", text) => codec = String::from_utf8_lossy(&text).into_owned(),
                    _ => {}
                }
            }
        }
        let unknown = || io::Error::other(format!("the codec `{codec}` is not supported"));
        let decoder = AvroSchema::parse(&schema, [])
            .and_then(|parsed| Decoder::new(parsed.without_null_fields(), None, None, mapping));
        Ok(Self {
            codec: BlockCodec::named(&codec).ok_or_else(unknown)?,
            decoder: decoder.map_err(io::Error::other)?,
            marker: array(&mut input)?,
            input,
            block: Vec::new(),
            position: 0,
            values_left: 0,
        })
    }

    /// The Avro schema of the file's values.
    pub fn schema(&self) -> &AvroSchema {
        self.decoder.writer()
    }

    /// The next value, unless the file has ended.
    pub fn read<'a>(&'a mut self, arena: &'a Arena) -> io::Result<Option<Value<'a>>> {
        Ok(self.read_datum(arena)?.map(|datum| datum.value))
    }

    /// As [`Self::read`], with the file's schema.
    pub fn read_datum<'a>(&'a mut self, arena: &'a Arena) -> io::Result<Option<Datum<'a>>> {
        while self.values_left == 0 {
            if self.input.fill_buf()?.is_empty() {
                return Ok(None);
            }
            let count = long(&mut self.input)?;
            let stored = sized(&mut self.input)?;
            if array(&mut self.input)? != self.marker || self.position < self.block.len() {
                return Err(damaged());
            }
            self.values_left = count.try_into().map_err(|_| damaged())?;
            self.block = self.codec.decompress(stored)?;
            self.position = 0;
        }
        let mut rest = &self.block[self.position..];
        let datum = self.decoder.decode_next(&mut rest, arena).map_err(io::Error::other)?;
        self.position = self.block.len() - rest.len();
        self.values_left -= 1;
        Ok(Some(datum))
    }
}

fn sized(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let (length, mut bytes) = (within_limit(long(input)?)?, Vec::new());
    if input.take(length).read_to_end(&mut bytes)? as u64 == length { Ok(bytes) } else { Err(damaged()) }
}

fn long(input: &mut impl Read) -> io::Result<i64> {
    let mut zigzag = 0_u64;
    for shift in (0..64).step_by(7) {
        let [byte] = array(input)?;
        zigzag |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed());
        }
    }
    Err(damaged())
}

fn array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    match input.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(damaged()),
        outcome => outcome.map(|()| bytes),
    }
}
