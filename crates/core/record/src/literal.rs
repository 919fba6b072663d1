use bumpalo::Bump;

use crate::{Arena, Decimal, Schema, Struct, Value};

/// A [`Value`] that owns its contents, to outlive a record: a schema's default, for one.
#[derive(Clone, Debug, PartialEq)]
pub struct Literal(Owned);

#[derive(Clone, Debug, PartialEq)]
enum Owned {
    Scalar(Value<'static>),
    String(Box<str>),
    Utf16(Box<[u16]>),
    Bytes(Box<[u8]>),
    Decimal(Box<[u8]>, i32),
    Array(Box<[Literal]>),
    Map(Box<[(Literal, Literal)]>),
    Struct(Schema, Box<[Literal]>),
}

impl Literal {
    /// Borrows the value. Only decimals and containers take room in `bump`.
    pub fn value<'a>(&'a self, bump: &'a Bump) -> Value<'a> {
        let all =
            |items: &'a [Literal]| &*bump.alloc_slice_fill_iter(items.iter().map(|item| item.value(bump)));
        match &self.0 {
            Owned::Scalar(value) => *value,
            Owned::String(text) => Value::String(text),
            Owned::Utf16(units) => Value::Utf16(units),
            Owned::Bytes(bytes) => Value::Bytes(bytes),
            Owned::Decimal(unscaled, scale) => {
                Value::Decimal(bump.alloc(Decimal { unscaled, scale: *scale }))
            }
            Owned::Array(items) => Value::Array(all(items)),
            Owned::Map(entries) => Value::Map(bump.alloc_slice_fill_iter(
                entries.iter().map(|(key, value)| (key.value(bump), value.value(bump))),
            )),
            Owned::Struct(schema, values) => {
                Value::Struct(bump.alloc(Struct { schema, values: all(values) }))
            }
        }
    }

    /// Copies the value, for a record that may outlive this literal.
    pub fn copy_into<'a>(&self, arena: &'a Arena) -> Value<'a> {
        let all =
            |items: &[Literal]| &*arena.alloc_slice_fill_iter(items.iter().map(|item| item.copy_into(arena)));
        match &self.0 {
            Owned::Scalar(value) => *value,
            Owned::String(text) => Value::String(arena.alloc_str(text)),
            Owned::Utf16(units) => Value::Utf16(arena.alloc_slice_copy(units)),
            Owned::Bytes(bytes) => Value::Bytes(arena.alloc_slice_copy(bytes)),
            Owned::Decimal(unscaled, scale) => Value::Decimal(
                arena.alloc(Decimal { unscaled: arena.alloc_slice_copy(unscaled), scale: *scale }),
            ),
            Owned::Array(items) => Value::Array(all(items)),
            Owned::Map(entries) => Value::Map(arena.alloc_slice_fill_iter(
                entries.iter().map(|(key, value)| (key.copy_into(arena), value.copy_into(arena))),
            )),
            Owned::Struct(schema, values) => {
                Value::Struct(arena.alloc(Struct { schema: arena.keep(schema.clone()), values: all(values) }))
            }
        }
    }
}

impl From<Value<'_>> for Literal {
    fn from(value: Value<'_>) -> Self {
        let all = |items: &[Value<'_>]| items.iter().copied().map(Literal::from).collect();
        Self(match value {
            Value::Null => Owned::Scalar(Value::Null),
            Value::Boolean(it) => Owned::Scalar(Value::Boolean(it)),
            Value::Int8(it) => Owned::Scalar(Value::Int8(it)),
            Value::Int16(it) => Owned::Scalar(Value::Int16(it)),
            Value::Int32(it) => Owned::Scalar(Value::Int32(it)),
            Value::Int64(it) => Owned::Scalar(Value::Int64(it)),
            Value::Float32(it) => Owned::Scalar(Value::Float32(it)),
            Value::Float64(it) => Owned::Scalar(Value::Float64(it)),
            Value::Date(it) => Owned::Scalar(Value::Date(it)),
            Value::Time(it) => Owned::Scalar(Value::Time(it)),
            Value::Timestamp(it) => Owned::Scalar(Value::Timestamp(it)),
            Value::String(text) => Owned::String(text.into()),
            Value::Utf16(units) => Owned::Utf16(units.into()),
            Value::Bytes(bytes) => Owned::Bytes(bytes.into()),
            Value::Decimal(decimal) => Owned::Decimal(decimal.unscaled.into(), decimal.scale),
            Value::Array(items) => Owned::Array(all(items)),
            Value::Map(entries) => {
                Owned::Map(entries.iter().map(|&(key, value)| (key.into(), value.into())).collect())
            }
            Value::Struct(it) => Owned::Struct(it.schema.clone(), all(it.values)),
        })
    }
}
