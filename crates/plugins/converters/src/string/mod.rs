//! `StringConverter`: text, in a configured charset.

mod charset;

use culvert_config::key_type::{Ignored, Text};
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Converter, ConverterPlugin, Factory, Form, Side, factory};
use culvert_record::{Arena, Datum, Type, Value, java};

pub use self::charset::Charset;
use crate::scalar::{self, StaticSchema};

/// Reads an optional string, and writes Java's text for any value.
pub static PLUGIN: ConverterPlugin =
    ConverterPlugin { class: "org.apache.kafka.connect.storage.StringConverter", keys: KEYS, configure };

keys! {
    KEYS;
    /// The charset, such as `UTF-8`, `ISO-8859-1`, `UTF-16` or `windows-1252`. Bytes that it cannot
    /// read become U+FFFD, and characters that it cannot write become `?`.
    ENCODING: Text = Key::new("converter.encoding").default("UTF-8");
    /// Overrides `converter.encoding` for reading keys.
    KEY_READ: Text = Key::new("key.deserializer.encoding");
    /// Overrides `converter.encoding` for writing keys.
    KEY_WRITE: Text = Key::new("key.serializer.encoding");
    /// Overrides `converter.encoding` for reading values and headers.
    VALUE_READ: Text = Key::new("value.deserializer.encoding");
    /// Overrides `converter.encoding` for writing values and headers.
    VALUE_WRITE: Text = Key::new("value.serializer.encoding");
    /// Java replaces this with `converter.encoding`.
    READ: Ignored = Key::new("deserializer.encoding");
    /// Java replaces this with `converter.encoding`.
    WRITE: Ignored = Key::new("serializer.encoding");
    /// Java's worker sets this itself, to `key`, `value` or `header`.
    CONVERTER_TYPE: Ignored = scalar::CONVERTER_TYPE;
}

static SCHEMA: StaticSchema = StaticSchema::new(|| scalar::optional(Type::String));

fn configure(section: &Section<'_>, side: Side) -> Option<Factory<dyn Converter>> {
    for key in [READ, WRITE].iter().filter(|key| section.is_set(key)) {
        section
            .warn(key, format_args!("has no effect, as in Java; set `{}`", section.full_name(ENCODING.name)));
    }
    let common = section.parse(&ENCODING, str::parse::<Charset>)?;
    let overrides = if side == Side::Key { [KEY_READ, KEY_WRITE] } else { [VALUE_READ, VALUE_WRITE] };
    let [reads, writes] = overrides.map(|key| section.parse(&key, str::parse).unwrap_or(common));
    Some(factory::<dyn Converter>(move || Box::new(StringConverter { reads, writes, written: Vec::new() })))
}

struct StringConverter {
    reads: Charset,
    writes: Charset,
    written: Vec<u8>,
}

impl Converter for StringConverter {
    fn form(&self) -> Form {
        Form::Text
    }

    fn read<'a>(&mut self, _: &str, bytes: Option<&'a [u8]>, arena: &'a Arena) -> Result<Datum<'a>, Error> {
        Ok(Datum::new(
            &SCHEMA,
            bytes.map_or(Value::Null, |bytes| Value::String(self.reads.decode(bytes, arena))),
        ))
    }

    fn write<'a>(&'a mut self, _: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        self.written.clear();
        match (datum.value, self.writes) {
            (Value::Null, _) => return Ok(None),
            (Value::String(text), Charset::Utf8) => return Ok(Some(text.as_bytes())),
            (value, charset) => charset.encode(&java::text(value).to_string(), &mut self.written),
        }
        Ok(Some(&self.written))
    }
}
