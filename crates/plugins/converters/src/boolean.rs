//! `BooleanConverter`: one byte, 0 or 1.

use culvert_error::Error;
use culvert_plugin::{Converter, ConverterPlugin, Form, factory};
use culvert_record::{Arena, Datum, Type, Value};

use crate::scalar::{self, StaticSchema};

/// Reads an optional boolean, and writes only booleans.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "org.apache.kafka.connect.converters.BooleanConverter",
    keys: scalar::KEYS,
    configure: |_, _| Some(factory::<dyn Converter>(|| Box::new(BooleanConverter))),
};

const NAME: &str = "BooleanConverter";

static SCHEMA: StaticSchema = StaticSchema::new(|| scalar::optional(Type::Boolean));

struct BooleanConverter;

impl Converter for BooleanConverter {
    fn form(&self) -> Form {
        Form::Exact(Type::Boolean)
    }

    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, _: &'a Arena) -> Result<Datum<'a>, Error> {
        let value = match bytes.map(|bytes| scalar::exactly(NAME, bytes)).transpose()? {
            None => Value::Null,
            Some([byte @ (0 | 1)]) => Value::Boolean(byte == 1),
            Some([byte]) => {
                return Err(Error::record(format!(
                    "{NAME} needs the byte 0 or 1, and this is {byte}; choose the converter that matches the \
                     producer's serializer"
                )));
            }
        };
        Ok(Datum::new(&SCHEMA, value))
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        match datum.value {
            Value::Null => Ok(None),
            Value::Boolean(truth) => Ok(Some(if truth { &[1] } else { &[0] })),
            _ => Err(scalar::wrong_type(NAME, datum)),
        }
    }
}
