//! `JsonConverter`: JSON text, bare or in an envelope with its schema.
//!
//! One pull parser, the `Scanner`, serves three readers: of schemaless values, of schemas, and of
//! payloads under a schema. None builds a tree of JSON first.

mod check;
mod envelope;
mod number;
mod scanner;
mod schema;
mod schemaless;
mod shapes;
mod string;
mod typed;
mod writer;

use culvert_config::{Key, Kind, Section, keys};
use culvert_connector::{Converter, ConverterPlugin, Factory, Failure, Side, factory};
use culvert_record::{Arena, Datum, Schema, Value};

pub use self::check::starts_with_value;
use self::envelope::Envelopes;
use self::scanner::Scanner;
pub use self::shapes::Shapes;
pub use self::string::write_string;
use self::typed::Typed;
use self::writer::{Style, Writer};
use crate::scalar;

/// Reads and writes JSON, with or without schemas.
pub static PLUGIN: ConverterPlugin =
    ConverterPlugin { class: "org.apache.kafka.connect.json.JsonConverter", keys: KEYS, configure };

keys! {
    KEYS;
    /// Whether each message is an envelope, `{"schema": …, "payload": …}`. Set it to `false` for plain JSON.
    SCHEMAS_ENABLE = Key::new("schemas.enable", Kind::Boolean).default("true");
    /// A schema, in the envelope's notation, under which bare payloads are read. It needs
    /// `schemas.enable`, and has no effect on writing.
    SCHEMA_CONTENT = Key::new("schema.content", Kind::Text);
    /// How many parsed schemas each task keeps, within 1 MiB of their text.
    CACHE_SIZE = Key::new("schemas.cache.size", Kind::Integer(0, i32::MAX as i64)).default("1000");
    /// How a Decimal is written: as the base64 of its unscaled integer, or as a number. Both are read.
    DECIMAL_FORMAT = Key::new("decimal.format", Kind::Choice(&["BASE64", "NUMERIC"])).default("BASE64");
    /// Whether a null gives way to its schema's default, in both directions.
    USE_DEFAULTS = Key::new("replace.null.with.default", Kind::Boolean).default("true");
    /// Java's worker sets this itself, to `key`, `value` or `header`.
    CONVERTER_TYPE = scalar::CONVERTER_TYPE;
}

/// Appends `datum` as the converter writes it with schemas off and default settings, except that a
/// tombstone is `null`. On failure `out` is as it was.
#[inline]
pub fn write(out: &mut Vec<u8>, datum: Datum<'_>) -> Result<(), Failure> {
    let start = out.len();
    Writer::new(out, Style::DEFAULT).value(datum.schema, &datum.value).inspect_err(|_| out.truncate(start))
}

#[derive(Clone)]
struct Options {
    schemas: bool,
    fixed_schema: Option<Schema>,
    style: Style,
}

fn configure(section: &Section<'_>, _: Side) -> Option<Factory<dyn Converter>> {
    let parse_schema = |text| match text {
        "" => Ok(None),
        _ => schema::read(&mut Scanner::new(text, &Arena::default())),
    };
    let options = Options {
        schemas: section.boolean(&SCHEMAS_ENABLE),
        fixed_schema: section.parse(&SCHEMA_CONTENT, parse_schema).flatten(),
        style: Style {
            numeric_decimals: section.choice(&DECIMAL_FORMAT) == "NUMERIC",
            use_defaults: section.boolean(&USE_DEFAULTS),
        },
    };
    if options.fixed_schema.is_some() && !options.schemas {
        section.warn(&SCHEMA_CONTENT, "has no effect while `schemas.enable` is false");
    }
    let cache_size = section.integer(&CACHE_SIZE);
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
    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, arena: &'a Arena) -> Result<Datum<'a>, Failure> {
        let Some(bytes) = bytes else { return Ok(Datum::NULL) };
        let mut scanner = Scanner::new(text_of(bytes)?, arena);
        let use_defaults = self.options.style.use_defaults;
        let mut payload = |scanner: &mut Scanner<'a>, schema: Option<&'a Schema>| match schema {
            Some(schema) => {
                Typed { use_defaults }.value(scanner, schema).map(|value| Datum::new(schema, value))
            }
            None => schemaless::read(scanner, &mut self.shapes).map(Datum::schemaless),
        };
        match (self.options.schemas, &self.options.fixed_schema) {
            (true, None) => self.envelopes.read(&mut scanner, payload),
            _ if scanner.peek().is_none() => Ok(Datum::NULL),
            (true, Some(schema)) => payload(&mut scanner, Some(arena.keep(schema.clone()))),
            (false, _) => payload(&mut scanner, None),
        }
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Failure> {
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

fn text_of(bytes: &[u8]) -> Result<&str, Failure> {
    if let [0, _, _, _, _, ..] = bytes {
        return Err(Failure::Record(
            "not JSON: it starts with a zero byte, as a schema registry's framing does; use the Avro, Protobuf \
             or JSON Schema converter that matches the producer"
                .to_owned(),
        ));
    }
    let text = simdutf8::basic::from_utf8(bytes).map_err(|_| {
        Failure::Record(
            "not JSON: it is not valid UTF-8; if the topic holds binary data, use ByteArrayConverter".into(),
        )
    })?;
    Ok(text.strip_prefix('\u{FEFF}').unwrap_or(text))
}
