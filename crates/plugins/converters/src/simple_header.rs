//! `SimpleHeaderConverter`, Connect's default for headers: text, whose type is guessed.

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

struct SimpleHeaderConverter {
    written: Vec<u8>,
}

impl Converter for SimpleHeaderConverter {
    fn form(&self) -> Form {
        Form::Parsed
    }

    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, arena: &'a Arena) -> Result<Datum<'a>, Error> {
        let Some(bytes) = bytes else { return Ok(Datum::NULL) };
        culvert_simple_header::read(bytes, arena)
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        if matches!(datum.value, Value::Null) {
            return Ok(None);
        }
        self.written.clear();
        culvert_simple_header::write(&mut self.written, datum.value);
        Ok(Some(&self.written))
    }
}
