//! Values that were never built, since the sink would only write them again.

use std::ptr;
use std::sync::LazyLock;

use crate::{Datum, Definition, Schema, Type, Value};

/// A form in which a sink takes values that it does not look into. Only a sink that asks for one is given it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// See [`Datum::packed_avro`].
    Avro,
    /// See [`Datum::packed_json`].
    Json,
}

/// Marks packed JSON by its address. It does not hold bytes, so code that misses the mark fails on the mismatch.
static PACKED_JSON: LazyLock<Schema> = LazyLock::new(|| Definition::new(Type::String).into());

impl<'a> Datum<'a> {
    /// A required struct. `avro` is its binary form in Avro, under the default translation of `schema`.
    #[inline]
    pub const fn packed_avro(schema: &'a Schema, avro: &'a [u8]) -> Self {
        Self::new(schema, Value::Bytes(avro))
    }

    /// The bytes of [`Self::packed_avro`].
    #[inline]
    pub fn as_packed_avro(&self) -> Option<&'a [u8]> {
        match (&self.schema?.ty, self.value) {
            (Type::Struct(_), Value::Bytes(avro)) => Some(avro),
            _ => None,
        }
    }

    /// A schemaless value other than null. `text` is what `JsonConverter` writes of it.
    #[inline]
    pub fn packed_json(text: &'a [u8]) -> Self {
        Self::new(&PACKED_JSON, Value::Bytes(text))
    }

    /// The text of [`Self::packed_json`].
    #[inline]
    pub fn as_packed_json(&self) -> Option<&'a [u8]> {
        match (self.schema?, self.value) {
            (schema, Value::Bytes(text)) if ptr::eq(schema, &*PACKED_JSON) => Some(text),
            _ => None,
        }
    }
}
