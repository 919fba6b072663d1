//! `JsonConverter`: JSON text, bare or in an envelope with its schema.
//!
//! One pull parser, the `Scanner`, serves the readers of schemaless values, of schemas, of payloads
//! under a schema, and of documents. None builds a tree of JSON first.

mod check;
mod document;
mod envelope;
mod number;
mod parts;
mod scanner;
mod schema;
mod schemaless;
mod shapes;
mod string;
mod typed;
mod writer;

use culvert_config::key_type::{Ignored, Text, Words};
use culvert_config::{Key, Section, keys, read_text};
use culvert_error::Error;
use culvert_plugin::{Converter, ConverterPlugin, Factory, Form, Side, factory};
use culvert_record::{Arena, Datum, Schema, Value};

pub use self::check::{checked, starts_with_value};
pub use self::document::{Document, DocumentError};
use self::envelope::Envelopes;
pub use self::parts::{Parser, elements, is_one_value, members, parse_as, string};
use self::scanner::Scanner;
pub use self::shapes::Shapes;
pub use self::string::write_string;
use self::typed::{Defaults, Fit, Typed};
use self::writer::{Style, Writer};
use crate::scalar;

/// Reads and writes JSON, with or without schemas.
pub static PLUGIN: ConverterPlugin =
    ConverterPlugin { class: "org.apache.kafka.connect.json.JsonConverter", keys: KEYS, configure };

keys! {
    KEYS;
    /// Whether each message is an envelope, `{"schema": …, "payload": …}`. Set it to `false` for plain JSON.
    SCHEMAS_ENABLE: bool = Key::new("schemas.enable").default("true");
    /// A schema, in the envelope's notation, under which bare payloads are read. It needs
    /// `schemas.enable`, and has no effect on writing.
    SCHEMA_CONTENT: Text = Key::new("schema.content");
    /// A file with a schema in that notation, under which bare payloads are read whatever `schemas.enable` says.
    /// Unlike with `schema.content`, a value of another type is an error even if it could be converted.
    SCHEMA_FILE: Text = Key::new("culvert.schema.file");
    /// What becomes of a record with a member that the file's schema lacks: it fails, or the member is dropped.
    EXTRA_MEMBERS: Words = Key::new("culvert.schema.extra.members").words(&["fail", "drop"]).default("fail");
    /// How many parsed schemas each task keeps, within 1 MiB of their text.
    CACHE_SIZE: usize = Key::new("schemas.cache.size").range(0, i32::MAX as i64).default("1000");
    /// How a Decimal is written: as the base64 of its unscaled integer, or as a number. Both are read.
    DECIMAL_FORMAT: Words = Key::new("decimal.format").words(&["BASE64", "NUMERIC"]).default("BASE64");
    /// Whether a null in an optional field gives way to the field's default, in both directions. Java's default is `true`.
    REPLACE_NULLS: bool = Key::new("replace.null.with.default").default("false");
    /// Java's worker sets this itself, to `key`, `value` or `header`.
    CONVERTER_TYPE: Ignored = scalar::CONVERTER_TYPE;
}

/// Appends `datum` as the converter writes it with schemas off and default settings, except that a
/// tombstone is `null`. On failure `out` is as it was.
#[inline]
pub fn write(out: &mut Vec<u8>, datum: Datum<'_>) -> Result<(), Error> {
    let start = out.len();
    Writer::new(out, Style::DEFAULT).value(datum.schema, &datum.value).inspect_err(|_| out.truncate(start))
}

#[derive(Clone)]
struct Options {
    schemas: bool,
    fixed_schema: Option<Schema>,
    fit: Fit,
    style: Style,
}

fn configure(section: &Section<'_>, _: Side) -> Option<Factory<dyn Converter>> {
    let parse_schema = |text| match text {
        "" => Ok(None),
        _ => schema::read(&mut Scanner::new(text, &Arena::default())),
    };
    let read_file = |path: &str| {
        let text = read_text(path.as_ref()).map_err(|error| format!("cannot read {path}: {error}"))?;
        let arena = Arena::default();
        let mut scanner = Scanner::new(&text, &arena);
        let schema = schema::read(&mut scanner).and_then(|schema| scanner.end().map(|()| schema));
        // The rest of the message is advice for a record.
        let cause = |failure: Error| {
            format!("{path}: {}", failure.to_string().split("; ").next().unwrap_or_default())
        };
        schema.map_err(cause)?.ok_or_else(|| format!("{path} holds no schema"))
    };
    let file_schema = section.given(&SCHEMA_FILE).and_then(|_| section.parse(&SCHEMA_FILE, read_file));
    if file_schema.is_some() && section.is_given(&SCHEMA_CONTENT) {
        section.error(&SCHEMA_FILE, "excludes `schema.content`; remove one");
    }
    let schemas = section.get(&SCHEMAS_ENABLE);
    if schemas && file_schema.is_none() {
        section.note(
            &SCHEMAS_ENABLE,
            "a value that does not fit its type is converted or fails, where Java reads 0 or null",
        );
    }
    let options = Options {
        fit: match (&file_schema, section.get(&EXTRA_MEMBERS)) {
            (None, _) => Fit::Convertible,
            (Some(_), "drop") => Fit::Types,
            (Some(_), _) => Fit::TypesAndMembers,
        },
        schemas,
        fixed_schema: file_schema.or(section.parse(&SCHEMA_CONTENT, parse_schema).flatten()),
        style: Style {
            numeric_decimals: section.get(&DECIMAL_FORMAT) == "NUMERIC",
            replaces_nulls: section.replaces_nulls(&REPLACE_NULLS, true),
        },
    };
    if options.fixed_schema.is_some() && !options.schemas && options.fit == Fit::Convertible {
        section.warn(&SCHEMA_CONTENT, "has no effect while `schemas.enable` is false");
    }
    let cache_size = section.get(&CACHE_SIZE);
    let schemas_key = section.full_name(SCHEMAS_ENABLE.name);
    Some(factory::<dyn Converter>(move || {
        Box::new(JsonConverter {
            options: options.clone(),
            envelopes: Envelopes::new(cache_size, schemas_key.clone()),
            shapes: Shapes::default(),
            written: Vec::new(),
        })
    }))
}

struct JsonConverter {
    options: Options,
    envelopes: Envelopes,
    shapes: schemaless::Orders,
    written: Vec<u8>,
}

impl Converter for JsonConverter {
    fn form(&self) -> Form {
        Form::Parsed
    }

    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, arena: &'a Arena) -> Result<Datum<'a>, Error> {
        let Some(bytes) = bytes else { return Ok(Datum::NULL) };
        let mut scanner = Scanner::new(text_of(bytes)?, arena);
        let defaults =
            if self.options.style.replaces_nulls { Defaults::AlsoForNulls } else { Defaults::ForMissing };
        let typed = Typed { defaults, fit: self.options.fit };
        let mut payload = |scanner: &mut Scanner<'a>, schema: Option<&'a Schema>| match schema {
            Some(schema) => typed.value(scanner, schema).map(|value| Datum::new(schema, value)),
            None => schemaless::read(scanner, &mut self.shapes).map(Datum::schemaless),
        };
        let datum = match (self.options.schemas, &self.options.fixed_schema) {
            (true, None) => self.envelopes.read(&mut scanner, payload)?,
            _ if scanner.peek().is_none() => Datum::NULL,
            (schemas, Some(schema)) if schemas || typed.fit != Fit::Convertible => {
                payload(&mut scanner, Some(arena.keep(schema.clone())))?
            }
            _ => payload(&mut scanner, None)?,
        };
        // Java drops whatever follows the value. A zero byte is only how C ends a string.
        if scanner.peek().is_some() && scanner.rest().iter().any(|&byte| byte != 0) {
            scanner.end()?;
        }
        Ok(datum)
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        if let Datum { schema: None, value: Value::Null } = datum {
            return Ok(None);
        }
        self.written.clear();
        if self.options.schemas {
            self.envelopes.write(&mut self.written, datum, self.options.style)?;
        } else {
            Writer::new(&mut self.written, self.options.style).value(datum.schema, &datum.value)?;
        }
        Ok(Some(&self.written))
    }
}

fn text_of(bytes: &[u8]) -> Result<&str, Error> {
    if let [0, _, _, _, _, ..] = bytes {
        return Err(Error::record(
            "not JSON: it starts with a zero byte, as a schema registry's framing does; use the Avro, Protobuf \
             or JSON Schema converter that matches the producer",
        ));
    }
    let text = simdutf8::basic::from_utf8(bytes).map_err(|_| {
        Error::record(
            "not JSON: it is not valid UTF-8; if the topic holds binary data, use ByteArrayConverter",
        )
    })?;
    Ok(text.strip_prefix('\u{FEFF}').unwrap_or(text))
}
