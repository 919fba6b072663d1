//! Confluent's framing: a magic byte and a schema's id, before the data.

use std::fmt;

use culvert_error::Error;

/// How a message names its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SchemaId {
    /// A number, after the magic byte 0.
    Number(i32),
    /// A GUID, after the magic byte 1.
    Guid(u128),
}

/// Splits a message into its schema's id and the rest.
#[inline]
pub fn unframe(message: &[u8]) -> Result<(SchemaId, &[u8]), Error> {
    let framed = match message {
        [0, rest @ ..] => {
            rest.split_first_chunk().map(|(id, data)| (SchemaId::Number(i32::from_be_bytes(*id)), data))
        }
        [1, rest @ ..] => {
            rest.split_first_chunk().map(|(id, data)| (SchemaId::Guid(u128::from_be_bytes(*id)), data))
        }
        _ => None,
    };
    framed.ok_or_else(|| unframed(message))
}

/// Appends what goes before data of the schema `id`.
#[inline]
pub fn frame(out: &mut Vec<u8>, id: i32) {
    out.push(0);
    out.extend_from_slice(&id.to_be_bytes());
}

#[cold]
fn unframed(message: &[u8]) -> Error {
    let is_text =
        str::from_utf8(message).is_ok_and(|text| !text.contains(|character: char| character < '\t'));
    let fix = match message {
        [b'{' | b'[', ..] if is_text => {
            "it looks like plain JSON, for JsonConverter with schemas.enable=false"
        }
        [_, ..] if is_text => "it looks like plain text, for StringConverter",
        _ => "use the converter that matches the producer, or ByteArrayConverter",
    };
    Error::record(match message {
        [] => format!("Unknown magic byte: the message is empty; {fix}"),
        [0 | 1, ..] => {
            format!("a message of {} bytes is too short to hold a schema id; {fix}", message.len())
        }
        [first, ..] => {
            format!("Unknown magic byte 0x{first:02x}: the message does not start with a schema id; {fix}")
        }
    })
}

impl fmt::Display for SchemaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Guid(guid) => {
                let hex = format!("{guid:032x}");
                f.write_str(&[&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
            }
        }
    }
}
