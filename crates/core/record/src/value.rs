use crate::{Field, Schema};

/// A Connect value. Logical types have variants of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the plain variants are Connect's types of the same names")]
// With a tag of one byte, values are copied in unaligned pieces that stall the CPU's store forwarding.
#[repr(u64)]
pub enum Value<'a> {
    Null,
    Boolean(bool),
    Int8(i8),
    Int16(i16),
    Int32(i32),
    Int64(i64),
    Float32(f32),
    Float64(f64),
    String(&'a str),
    /// A string with an unpaired surrogate, which JSON and Java can hold and `str` cannot.
    Utf16(&'a [u16]),
    Bytes(&'a [u8]),
    Decimal(&'a Decimal<'a>),
    /// Days since the epoch.
    Date(i32),
    /// Milliseconds since midnight.
    Time(i32),
    /// Milliseconds since the epoch.
    Timestamp(i64),
    Array(&'a [Value<'a>]),
    /// Entries with distinct keys, in the order in which Java would iterate them.
    Map(&'a [(Value<'a>, Value<'a>)]),
    Struct(&'a Struct<'a>),
}

/// The number `unscaled × 10^-scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decimal<'a> {
    /// A big-endian two's-complement integer.
    pub unscaled: &'a [u8],
    /// The number of digits after the point.
    pub scale: i32,
}

/// A value for each field of a struct schema.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Struct<'a> {
    /// A schema of [`Type::Struct`](crate::Type::Struct).
    pub schema: &'a Schema,
    /// In the schema's order.
    pub values: &'a [Value<'a>],
}

impl Value<'_> {
    /// Connect's name for its type, for messages.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "boolean",
            Self::Int8(_) => "int8",
            Self::Int16(_) => "int16",
            Self::Int32(_) => "int32",
            Self::Int64(_) => "int64",
            Self::Float32(_) => "float32",
            Self::Float64(_) => "float64",
            Self::String(_) | Self::Utf16(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Decimal(_) => "Decimal",
            Self::Date(_) => "Date",
            Self::Time(_) => "Time",
            Self::Timestamp(_) => "Timestamp",
            Self::Array(_) => "array",
            Self::Map(_) => "map",
            Self::Struct(_) => "struct",
        }
    }
}

impl<'a> Struct<'a> {
    /// Each field with its value.
    pub fn fields(&self) -> impl Iterator<Item = (&'a Field, Value<'a>)> + use<'a> {
        self.schema.fields().iter().zip(self.values.iter().copied())
    }

    /// The field called `name`, with its value.
    #[inline]
    pub fn field(&self, name: &str) -> Option<(&'a Field, Value<'a>)> {
        self.fields().find(|(field, _)| field.name == name)
    }
}
