//! A record's headers, as a map whose values have one type.

use std::borrow::Cow;

use bumpalo::Bump;
use culvert_avro::{Encoder, write_bytes, write_long};
use culvert_error::Error;
use culvert_record::{Definition, Header, Schema, Type, Value, java};

/// The type of a file's header values, from the narrowest to the widest.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum HeaderType {
    /// No record has any.
    #[default]
    Absent,
    /// The header converter gave them all this schema.
    Uniform(Schema),
    /// Their schemas differ, so each is the text that Kafka held.
    Text,
    /// Some are not even text.
    Bytes,
}

impl HeaderType {
    pub fn holds(&self, headers: &[Header<'_>]) -> bool {
        headers.iter().all(|header| match (self, header.datum.value) {
            (Self::Absent, _) => false,
            (Self::Uniform(schema), Value::Null) => schema.optional,
            (Self::Uniform(schema), _) => header.datum.schema == Some(schema),
            (Self::Text, _) => unconverted(header).is_none_or(|bytes| str::from_utf8(&bytes).is_ok()),
            (Self::Bytes, _) => true,
        })
    }

    /// The narrowest type that holds `headers` and is at least as wide as this one.
    pub fn widened_for(self, headers: &[Header<'_>]) -> Self {
        if self.holds(headers) {
            return self;
        }
        let first_schema = headers.iter().find_map(|header| header.datum.schema);
        let uniform = first_schema.filter(|_| self == Self::Absent).cloned().map(Self::Uniform);
        uniform.filter(|uniform| uniform.holds(headers)).unwrap_or_else(|| Self::raw(headers))
    }

    /// The narrowest type that holds `headers` as Kafka did.
    pub fn raw(headers: &[Header<'_>]) -> Self {
        if Self::Text.holds(headers) { Self::Text } else { Self::Bytes }
    }

    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Uniform(_))
    }

    /// The schema of the map's values, unless there is no map.
    pub fn schema(&self) -> Option<Schema> {
        match self {
            Self::Absent => None,
            Self::Uniform(schema) => Some(schema.clone()),
            Self::Text => Some(Definition::new(Type::String).optional().into()),
            Self::Bytes => Some(Definition::new(Type::Bytes).optional().into()),
        }
    }

    /// Appends what Java's `HashMap` would hold: the last header of each name. `values` is for [`Self::schema`].
    pub fn encode(
        &self,
        headers: &[Header<'_>],
        values: &Encoder,
        scratch: &Bump,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let names = headers.iter().map(|header| (Value::String(header.name), Value::Null));
        let kept =
            java::iteration_order(scratch.alloc_slice_fill_iter(names), java::DEFAULT_CAPACITY, scratch);
        if !kept.is_empty() {
            write_long(out, kept.len() as i64);
        }
        for header in kept.iter().map(|&index| &headers[index]) {
            write_bytes(out, header.name.as_bytes());
            match self {
                Self::Uniform(_) => values.encode(header.datum.value, out),
                // Avro writes text and bytes alike.
                _ => values.encode(unconverted(header).as_deref().map_or(Value::Null, Value::Bytes), out),
            }
            .map_err(|error| error.at(format_args!("`{}`", header.name)))?;
        }
        write_long(out, 0);
        Ok(())
    }
}

/// The bytes that Kafka held or, for a header that a transform made, its text.
fn unconverted<'a>(header: &Header<'a>) -> Option<Cow<'a, [u8]>> {
    match (header.raw, header.datum.value) {
        (Some(bytes), _) | (None, Value::Bytes(bytes)) => Some(bytes.into()),
        (None, Value::Null) => None,
        (None, value) => Some(java::text(value).to_string().into_bytes().into()),
    }
}
