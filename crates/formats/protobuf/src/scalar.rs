//! Protobuf's scalar types, and the wrapper messages that make them nullable.

use culvert_record::{Type, Value};

use crate::wire::{self, Raw, WireType};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalar {
    Double,
    Float,
    Int32,
    Sint32,
    Sfixed32,
    Uint32,
    Fixed32,
    Int64,
    Sint64,
    Sfixed64,
    Uint64,
    Fixed64,
    Bool,
    String,
    Bytes,
}

/// The messages of `google/protobuf/wrappers.proto`, in its order.
pub(crate) const WRAPPERS: [(&str, Scalar); 9] = [
    ("DoubleValue", Scalar::Double),
    ("FloatValue", Scalar::Float),
    ("Int64Value", Scalar::Int64),
    ("UInt64Value", Scalar::Uint64),
    ("Int32Value", Scalar::Int32),
    ("UInt32Value", Scalar::Uint32),
    ("BoolValue", Scalar::Bool),
    ("StringValue", Scalar::String),
    ("BytesValue", Scalar::Bytes),
];

impl Scalar {
    /// The type that stores `ty`: the one whose keyword is `wish` if that fits, and otherwise the plainest.
    pub fn storing(ty: &Type, wish: Option<&str>) -> Option<Self> {
        let choices: &[Self] = match ty {
            Type::Int8 | Type::Int16 => &[Self::Int32],
            Type::Int32 => &[Self::Int32, Self::Sint32, Self::Sfixed32],
            Type::Int64 => &[
                Self::Int64,
                Self::Sint64,
                Self::Sfixed64,
                Self::Uint64,
                Self::Fixed64,
                Self::Uint32,
                Self::Fixed32,
            ],
            Type::Float32 => &[Self::Float],
            Type::Float64 => &[Self::Double],
            Type::Boolean => &[Self::Bool],
            Type::String => &[Self::String],
            Type::Bytes => &[Self::Bytes],
            Type::Array(_) | Type::Map { .. } | Type::Struct(_) => &[],
        };
        choices.iter().find(|choice| Some(choice.keyword()) == wish).or(choices.first()).copied()
    }

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Double => "double",
            Self::Float => "float",
            Self::Int32 => "int32",
            Self::Sint32 => "sint32",
            Self::Sfixed32 => "sfixed32",
            Self::Uint32 => "uint32",
            Self::Fixed32 => "fixed32",
            Self::Int64 => "int64",
            Self::Sint64 => "sint64",
            Self::Sfixed64 => "sfixed64",
            Self::Uint64 => "uint64",
            Self::Fixed64 => "fixed64",
            Self::Bool => "bool",
            Self::String => "string",
            Self::Bytes => "bytes",
        }
    }

    pub fn connect_type(self) -> Type {
        match self {
            Self::Double => Type::Float64,
            Self::Float => Type::Float32,
            Self::Int32 | Self::Sint32 | Self::Sfixed32 => Type::Int32,
            Self::Uint32 | Self::Fixed32 => Type::Int64,
            Self::Int64 | Self::Sint64 | Self::Sfixed64 | Self::Uint64 | Self::Fixed64 => Type::Int64,
            Self::Bool => Type::Boolean,
            Self::String => Type::String,
            Self::Bytes => Type::Bytes,
        }
    }

    #[inline]
    pub fn wire_type(self) -> WireType {
        match self {
            Self::Float | Self::Sfixed32 | Self::Fixed32 => WireType::Fixed32,
            Self::Double | Self::Sfixed64 | Self::Fixed64 => WireType::Fixed64,
            Self::String | Self::Bytes => WireType::Delimited,
            _ => WireType::Varint,
        }
    }

    /// The place in [`WRAPPERS`] of the wrapper that holds all its values.
    pub fn wrapper(self) -> usize {
        let plain = match self {
            Self::Sint32 | Self::Sfixed32 => Self::Int32,
            Self::Sint64 | Self::Sfixed64 => Self::Int64,
            Self::Fixed32 => Self::Uint32,
            Self::Fixed64 => Self::Uint64,
            plain => plain,
        };
        WRAPPERS.iter().position(|&(_, scalar)| scalar == plain).expect("each plain type has a wrapper")
    }

    /// The Connect value, or `None` for a string that is not UTF-8.
    #[inline]
    pub fn read(self, Raw { bits, bytes, .. }: Raw<'_>) -> Option<Value<'_>> {
        Some(match self {
            Self::Double => Value::Float64(f64::from_bits(bits)),
            Self::Float => Value::Float32(f32::from_bits(bits as u32)),
            Self::Int32 | Self::Sfixed32 => Value::Int32(bits as i32),
            Self::Sint32 => Value::Int32(wire::unzigzag((bits as u32).into()) as i32),
            Self::Uint32 | Self::Fixed32 => Value::Int64((bits as u32).into()),
            Self::Int64 | Self::Sfixed64 | Self::Uint64 | Self::Fixed64 => Value::Int64(bits.cast_signed()),
            Self::Sint64 => Value::Int64(wire::unzigzag(bits)),
            Self::Bool => Value::Boolean(bits != 0),
            Self::String => Value::String(simdutf8::basic::from_utf8(bytes).ok()?),
            Self::Bytes => Value::Bytes(bytes),
        })
    }

    /// The reverse of [`Self::read`]. `None` for a value that the type cannot hold.
    pub fn raw(self, value: Value<'_>) -> Option<Raw<'_>> {
        let (bits, bytes): (u64, &[u8]) = match (self, value) {
            (Self::Double, Value::Float64(number)) => (number.to_bits(), &[]),
            (Self::Float, Value::Float32(number)) => (number.to_bits().into(), &[]),
            (Self::Bool, Value::Boolean(truth)) => (truth.into(), &[]),
            (Self::String, Value::String(text)) => (0, text.as_bytes()),
            (Self::Bytes, Value::Bytes(bytes)) => (0, bytes),
            (_, Value::Int8(number)) => (self.integer_bits(number.into())?, &[]),
            (_, Value::Int16(number)) => (self.integer_bits(number.into())?, &[]),
            (_, Value::Int32(number)) => (self.integer_bits(number.into())?, &[]),
            (_, Value::Int64(number)) => (self.integer_bits(number)?, &[]),
            _ => return None,
        };
        Some(Raw { wire_type: self.wire_type(), bits, bytes })
    }

    fn integer_bits(self, number: i64) -> Option<u64> {
        match self {
            Self::Int32 | Self::Sfixed32 => i32::try_from(number).ok().map(|_| number.cast_unsigned()),
            Self::Sint32 => i32::try_from(number).ok().map(|_| wire::zigzag(number)),
            Self::Uint32 | Self::Fixed32 => u32::try_from(number).ok().map(u64::from),
            Self::Int64 | Self::Sfixed64 | Self::Uint64 | Self::Fixed64 => Some(number.cast_unsigned()),
            Self::Sint64 => Some(wire::zigzag(number)),
            Self::Double | Self::Float | Self::Bool | Self::String | Self::Bytes => None,
        }
    }
}
