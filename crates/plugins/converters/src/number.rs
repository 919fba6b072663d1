//! The five converters for big-endian numbers of a fixed width. None of them widens.

use culvert_error::Error;
use culvert_plugin::{Converter, ConverterPlugin, Form, factory};
use culvert_record::{Arena, Datum, Schema, Type, Value};

use crate::scalar::{self, StaticSchema};

/// How one type of number maps to its `N` bytes.
#[derive(Clone, Copy)]
struct Codec<const N: usize> {
    name: &'static str,
    schema: &'static Schema,
    decode: fn([u8; N]) -> Value<'static>,
    encode: fn(Value<'_>) -> Option<[u8; N]>,
}

macro_rules! plugin {
    ($name:literal, $variant:ident, $number:ty) => {
        ConverterPlugin {
            class: concat!("org.apache.kafka.connect.converters.", $name),
            keys: scalar::KEYS,
            configure: |_, _| {
                static SCHEMA: StaticSchema = StaticSchema::new(|| scalar::optional(Type::$variant));
                let codec = Codec {
                    name: $name,
                    schema: &SCHEMA,
                    decode: |bytes| Value::$variant(<$number>::from_be_bytes(bytes)),
                    encode: |value| {
                        if let Value::$variant(number) = value { Some(number.to_be_bytes()) } else { None }
                    },
                };
                Some(factory::<dyn Converter>(move || Box::new(NumberConverter { codec, written: None })))
            },
        }
    };
}

/// An optional int16, in two bytes.
pub static SHORT: ConverterPlugin = plugin!("ShortConverter", Int16, i16);
/// An optional int32, in four bytes.
pub static INTEGER: ConverterPlugin = plugin!("IntegerConverter", Int32, i32);
/// An optional int64, in eight bytes.
pub static LONG: ConverterPlugin = plugin!("LongConverter", Int64, i64);
/// An optional float32, in four bytes.
pub static FLOAT: ConverterPlugin = plugin!("FloatConverter", Float32, f32);
/// An optional float64, in eight bytes.
pub static DOUBLE: ConverterPlugin = plugin!("DoubleConverter", Float64, f64);

struct NumberConverter<const N: usize> {
    codec: Codec<N>,
    written: Option<[u8; N]>,
}

impl<const N: usize> Converter for NumberConverter<N> {
    fn form(&self) -> Form {
        Form::Exact(self.codec.schema.ty.clone())
    }

    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, _: &'a Arena) -> Result<Datum<'a>, Error> {
        let bytes = bytes.map(|bytes| scalar::exactly(self.codec.name, bytes)).transpose()?;
        Ok(Datum::new(self.codec.schema, bytes.map_or(Value::Null, self.codec.decode)))
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        if matches!(datum.value, Value::Null) {
            return Ok(None);
        }
        let bytes =
            (self.codec.encode)(datum.value).ok_or_else(|| scalar::wrong_type(self.codec.name, datum))?;
        Ok(Some(self.written.insert(bytes)))
    }
}
