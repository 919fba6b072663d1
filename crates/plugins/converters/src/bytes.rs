//! `ByteArrayConverter`: the bytes as they are.

use culvert_error::Error;
use culvert_plugin::{Converter, ConverterPlugin, Form, factory};
use culvert_record::{Arena, Datum, Type, Value};

use crate::scalar::{self, StaticSchema};

/// Reads optional bytes, and writes only bytes.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "org.apache.kafka.connect.converters.ByteArrayConverter",
    keys: scalar::KEYS,
    configure: |_, _| Some(factory::<dyn Converter>(|| Box::new(ByteArrayConverter))),
};

static SCHEMA: StaticSchema = StaticSchema::new(|| scalar::optional(Type::Bytes));

struct ByteArrayConverter;

impl Converter for ByteArrayConverter {
    fn form(&self) -> Form {
        Form::Exact(Type::Bytes)
    }

    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, _: &'a Arena) -> Result<Datum<'a>, Error> {
        Ok(Datum::new(&SCHEMA, bytes.map_or(Value::Null, Value::Bytes)))
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        match datum.value {
            Value::Null => Ok(None),
            Value::Bytes(bytes) => Ok(Some(bytes)),
            _ => Err(scalar::wrong_type("ByteArrayConverter", datum)),
        }
    }
}
