//! What decoding needs to know of a message type.

use std::collections::BTreeMap;

use culvert_record::{Logical, Schema, Value};

use crate::scalar::Scalar;
use crate::wire::WireType;

/// Decodes the records of one message type.
pub struct Decoder {
    pub(super) schema: Schema,
    pub(super) root: Field,
    /// Fields refer to these by index, which lets a type contain itself.
    pub(super) messages: Vec<Message>,
}

#[derive(Default)]
pub(super) struct Message {
    /// The fields and oneofs, in the order of the struct's fields.
    pub members: Vec<Member>,
    /// Where each field goes, sorted by field number.
    pub routes: Vec<Route>,
    /// The schema of the message's values where it contains itself, and their field's schema is therefore a placeholder.
    pub schema: Option<Schema>,
}

#[derive(Clone, Copy)]
pub(super) struct Route {
    pub number: u32,
    pub member: u32,
    /// Which of a oneof's fields.
    pub branch: u32,
}

pub(super) enum Member {
    Field(Field),
    /// A oneof's fields, and the schema of its union unless it is flattened.
    Oneof(Vec<Field>, Option<Schema>),
}

pub(super) struct Field {
    /// The field's full name, for errors.
    pub name: String,
    pub kind: Kind,
    pub arity: Arity,
}

pub(super) enum Kind {
    Scalar(Scalar),
    /// A proto2 string, which nothing obliges to be UTF-8.
    LaxString,
    Int8(Scalar),
    Int16(Scalar),
    /// An unsigned integer of 64 bits, as an int64 if it fits.
    Unsigned(Scalar),
    /// An unsigned integer of 64 bits, as a Decimal.
    UnsignedDecimal(Scalar),
    Enum(Symbols),
    Message {
        index: usize,
        is_group: bool,
        shape: Shape,
    },
}

pub(super) struct Symbols {
    pub name: String,
    pub by_number: BTreeMap<i32, String>,
    /// In proto2, an unknown number counts as absent.
    pub is_closed: bool,
    pub as_numbers: bool,
}

/// What becomes of a message's values.
pub(super) enum Shape {
    Struct(Schema),
    /// A struct under [`Message::schema`].
    Recursive,
    MapEntry,
    Unwrapped,
    Logical(Logical),
}

/// How often a field occurs, and what its absence reads as.
pub(super) enum Arity {
    Repeated,
    Required,
    Nullable,
    Defaulted(Absent),
}

pub(super) enum Absent {
    Plain(Value<'static>),
    Unsigned(u64),
    String(String),
    Bytes(Vec<u8>),
    EmptyMessage,
}

impl Member {
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Field(field) => std::slice::from_ref(field),
            Self::Oneof(fields, _) => fields,
        }
    }
}

impl Kind {
    #[inline]
    pub fn wire_type(&self) -> WireType {
        match self {
            Self::Scalar(scalar)
            | Self::Int8(scalar)
            | Self::Int16(scalar)
            | Self::Unsigned(scalar)
            | Self::UnsignedDecimal(scalar) => scalar.wire_type(),
            Self::Enum(_) => WireType::Varint,
            Self::Message { is_group: true, .. } => WireType::StartGroup,
            Self::Message { .. } | Self::LaxString => WireType::Delimited,
        }
    }
}
