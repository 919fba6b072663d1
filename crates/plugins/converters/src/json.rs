//! `JsonConverter`: JSON text, bare or in an envelope with its schema.

use culvert_config::key_type::{Ignored, Text};
use culvert_config::{Key, Section, choices, keys, read_text};
use culvert_error::Error;
use culvert_json::{Fit, MessageReader, MessageWriter, SchemaSource, Style};
use culvert_plugin::{Converter, ConverterPlugin, Factory, Form, Side, ValueKind, factory};
use culvert_record::{Arena, Datum, Packing, Schema, Value};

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
    EXTRA_MEMBERS: ExtraMembers = Key::new("culvert.schema.extra.members").default("fail");
    /// How many parsed schemas each task keeps, within 1 MiB of their text.
    CACHE_SIZE: usize = Key::new("schemas.cache.size").range(0, i32::MAX as i64).default("1000");
    /// How a Decimal is written: as the base64 of its unscaled integer, or as a number. Both are read.
    DECIMAL_FORMAT: DecimalFormat = Key::new("decimal.format").default("BASE64");
    /// Whether a null in an optional field gives way to the field's default, in both directions. Java's default is `true`.
    REPLACE_NULLS: bool = Key::new("replace.null.with.default").default("false");
    /// Java's worker sets this itself, to `key`, `value` or `header`.
    CONVERTER_TYPE: Ignored = scalar::CONVERTER_TYPE;
}

choices! {
    /// What becomes of a member that a schema lacks.
    pub(crate) enum ExtraMembers { Fail = "fail", Drop = "drop" }
}

choices! {
    /// How a Decimal is written in JSON.
    pub(crate) enum DecimalFormat { Base64 = "BASE64", Numeric = "NUMERIC" }
}

impl DecimalFormat {
    pub(crate) fn is_numeric(self) -> bool {
        match self {
            Self::Base64 => false,
            Self::Numeric => true,
        }
    }
}

fn configure(section: &Section<'_>, _: Side) -> Option<Factory<dyn Converter>> {
    let file_schema = section.given(&SCHEMA_FILE).and_then(|_| section.parse(&SCHEMA_FILE, read_schema_file));
    if file_schema.is_some() && section.is_given(&SCHEMA_CONTENT) {
        section.error(&SCHEMA_FILE, "excludes `schema.content`; remove one");
    }
    let schemas_enabled = section.get(&SCHEMAS_ENABLE);
    if schemas_enabled && file_schema.is_none() {
        section.note(
            &SCHEMAS_ENABLE,
            "a value that does not fit its type is converted or fails, where Java reads 0 or null",
        );
    }
    let file_fit = match section.get(&EXTRA_MEMBERS) {
        ExtraMembers::Fail => Fit::TypesAndMembers,
        ExtraMembers::Drop => Fit::Types,
    };
    let inline_schema = section.parse(&SCHEMA_CONTENT, parse_inline_schema).flatten();
    let style = Style {
        numeric_decimals: section.get(&DECIMAL_FORMAT).is_numeric(),
        replaces_nulls: section.replaces_nulls(&REPLACE_NULLS, true),
    };
    if inline_schema.is_some() && !schemas_enabled && file_schema.is_none() {
        section.warn(&SCHEMA_CONTENT, "has no effect while `schemas.enable` is false");
    }
    let cache_size = section.get(&CACHE_SIZE);
    let source = match (file_schema, inline_schema) {
        (Some(schema), _) => SchemaSource::Fixed(schema, file_fit),
        (None, _) if !schemas_enabled => SchemaSource::Schemaless,
        (None, Some(schema)) => SchemaSource::Fixed(schema, Fit::Convertible),
        (None, None) => {
            SchemaSource::Envelope { cache_size, setting: section.full_name(SCHEMAS_ENABLE.name) }
        }
    };
    Some(factory::<dyn Converter>(move || {
        Box::new(JsonConverter {
            is_schemaless: matches!(source, SchemaSource::Schemaless),
            reader: MessageReader::new(source.clone(), style.replaces_nulls),
            writer: if schemas_enabled {
                MessageWriter::enveloped(style)
            } else {
                MessageWriter::bare(style)
            },
            written: Vec::new(),
        })
    }))
}

fn parse_inline_schema(text: &str) -> Result<Option<Schema>, Error> {
    if text.is_empty() { Ok(None) } else { culvert_json::parse_leading_schema(text) }
}

fn read_schema_file(path: &str) -> Result<Schema, String> {
    let text = read_text(path.as_ref()).map_err(|error| format!("cannot read {path}: {error}"))?;
    match culvert_json::parse_schema(&text) {
        Ok(Some(schema)) => Ok(schema),
        Ok(None) => Err(format!("{path} holds no schema")),
        // The rest of the message is advice for a record.
        Err(error) => Err(format!("{path}: {}", error.to_string().split("; ").next().unwrap_or_default())),
    }
}

struct JsonConverter {
    is_schemaless: bool,
    reader: MessageReader,
    writer: MessageWriter,
    written: Vec<u8>,
}

impl Converter for JsonConverter {
    fn form(&self) -> Form {
        Form::Parsed
    }

    fn value_kind(&self) -> ValueKind {
        if self.is_schemaless { ValueKind::PlainJson } else { ValueKind::Typed }
    }

    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, arena: &'a Arena) -> Result<Datum<'a>, Error> {
        match bytes {
            Some(message) => self.reader.read(message, arena),
            None => Ok(Datum::NULL),
        }
    }

    fn allow_packed(&mut self, packing: Packing) {
        if packing == Packing::Json {
            self.reader.allow_packed();
        }
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        if let Datum { schema: None, value: Value::Null } = datum {
            return Ok(None);
        }
        self.written.clear();
        self.writer.write(&mut self.written, datum)?;
        Ok(Some(&self.written))
    }
}
