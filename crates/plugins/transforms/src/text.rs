//! Connect's text for a value: base64 for bytes, ISO 8601 for times, and Java's own for the rest.

use culvert_record::{Arena, Datum, Header, Value};
use culvert_simple_header as simple_header;

/// Writes values' texts into an arena, by way of one buffer.
#[derive(Clone, Default)]
pub(crate) struct Texts(Vec<u8>);

impl Texts {
    pub fn of<'a>(&mut self, value: Value<'a>, arena: &'a Arena) -> &'a str {
        if let Value::String(text) = value {
            return text;
        }
        self.0.clear();
        simple_header::write(&mut self.0, value);
        arena.alloc_str(&String::from_utf8_lossy(&self.0))
    }

    /// A new header, whose raw bytes are those that SimpleHeaderConverter would write.
    pub fn header<'a>(&mut self, name: &str, datum: Datum<'a>, arena: &'a Arena) -> Header<'a> {
        let raw = (!matches!(datum.value, Value::Null)).then(|| self.of(datum.value, arena).as_bytes());
        Header { name: arena.alloc_str(name), datum, raw }
    }
}
