//! From what an object holds to Kafka's bytes, by way of the sink's own converters.

use culvert_error::Error;
use culvert_json::{self as json, Parser};
use culvert_object_sink::archive::{Cell, Field, Stored};
use culvert_plugin::{Converter, Form};
use culvert_record::{Arena, Datum, Definition, Schema, Struct, Type, Value};

use super::{Backup, message};

pub struct Reserializer {
    key: Side,
    value: Side,
    header: Side,
    /// Whether keys come from the objects' names.
    pub needs_names: bool,
}

struct Side {
    converter: Box<dyn Converter>,
    form: Form,
    /// Of the values that the converter reads, if all are of one type; else of a string.
    schema: Schema,
    /// Whether a transform may have put other values in their place.
    may_differ: bool,
    /// The one that is being filled, under whose subjects schemas are registered.
    topic: String,
    parser: Parser,
    text: Vec<u8>,
}

impl Reserializer {
    pub fn new(Backup { connector, archive, .. }: Backup<'_>, topic: &str) -> Self {
        let may_differ = connector.pipeline.has_transform(|transform| transform.changes_data());
        let [mut key, value, header] = connector.pipeline.converters().map(|converter| {
            let form = converter.form();
            let ty = if let Form::Exact(ty) = &form { ty.clone() } else { Type::String };
            let (schema, parser, text) = (Definition::new(ty).into(), Parser::default(), Vec::new());
            Side { converter, form, schema, may_differ, topic: topic.to_owned(), parser, text }
        });
        let needs_names = archive.names_keys() && !archive.holds(Field::Key) && key.form == Form::Text;
        // Such a key's text could pass for base64.
        if key.schema.ty == Type::Bytes
            && connector.pipeline.has_transform(|transform| transform.makes_keys())
        {
            key.schema = Definition::new(Type::String).into();
        }
        Self { key, value, header, needs_names }
    }

    /// Appends the parts of a [`message`].
    #[inline]
    pub fn write(&mut self, stored: &Stored<'_>, arena: &Arena, out: &mut Vec<u8>) -> Result<(), Error> {
        message::push(out, self.key.bytes(stored.key, arena).map_err(|error| error.at("the key"))?);
        message::push(out, self.value.bytes(stored.value, arena).map_err(|error| error.at("the value"))?);
        for &(name, cell) in stored.headers {
            message::push(out, Some(name.as_bytes()));
            message::push(out, self.header.bytes(cell, arena).map_err(|error| error.at("a header"))?);
        }
        Ok(())
    }
}

impl Side {
    #[inline]
    fn bytes<'a>(&'a mut self, cell: Cell<'a>, arena: &'a Arena) -> Result<Option<&'a [u8]>, Error> {
        let Self { converter, form, schema, may_differ, topic, parser, text: written } = self;
        let is_scalar = matches!(form, Form::Exact(_) | Form::Text);
        let datum = match (cell, &*form) {
            (Cell::Null, _) => return Ok(None),
            (Cell::Raw(bytes), _) | (Cell::Flat(bytes), Form::Exact(_)) => return Ok(Some(bytes)),
            (Cell::Flat(bytes), _) => match str::from_utf8(bytes) {
                Ok(text) => Datum::new(schema, Value::String(text)),
                Err(_) => return Ok(Some(bytes)),
            },
            (Cell::Text(text), Form::Exact(ty)) if *ty != Type::String => {
                let json = if *ty == Type::Bytes { arena.alloc_str(&format!("\"{text}\"")) } else { text };
                match json::parse_as(json, schema, arena) {
                    Ok(value) => Datum::new(schema, value),
                    Err(_) => return Ok(Some(text.as_bytes())),
                }
            }
            (Cell::Text(text), _) => return Ok(Some(text.as_bytes())),
            (Cell::Json(text), Form::Registered) => return Ok(Some(text.as_bytes())),
            (Cell::Json(text), Form::Parsed) => match parser.parse(text, arena) {
                Ok(value) => Datum::schemaless(value),
                // A transform can nest a value more deeply than a message may be.
                Err(_) if *may_differ => return Ok(Some(text.as_bytes())),
                Err(error) => return Err(error),
            },
            (Cell::Json(text), _) => match json::parse_as(text, schema, arena) {
                Ok(value) => Datum::new(schema, value),
                Err(_) if *may_differ => {
                    return Ok(Some(json::string(text, arena).unwrap_or(text).as_bytes()));
                }
                Err(_) => return Err(Error::record("it is not of its converter's type")),
            },
            (Cell::Datum(datum), _) => as_read(datum, arena),
        };
        match (datum.value, &*form) {
            (Value::Bytes(bytes), Form::Exact(Type::Bytes)) => Ok(Some(bytes)),
            (Value::String(text), Form::Exact(_)) => Ok(Some(text.as_bytes())),
            (value, _) if is_scalar && *may_differ && !schema.ty.holds(value) => {
                written.clear();
                json::write(written, datum).map(|()| Some(&**written))
            }
            _ => converter.write(topic, datum),
        }
    }
}

/// A file makes a struct optional in order to hold tombstones. A converter must not declare it so.
fn as_read<'a>(datum: Datum<'a>, arena: &'a Arena) -> Datum<'a> {
    match (datum.schema, datum.value) {
        (Some(schema), Value::Struct(record)) if schema.optional => {
            let schema = arena.keep(Definition { optional: false, ..Definition::clone(schema) }.into());
            Datum::new(schema, Value::Struct(arena.alloc(Struct { schema, ..*record })))
        }
        _ => datum,
    }
}
