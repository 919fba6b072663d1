//! Avro's primitives, from bytes that nothing vouches for.

use culvert_error::Error;

use super::MAX_DEPTH;
use crate::{AvroSchema, Id, Kind};

/// Boxed, so that a small success comes back in registers.
pub type Outcome<T> = Result<T, Box<Error>>;

/// Empty records take no bytes, so the length of a message alone does not bound what it makes.
const SPARE_ITEMS: usize = 10_000;
const SPARE_FIELDS: usize = 250_000;
const FIELDS_PER_BYTE: usize = 16;

/// What is left of a message, and of the memory that it may claim.
pub struct Input<'a> {
    pub bytes: &'a [u8],
    items_left: usize,
    fields_left: usize,
}

impl<'a> Input<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        let fields_left = bytes.len().saturating_mul(FIELDS_PER_BYTE).saturating_add(SPARE_FIELDS);
        Self { bytes, items_left: bytes.len() + SPARE_ITEMS, fields_left }
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Outcome<&'a [u8]> {
        self.bytes.split_off(..count).ok_or_else(ended)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Outcome<[u8; N]> {
        let (taken, rest) = self.bytes.split_first_chunk().ok_or_else(ended)?;
        self.bytes = rest;
        Ok(*taken)
    }

    #[inline]
    pub fn long(&mut self) -> Outcome<i64> {
        let mut zigzag = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            zigzag |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed());
            }
        }
        Err(refuse(format_args!("a number has over 64 bits")))
    }

    #[inline]
    pub fn int(&mut self) -> Outcome<i32> {
        self.long()?.try_into().map_err(|_| refuse(format_args!("an int has over 32 bits")))
    }

    /// Bytes of a fixed `size`, or else after their length.
    #[inline]
    pub fn sized(&mut self, size: Option<usize>) -> Outcome<&'a [u8]> {
        if let Some(size) = size {
            return self.take(size);
        }
        let (length, left) = (self.long()?, self.bytes.len());
        let taken = usize::try_from(length).ok().and_then(|length| self.bytes.split_off(..length));
        taken.ok_or_else(|| refuse(format_args!("a length is {length}, and {left} bytes are left")))
    }

    /// One of an enum's symbols, or of a union's branches.
    #[inline]
    pub fn choose<'c, T>(&mut self, choices: &'c [T]) -> Outcome<&'c T> {
        let index = self.long()?;
        usize::try_from(index).ok().and_then(|index| choices.get(index)).ok_or_else(|| {
            refuse(format_args!("the index {index} is not among a union's or an enum's {}", choices.len()))
        })
    }

    /// The number of items in the next block of an array or a map. Zero ends it.
    #[inline]
    pub fn block(&mut self) -> Outcome<usize> {
        let signed = self.long()?;
        if signed < 0 {
            let _size_in_bytes = self.long()?;
        }
        let count = usize::try_from(signed.unsigned_abs()).unwrap_or(usize::MAX);
        self.items_left = self.items_left.checked_sub(count).ok_or_else(|| {
            refuse(format_args!("an array or map claims {count} items, more than the message can hold"))
        })?;
        Ok(count)
    }

    /// Accounts for a struct of `count` fields.
    #[inline]
    pub fn claim_fields(&mut self, count: usize) -> Outcome<()> {
        let left = self.fields_left.checked_sub(count);
        self.fields_left = left.ok_or_else(|| refuse(format_args!("it has too many fields for its size")))?;
        Ok(())
    }

    /// Passes over a value of type `id`.
    pub fn skip(&mut self, avro: &AvroSchema, id: Id, depth: usize) -> Outcome<()> {
        match &avro[id].kind {
            Kind::Null => Ok(()),
            Kind::Boolean => self.take(1).map(drop),
            Kind::Int | Kind::Long | Kind::Enum(_) => self.long().map(drop),
            Kind::Float => self.take(4).map(drop),
            Kind::Double => self.take(8).map(drop),
            Kind::Bytes | Kind::String => self.sized(None).map(drop),
            Kind::Fixed(fixed) => self.take(fixed.size).map(drop),
            Kind::Union(branches) => self.choose(branches).and_then(|&id| self.skip(avro, id, depth)),
            Kind::Record(record) => {
                self.claim_fields(record.fields.len())?;
                record.fields.iter().try_for_each(|field| self.skip(avro, field.ty, deeper(depth)?))
            }
            kind @ (Kind::Array(items) | Kind::Map(items)) => {
                while let count @ 1.. = self.block()? {
                    for _ in 0..count {
                        if let Kind::Map(_) = kind {
                            self.sized(None)?;
                        }
                        self.skip(avro, *items, deeper(depth)?)?;
                    }
                }
                Ok(())
            }
        }
    }
}

/// The depth inside an array, map or struct that is at `depth`.
#[inline]
pub fn deeper(depth: usize) -> Outcome<usize> {
    if depth == MAX_DEPTH {
        return Err(refuse(format_args!("it nests deeper than {MAX_DEPTH} levels")));
    }
    Ok(depth + 1)
}

#[cold]
pub fn refuse(reason: std::fmt::Arguments<'_>) -> Box<Error> {
    Error::record(reason.to_string()).into()
}

#[cold]
fn ended() -> Box<Error> {
    refuse(format_args!("the message ends too soon"))
}
