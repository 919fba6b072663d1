use crate::{Schema, Value};

/// A value with its schema, if it has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Datum<'a> {
    /// `None` for schemaless data.
    pub schema: Option<&'a Schema>,
    /// The value itself.
    pub value: Value<'a>,
}

impl<'a> Datum<'a> {
    /// A null without a schema: a tombstone.
    pub const NULL: Self = Self::schemaless(Value::Null);

    /// A value that its schema describes.
    #[inline]
    pub const fn new(schema: &'a Schema, value: Value<'a>) -> Self {
        Self { schema: Some(schema), value }
    }

    /// A value without a schema.
    #[inline]
    pub const fn schemaless(value: Value<'a>) -> Self {
        Self { schema: None, value }
    }
}

/// One header of a record. Names may repeat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header<'a> {
    /// The header's name.
    pub name: &'a str,
    /// What the header converter made of the header's bytes.
    pub datum: Datum<'a>,
    /// The bytes as Kafka held them, since the default converter's guesses cannot be undone.
    pub raw: Option<&'a [u8]>,
}

/// A converted Kafka record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record<'a> {
    /// The topic.
    pub topic: &'a str,
    /// The partition. A source's record has a negative one, and so goes by its key, unless a transform sets it.
    pub partition: i32,
    /// The offset; negative for a source's record.
    pub offset: i64,
    /// Milliseconds since the epoch.
    pub timestamp: Option<i64>,
    /// The key.
    pub key: Datum<'a>,
    /// The value.
    pub value: Datum<'a>,
    /// The headers, in order.
    pub headers: &'a [Header<'a>],
}

impl<'a> Record<'a> {
    /// A source's record, which has nothing but a value and no place in its topic yet.
    #[inline]
    pub const fn unsent(topic: &'a str, value: Datum<'a>) -> Self {
        Self { topic, partition: -1, offset: -1, timestamp: None, key: Datum::NULL, value, headers: &[] }
    }
}
