//! Confluent's `AvroConverter`.

use culvert_avro::{AvroSchema, Decoder, Encoder, Kind, Options, Packer, write_bytes};
use culvert_config::Section;
use culvert_config::joined_keys;
use culvert_error::Error;
use culvert_plugin::{Converter, ConverterPlugin, Factory, Form, Side, factory};
use culvert_record::{Arena, Datum, Schema, Value};

use crate::{Cache, Format, Registered, Registry, SchemaId, frame, unframe};

/// Reads and writes Avro, with its schemas in a registry.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "io.confluent.connect.avro.AvroConverter",
    keys: joined_keys!(crate::KEYS, culvert_avro::KEYS),
    configure,
};

fn configure(section: &Section<'_>, side: Side) -> Option<Factory<dyn Converter>> {
    let options = Options::read(section);
    let registry = Registry::configure(section, side, Format::Avro)?;
    Some(factory::<dyn Converter>(move || {
        Box::new(AvroConverter {
            registry: registry.clone(),
            options,
            packs: false,
            readings: registry.cache(),
            writings: registry.cache(),
            written: Vec::new(),
        })
    }))
}

struct AvroConverter {
    registry: Registry,
    options: Options,
    packs: bool,
    readings: Cache<SchemaId, Reading>,
    writings: Cache<Option<Schema>, Writing>,
    written: Vec<u8>,
}

/// How the messages of one schema id are read.
struct Reading {
    decoder: Decoder,
    packer: Option<Packer>,
    is_bare: bool,
}

/// How the values of one Connect schema are written.
struct Writing {
    id: i32,
    encoder: Encoder,
    is_bare: bool,
}

impl Converter for AvroConverter {
    fn form(&self) -> Form {
        Form::Registered
    }

    fn read<'a>(
        &mut self,
        topic: &str,
        bytes: Option<&'a [u8]>,
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Error> {
        let Some(message) = bytes else { return Ok(Datum::NULL) };
        let (id, mut data) = unframe(message)?;
        let reading = self
            .readings
            .get_or_make(topic, &id, || Reading::new(&self.registry, topic, id, self.options))?;
        if self.packs
            && let Some(packed) = reading.packer.as_ref().and_then(|packer| packer.pack(data, arena))
        {
            return Ok(packed);
        }
        if reading.is_bare {
            self.written.clear();
            write_bytes(&mut self.written, data);
            data = arena.alloc_slice_copy(&self.written);
        }
        let datum = reading.decoder.decode(data, arena);
        datum.map_err(|failure| failure.at(format_args!("cannot read it as Avro of schema {id}")))
    }

    fn probe(&self) -> Result<(), Error> {
        self.registry.probe()
    }

    fn allow_packed(&mut self) {
        self.packs = true;
    }

    fn write<'a>(&'a mut self, topic: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        if matches!(datum.value, Value::Null) {
            return match datum.schema {
                Some(schema) if !schema.optional => {
                    Err(Error::record("null, but the schema is not optional"))
                }
                _ => Ok(None),
            };
        }
        let writing = self.writings.get_or_make(topic, &datum.schema.cloned(), || {
            Writing::new(&self.registry, topic, datum.schema, self.options)
        })?;
        self.written.clear();
        frame(&mut self.written, writing.id);
        let start = self.written.len();
        writing.encoder.encode(datum.value, &mut self.written)?;
        if writing.is_bare {
            let length_bytes = self.written[start..].iter().take_while(|&&byte| byte >= 0x80).count() + 1;
            self.written.drain(start..start + length_bytes);
        }
        Ok(Some(&self.written))
    }
}

impl Reading {
    fn new(registry: &Registry, topic: &str, id: SchemaId, options: Options) -> Result<Self, Error> {
        let registered = registry.schema(topic, id)?;
        let writer = parse(&registered)?;
        let (reader, version, id) = match registry.reader_schema(topic, record_name(&writer))? {
            Some(latest) => (Some(parse(&latest)?), latest.version, latest.id),
            None => (None, registry.version(topic, record_name(&writer), &registered)?, id),
        };
        let is_bare = is_bare(&writer);
        let decoder = Decoder::new(writer, reader.as_ref(), version, options);
        let decoder = decoder.map_err(|failure| failure.at(format_args!("schema {id}")))?;
        Ok(Self { packer: decoder.packer(), decoder, is_bare })
    }
}

impl Writing {
    fn new(
        registry: &Registry,
        topic: &str,
        schema: Option<&Schema>,
        options: Options,
    ) -> Result<Self, Error> {
        let generated = AvroSchema::from_connect(schema, options)?;
        let chosen = registry.choose(topic, record_name(&generated), &generated.to_string())?;
        let in_schema = |failure: Error| failure.at(format_args!("schema {}", chosen.id));
        let given = chosen.schema.as_ref().map(parse).transpose()?;
        if chosen.strict {
            let decoder =
                Decoder::new(generated.clone(), given.as_ref(), None, options).map_err(in_schema)?;
            if let Some(reason) = decoder.misfit() {
                return Err(in_schema(Error::record(format!(
                    "it is incompatible with the record's schema: {reason}; to write with it regardless, \
                     set latest.compatibility.strict or id.compatibility.strict to false"
                ))));
            }
        }
        let avro = given.unwrap_or(generated);
        let encoder = Encoder::new(schema, &avro, avro.root(), options).map_err(in_schema)?;
        Ok(Self { id: chosen.id, encoder, is_bare: is_bare(&avro) })
    }
}

fn parse(schema: &Registered) -> Result<AvroSchema, Error> {
    AvroSchema::parse(&schema.text, schema.imports.iter().map(|import| import.text.as_str()))
        .map_err(|failure| failure.at(format_args!("schema {}", schema.id)))
}

/// What the subject strategies call the schema.
fn record_name(avro: &AvroSchema) -> Option<&str> {
    let root = avro.nullable(avro.root()).unwrap_or(avro.root());
    avro[root].kind.name().map(|name| name.full.as_str())
}

/// Whether the schema is just `bytes`, whose messages Confluent writes without a length.
fn is_bare(avro: &AvroSchema) -> bool {
    avro[avro.root()].kind == Kind::Bytes
}
