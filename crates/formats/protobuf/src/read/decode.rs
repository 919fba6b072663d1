//! Decodes a record by its plan.
//!
//! Fields may come in any order and any number of times. So a message is first split into its
//! occurrences, which are sorted by member; each value is then built once, from a slice of them.

use std::fmt::Display;

use bumpalo::collections::{String as BumpString, Vec as BumpVec};
use culvert_error::Error;
use culvert_record::java::{self, DEFAULT_CAPACITY};
use culvert_record::{Arena, Datum, Decimal, Schema, Struct, Value};

use super::plan::{Absent, Arity, Decoder, Field, Kind, Member, Message, Shape, Symbols};
use crate::scalar::Scalar;
use crate::wire::{Input, Raw, WireType};
use crate::{MAX_DEPTH, logical};

/// Two bytes can stand for a message with a thousand absent fields. That stops at this many bytes.
const MAX_EXPANSION: usize = 256 << 20;

#[derive(Clone, Copy)]
struct Occurrence<'a> {
    member: u32,
    branch: u32,
    raw: Raw<'a>,
}

impl Decoder {
    /// Reads one message, whose value borrows its strings and bytes.
    pub fn read<'a>(&self, bytes: &'a [u8], arena: &'a Arena) -> Result<Datum<'a>, Error> {
        let whole =
            Occurrence { member: 0, branch: 0, raw: Raw { wire_type: WireType::Delimited, bits: 0, bytes } };
        let value = Decoding { messages: &self.messages, arena }.single(&self.root, &[whole], 0)?;
        Ok(Datum::new(arena.keep(self.schema.clone()), value))
    }
}

struct Decoding<'p, 'a> {
    messages: &'p [Message],
    arena: &'a Arena,
}

impl<'a> Decoding<'_, 'a> {
    #[inline]
    fn field(&self, field: &Field, found: &[Occurrence<'a>], depth: usize) -> Result<Value<'a>, Error> {
        match (&field.arity, found) {
            (Arity::Repeated, _) => self.repeated(field, found, depth + 1),
            (Arity::Required, []) => Err(refuse(field, "this required field is missing")),
            (Arity::Nullable, []) => Ok(Value::Null),
            (Arity::Defaulted(Absent::Plain(value)), []) => Ok(*value),
            (Arity::Defaulted(Absent::Unsigned(bits)), []) => {
                self.scalar(field, Raw { wire_type: WireType::Varint, bits: *bits, bytes: &[] })
            }
            (Arity::Defaulted(Absent::String(text)), []) => Ok(Value::String(self.arena.alloc_str(text))),
            (Arity::Defaulted(Absent::Bytes(bytes)), []) => {
                Ok(Value::Bytes(self.arena.alloc_slice_copy(bytes)))
            }
            _ => self.single(field, found, depth),
        }
    }

    /// The last occurrence of a scalar wins, and those of a message merge.
    #[inline]
    fn single(&self, field: &Field, found: &[Occurrence<'a>], depth: usize) -> Result<Value<'a>, Error> {
        let Kind::Message { index, shape, .. } = &field.kind else {
            return found.last().map_or(Ok(Value::Null), |last| self.scalar(field, last.raw));
        };
        let message = &self.messages[*index];
        let values = self.values(field, message, found, depth + 1)?;
        Ok(match shape {
            Shape::Struct(schema) => self.record(schema, values),
            Shape::Recursive => self.record(message.schema.as_ref().expect("mapping has finished"), values),
            Shape::MapEntry => Value::Array(values),
            Shape::Unwrapped => values[0],
            Shape::Logical(meaning) => {
                logical::join(*meaning, values, self.arena).map_err(|problem| refuse(field, problem))?
            }
        })
    }

    fn values(
        &self,
        field: &Field,
        message: &Message,
        parts: &[Occurrence<'a>],
        depth: usize,
    ) -> Result<&'a [Value<'a>], Error> {
        if depth > MAX_DEPTH {
            return Err(refuse(field, format_args!("it nests deeper than {MAX_DEPTH} levels")));
        }
        if self.arena.allocated_bytes() > MAX_EXPANSION {
            let limit = MAX_EXPANSION >> 20;
            return Err(refuse(
                field,
                format_args!("with its absent fields filled in, it exceeds {limit} MiB"),
            ));
        }
        let mut rest = self.occurrences(message, parts).map_err(|problem| refuse(field, problem))?;
        let mut values = BumpVec::with_capacity_in(message.members.len(), self.arena);
        for (index, member) in (0..).zip(&message.members) {
            let found;
            (found, rest) =
                rest.split_at(rest.iter().take_while(|occurrence| occurrence.member == index).count());
            match member {
                Member::Field(field) => values.push(self.field(field, found, depth)?),
                Member::Oneof(fields, None) => values.extend_from_slice(self.oneof(fields, found, depth)?),
                Member::Oneof(_, Some(_)) if found.is_empty() => values.push(Value::Null),
                Member::Oneof(fields, Some(union)) => {
                    values.push(self.record(union, self.oneof(fields, found, depth + 1)?));
                }
            }
        }
        Ok(values.into_bump_slice())
    }

    fn occurrences(
        &self,
        message: &Message,
        parts: &[Occurrence<'a>],
    ) -> Result<&'a [Occurrence<'a>], &'static str> {
        let mut found = BumpVec::with_capacity_in(message.members.len(), self.arena);
        for part in parts {
            let mut input = Input(part.raw.bytes);
            while !input.is_empty() {
                let (number, raw) = input.field()?;
                let Ok(place) = message.routes.binary_search_by_key(&number, |route| route.number) else {
                    continue;
                };
                let (member, branch) = (message.routes[place].member, message.routes[place].branch);
                if is_known(&message.members[member as usize].fields()[branch as usize], raw) {
                    found.push(Occurrence { member, branch, raw });
                }
            }
        }
        found.sort_by_key(|occurrence| occurrence.member);
        Ok(found.into_bump_slice())
    }

    /// A value for each branch: null, except for the one that was set last.
    fn oneof(
        &self,
        fields: &[Field],
        found: &[Occurrence<'a>],
        depth: usize,
    ) -> Result<&'a [Value<'a>], Error> {
        let values = self.arena.alloc_slice_fill_copy(fields.len(), Value::Null);
        if let Some(last) = found.chunk_by(|left, right| left.branch == right.branch).next_back() {
            let branch = last[0].branch as usize;
            values[branch] = self.single(&fields[branch], last, depth)?;
        }
        Ok(values)
    }

    fn repeated(&self, field: &Field, found: &[Occurrence<'a>], depth: usize) -> Result<Value<'a>, Error> {
        let wire_type = field.kind.wire_type();
        let mut items = BumpVec::with_capacity_in(found.len(), self.arena);
        for occurrence in found {
            if occurrence.raw.wire_type == wire_type {
                items.push(self.single(field, std::slice::from_ref(occurrence), depth)?);
                continue;
            }
            let mut packed = Input(occurrence.raw.bytes);
            while !packed.is_empty() {
                let raw = packed.content(wire_type).map_err(|problem| refuse(field, problem))?;
                if is_known(field, raw) {
                    items.push(self.scalar(field, raw)?);
                }
            }
        }
        let Kind::Message { shape: Shape::MapEntry, .. } = field.kind else {
            return Ok(Value::Array(items.into_bump_slice()));
        };
        let entries = self.arena.alloc_slice_fill_iter(items.iter().map(|entry| match *entry {
            Value::Array(&[key, value]) => (key, value),
            _ => unreachable!("an entry has two fields"),
        }));
        Ok(Value::Map(java::hash_map(entries, DEFAULT_CAPACITY, self.arena)))
    }

    #[inline]
    fn scalar(&self, field: &Field, raw: Raw<'a>) -> Result<Value<'a>, Error> {
        Ok(match &field.kind {
            Kind::Scalar(scalar) => {
                scalar.read(raw).ok_or_else(|| refuse(field, "a string is not valid UTF-8"))?
            }
            Kind::Int8(scalar) => Value::Int8(narrow(field, *scalar, raw)?),
            Kind::Int16(scalar) => Value::Int16(narrow(field, *scalar, raw)?),
            Kind::Unsigned(_) => {
                Value::Int64(raw.bits.try_into().map_err(|_| beyond_int64(field, raw.bits))?)
            }
            Kind::UnsignedDecimal(_) => self.unsigned_decimal(raw.bits),
            Kind::LaxString => {
                Value::String(simdutf8::basic::from_utf8(raw.bytes).unwrap_or_else(|_| {
                    BumpString::from_utf8_lossy_in(raw.bytes, self.arena).into_bump_str()
                }))
            }
            Kind::Enum(symbols) => self.symbol(symbols, raw.bits as i32),
            Kind::Message { .. } => unreachable!("messages are never packed"),
        })
    }

    fn unsigned_decimal(&self, number: u64) -> Value<'a> {
        let unscaled = self.arena.alloc(i128::from(number).to_be_bytes());
        Value::Decimal(self.arena.alloc(Decimal::from_bytes(unscaled, 0)))
    }

    fn symbol(&self, symbols: &Symbols, number: i32) -> Value<'a> {
        match symbols.by_number.get(&number) {
            _ if symbols.as_numbers => Value::Int32(number),
            Some(symbol) => Value::String(self.arena.alloc_str(symbol)),
            None => {
                Value::String(self.arena.alloc_str(&format!("UNKNOWN_ENUM_VALUE_{}_{number}", symbols.name)))
            }
        }
    }

    fn record(&self, schema: &Schema, values: &'a [Value<'a>]) -> Value<'a> {
        Value::Struct(self.arena.alloc(Struct { schema: self.arena.keep(schema.clone()), values }))
    }
}

/// Java wraps a number that is too wide, which would corrupt the record.
fn narrow<T: TryFrom<i32>>(field: &Field, scalar: Scalar, raw: Raw<'_>) -> Result<T, Error> {
    let Some(Value::Int32(number)) = scalar.read(raw) else {
        unreachable!("only 32-bit integers are narrowed")
    };
    number
        .try_into()
        .map_err(|_| refuse(field, format_args!("{number} is out of range for its `connect.type`")))
}

/// Protobuf passes over a field of another wire type, as it does over an unknown number.
#[inline]
fn is_known(field: &Field, raw: Raw<'_>) -> bool {
    match (&field.kind, field.kind.wire_type()) {
        (Kind::Enum(symbols), _) if symbols.is_closed && raw.wire_type == WireType::Varint => {
            symbols.by_number.contains_key(&(raw.bits as i32))
        }
        (_, expected) if expected == raw.wire_type => true,
        (_, WireType::StartGroup) => false,
        _ => raw.wire_type == WireType::Delimited && matches!(field.arity, Arity::Repeated),
    }
}

#[cold]
fn beyond_int64(field: &Field, number: u64) -> Error {
    Error::record(format!(
        "`{}` is {number}, which no int64 holds; set the converter's `culvert.uint64=decimal`",
        field.name
    ))
}

#[cold]
fn refuse(field: &Field, problem: impl Display) -> Error {
    Error::record(format!(
        "bad Protobuf in `{}`: {problem}; make the producer's payload agree with its schema",
        field.name
    ))
}
