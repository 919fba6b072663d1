//! What encoding needs to know of a Connect schema.

use std::collections::HashMap;

use culvert_record::{self as connect, Literal, Logical, Schema, Type};

use crate::scalar::Scalar;

/// Encodes the values of one Connect schema.
pub struct Encoder {
    /// The path to the root message in its file.
    pub indexes: Vec<usize>,
    pub(super) root: Kind,
    /// Fields refer to these by index, which lets a type contain itself.
    pub(super) messages: Vec<Message>,
}

pub(super) struct Message {
    pub full_name: String,
    /// The struct or map that it stands for.
    pub schema: Schema,
    /// The fields, sorted by number, which is the order on the wire.
    pub fields: Vec<Field>,
}

pub(super) struct Field {
    pub name: String,
    pub number: u32,
    /// The index of its value in the struct, or of its union.
    pub position: usize,
    /// The index of its value in that union.
    pub branch: Option<usize>,
    pub default: Option<Literal>,
    pub is_repeated: bool,
    /// Whether a zero is written, since its absence would mean null.
    pub has_presence: bool,
    /// Only proto2 has such fields.
    pub is_required: bool,
    pub kind: Kind,
}

pub(super) enum Kind {
    Scalar(Scalar),
    Wrapper(Scalar),
    Logical(Logical),
    Enum(HashMap<String, i32>),
    Message(usize),
    /// A registered message has no such field, so only a null can be written.
    Missing,
}

impl Message {
    /// A named struct without fields marks the place where a recursive type comes back to itself.
    pub fn is_meant_by(&self, placeholder: &Schema) -> bool {
        matches!(&placeholder.ty, Type::Struct(fields) if fields.is_empty())
            && placeholder.name.is_some()
            && placeholder.name == self.schema.name
            && !self.schema.fields().is_empty()
    }
}

/// A map's entry, as if it were a struct.
pub(super) fn entry_fields(keys: &Schema, values: &Schema) -> [connect::Field; 2] {
    [("key", keys), ("value", values)]
        .map(|(name, schema)| connect::Field { name: name.to_owned(), schema: schema.clone() })
}
