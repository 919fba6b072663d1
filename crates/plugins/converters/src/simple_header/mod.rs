//! `SimpleHeaderConverter`, Connect's default for headers: text, whose type is guessed.
//!
//! Java's guesses are kept where the value says what the text does, since what its sinks have written depends on
//! them. Other text, such as `007` or `12:30`, stays text.

mod guess;
mod render;
mod schema;
mod time;

use culvert_error::Error;
use culvert_plugin::{Converter, ConverterPlugin, Form, factory};
use culvert_record::{Arena, Datum, Value};

use crate::scalar;

/// Reads numbers, booleans, times, arrays and maps out of text, and writes any value as text.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "org.apache.kafka.connect.storage.SimpleHeaderConverter",
    keys: scalar::KEYS,
    configure: |_, _| {
        Some(factory::<dyn Converter>(|| Box::new(SimpleHeaderConverter { written: Vec::new() })))
    },
};

/// What the converter makes of `text`.
pub fn parse<'a>(text: &'a str, arena: &'a Arena) -> Result<Datum<'a>, Error> {
    Ok(described(guess::value(text, arena)?, arena))
}

fn described<'a>(value: Value<'a>, arena: &'a Arena) -> Datum<'a> {
    Datum { schema: schema::infer(value, arena), value }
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

    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, arena: &'a Arena) -> Result<Datum<'a>, Error> {
        let Some(bytes) = bytes else { return Ok(Datum::NULL) };
        match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => parse(text, arena),
            Err(_) => Ok(described(Value::Bytes(bytes), arena)),
        }
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        if matches!(datum.value, Value::Null) {
            return Ok(None);
        }
        self.written.clear();
        render::bare(&mut self.written, datum.value);
        Ok(Some(&self.written))
    }
}
