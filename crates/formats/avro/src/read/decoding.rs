//! Follows a plan through the bytes of one value.

use bumpalo::collections::Vec as BumpVec;
use culvert_error::Error;
use culvert_record::{Arena, Decimal, Literal, Schema, Struct, Value, java};

use super::MAX_NAMED_DEPTH;
use super::input::{Input, Outcome, deeper, refuse};
use super::plan::{Member, Planner, RecordPlan, Step};
use crate::{AvroSchema, Id};

/// Beyond this many items, room is made for items as they are read, and not as they are announced.
const MAX_RESERVED_ITEMS: usize = 1024;
/// The one byte of a null can stand for a large default. That stops at this many bytes.
const MAX_EXPANSION: usize = 256 << 20;

/// The value of a default's `bytes`, for the type `id` and its Connect `schema`, unless that is null.
pub(super) fn default_of(
    avro: &AvroSchema,
    id: Id,
    schema: &Schema,
    bytes: &[u8],
    arena: &Arena,
) -> Option<Literal> {
    let mut planner = Planner::new(avro, avro);
    let step = planner.step(id, id, schema);
    let mut decoding = Decoding {
        writer: avro,
        records: &planner.records,
        replaces_nulls: false,
        input: Input::new(bytes),
        arena,
    };
    decoding.value(&step, 0).ok().filter(|value| *value != Value::Null).map(Literal::from)
}

/// The decoding of one message.
pub(super) struct Decoding<'p, 'a> {
    pub writer: &'p AvroSchema,
    pub records: &'p [RecordPlan],
    pub replaces_nulls: bool,
    pub input: Input<'a>,
    pub arena: &'a Arena,
}

impl<'a> Decoding<'_, 'a> {
    /// Takes the most common steps in the caller's loop, without a call.
    #[inline]
    pub fn value(&mut self, step: &Step, depth: usize) -> Outcome<Value<'a>> {
        Ok(match step {
            Step::Null => Value::Null,
            Step::String => Value::String(self.text()?),
            Step::Int64 => Value::Int64(self.input.long()?),
            Step::Int32 => Value::Int32(self.input.int()?),
            Step::Float64 => Value::Float64(f64::from_le_bytes(self.input.array()?)),
            _ => return self.composite(step, depth),
        })
    }

    fn composite(&mut self, step: &Step, depth: usize) -> Outcome<Value<'a>> {
        match step {
            Step::Union(branches) => self.input.choose(branches).and_then(|step| self.value(step, depth)),
            Step::Record(index) => self.record(&self.records[*index], deeper(depth)?),
            Step::Array(step) => {
                self.items(|decoding| decoding.value(step, deeper(depth)?)).map(Value::Array)
            }
            Step::Map(steps) => self.map(steps, deeper(depth)?),
            Step::Branch { schema, position, step } => {
                let values = self.nulls(schema)?;
                values[*position] = self.value(step, deeper(depth)?)?;
                Ok(self.structure(schema, values))
            }
            Step::Anything(step) => self.value(step, depth).map(|value| match value {
                Value::Struct(union) => {
                    *union.values.iter().find(|branch| **branch != Value::Null).unwrap_or(&Value::Null)
                }
                other => other,
            }),
            _ => self.scalar(step),
        }
    }

    fn scalar(&mut self, step: &Step) -> Outcome<Value<'a>> {
        let input = &mut self.input;
        Ok(match step {
            Step::Boolean => match input.array()? {
                [byte @ (0 | 1)] => Value::Boolean(byte == 1),
                [byte] => return Err(refuse(format_args!("a boolean is {byte}"))),
            },
            Step::Int8 => Value::Int8(narrow(input.int()?)?),
            Step::Int16 => Value::Int16(narrow(input.int()?)?),
            Step::Date => Value::Date(input.int()?),
            Step::Time => match input.int()? {
                millis if (0..=java::MILLIS_PER_DAY).contains(&millis.into()) => Value::Time(millis),
                millis => return Err(refuse(format_args!("{millis} ms is not a time of day"))),
            },
            Step::Timestamp => Value::Timestamp(input.long()?),
            Step::Float32 => Value::Float32(f32::from_le_bytes(input.array()?)),
            Step::IntegerAsFloat32 => Value::Float32(input.long()? as f32),
            Step::IntegerAsFloat64 => Value::Float64(input.long()? as f64),
            Step::FloatAsFloat64 => Value::Float64(f32::from_le_bytes(input.array()?).into()),
            Step::Bytes(size) => Value::Bytes(input.sized(*size)?),
            Step::Decimal { scale, size } => match input.sized(*size)? {
                [] => return Err(refuse(format_args!("a decimal has no digits"))),
                unscaled => Value::Decimal(self.arena.alloc(Decimal::from_bytes(unscaled, *scale))),
            },
            Step::Enum(symbols) => match input.choose(symbols)? {
                Some(symbol) => Value::String(self.arena.alloc_str(symbol)),
                None => {
                    return Err(refuse(format_args!("the reader's enum lacks the symbol, and a default")));
                }
            },
            Step::Refuse(reason) => return Err(refuse(format_args!("{reason}"))),
            _ => unreachable!("`value` and `composite` take the other steps"),
        })
    }

    /// As in Java, U+FFFD stands in for what is not UTF-8.
    #[inline]
    fn text(&mut self) -> Outcome<&'a str> {
        let bytes = self.input.sized(None)?;
        let valid = simdutf8::basic::from_utf8(bytes);
        Ok(valid.unwrap_or_else(|_| self.arena.alloc_str(&String::from_utf8_lossy(bytes))))
    }

    fn record(&mut self, plan: &RecordPlan, depth: usize) -> Outcome<Value<'a>> {
        let values = self.nulls(&plan.schema)?;
        for member in &plan.members {
            let (position, value) = match member {
                Member::Field { position, step } => (*position, self.value(step, depth)),
                Member::Default { position, step, bytes } => (*position, self.default(step, bytes, depth)),
                Member::Skipped(id) => {
                    self.input.skip(self.writer, *id, depth)?;
                    continue;
                }
            };
            values[position] = value.map_err(|error| in_field(error, &plan.schema, position, depth))?;
        }
        if self.replaces_nulls {
            self.replace_nulls(&plan.schema, values)?;
        }
        Ok(self.structure(&plan.schema, values))
    }

    fn replace_nulls(&self, schema: &Schema, values: &mut [Value<'a>]) -> Outcome<()> {
        if self.arena.allocated_bytes() > MAX_EXPANSION {
            return Err(refuse(format_args!(
                "with its defaults filled in, it exceeds {} MiB",
                MAX_EXPANSION >> 20
            )));
        }
        for (field, value) in self.arena.keep(schema.clone()).fields().iter().zip(values) {
            if let (Value::Null, Some(default)) = (*value, &field.schema.default) {
                *value = default.value(self.arena);
            }
        }
        Ok(())
    }

    fn default(&mut self, step: &Step, bytes: &[u8], depth: usize) -> Outcome<Value<'a>> {
        let rest = std::mem::replace(&mut self.input.bytes, self.arena.alloc_slice_copy(bytes));
        let value = self.value(step, depth);
        self.input.bytes = rest;
        value
    }

    fn map(&mut self, [key, value]: &[Step; 2], depth: usize) -> Outcome<Value<'a>> {
        let entries =
            self.items(|decoding| Ok((decoding.value(key, depth)?, decoding.value(value, depth)?)))?;
        Ok(Value::Map(java::hash_map(entries, entries.len(), self.arena)))
    }

    fn items<T>(&mut self, mut read: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<&'a [T]> {
        let mut items = BumpVec::new_in(self.arena);
        while let count @ 1.. = self.input.block()? {
            items.reserve(count.min(MAX_RESERVED_ITEMS));
            for _ in 0..count {
                items.push(read(self)?);
            }
        }
        Ok(items.into_bump_slice())
    }

    #[inline]
    fn nulls(&mut self, schema: &Schema) -> Outcome<&'a mut [Value<'a>]> {
        let count = schema.fields().len();
        self.input.claim_fields(count)?;
        Ok(self.arena.alloc_slice_fill_copy(count, Value::Null))
    }

    #[inline]
    fn structure(&self, schema: &Schema, values: &'a [Value<'a>]) -> Value<'a> {
        Value::Struct(self.arena.alloc(Struct { schema: self.arena.keep(schema.clone()), values }))
    }
}

/// Java wraps a number that is too wide.
fn narrow<T: TryFrom<i32>>(number: i32) -> Outcome<T> {
    number.try_into().map_err(|_| refuse(format_args!("{number} is out of range for its `connect.type`")))
}

#[cold]
fn in_field(mut error: Box<Error>, schema: &Schema, position: usize, depth: usize) -> Box<Error> {
    if depth <= MAX_NAMED_DEPTH {
        *error = error.at(format_args!("field `{}`", schema.fields()[position].name));
    }
    error
}
