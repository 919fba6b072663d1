//! `SimpleHeaderConverter`, Connect's default for headers: text, whose type is guessed.
//!
//! The guesses cannot be undone: `007` becomes 7, and `12:30` becomes 12. They are kept, since
//! what Java's sinks have written depends on them.

mod guess;
mod render;
mod schema;
mod time;

use culvert_connector::{Converter, ConverterPlugin, Failure, Form, factory};
use culvert_record::{Arena, Datum, Value};

use crate::scalar;
use crate::string::Charset;

/// Reads numbers, booleans, times, arrays and maps out of text, and writes any value as text.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "org.apache.kafka.connect.storage.SimpleHeaderConverter",
    keys: scalar::KEYS,
    configure: |_, _| {
        Some(factory::<dyn Converter>(|| Box::new(SimpleHeaderConverter { written: Vec::new() })))
    },
};

/// What the converter makes of `text`.
pub fn parse<'a>(text: &'a str, arena: &'a Arena) -> Result<Datum<'a>, Failure> {
    let value = guess::value(text, arena)?;
    Ok(Datum { schema: schema::infer(value, arena), value })
}

/// Appends the text that the converter writes for `value`, which is not null.
pub fn write(out: &mut Vec<u8>, value: Value<'_>) {
    render::bare(out, value);
}

struct SimpleHeaderConverter {
    written: Vec<u8>,
}

impl Converter for SimpleHeaderConverter {
    fn form(&self) -> Form {
        Form::Parsed
    }

    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, arena: &'a Arena) -> Result<Datum<'a>, Failure> {
        bytes.map_or(Ok(Datum::NULL), |bytes| parse(Charset::Utf8.decode(bytes, arena), arena))
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Failure> {
        if matches!(datum.value, Value::Null) {
            return Ok(None);
        }
        self.written.clear();
        render::bare(&mut self.written, datum.value);
        Ok(Some(&self.written))
    }
}
