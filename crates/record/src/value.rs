use crate::Schema;

/// A Connect value. Logical types have variants of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the plain variants are Connect's types of the same names")]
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
    /// In the schema's order. Nulls are not yet replaced by defaults.
    pub values: &'a [Value<'a>],
}
