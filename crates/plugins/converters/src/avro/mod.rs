//! Confluent's `AvroConverter`.

mod keys;

use culvert_avro::{AvroSchema, Decoder, Encoder, Kind, Options, Packer, write_bytes};
use culvert_config::{Section, joined_keys};
use culvert_error::Error;
use culvert_plugin::{Converter, ConverterPlugin, Factory};
use culvert_record::{Arena, Datum, Packing, Schema, Value};
use culvert_schema_registry::{Chosen, Format, Registered, Registry, SchemaId};

pub use self::keys::{MAPPING_KEYS, read_options};
use crate::registry_converter::{self, Cached, Generated, Lookup, RegistryFormat};

/// Reads and writes Avro, with its schemas in a registry.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "io.confluent.connect.avro.AvroConverter",
    keys: joined_keys!(culvert_schema_registry::KEYS, MAPPING_KEYS),
    configure: registry_converter::configure::<Avro>,
};

/// The converter of [`PLUGIN`], for a caller that has keys of its own.
pub fn converters(options: Options, registry: Registry) -> Factory<dyn Converter> {
    registry_converter::converters::<Avro>(options, registry)
}

struct Avro {
    options: Options,
    allows_packed: bool,
    /// A bare payload, after the length that the decoder expects.
    scratch: Vec<u8>,
}

struct AvroReader {
    decoder: Decoder,
    packer: Option<Packer>,
    is_bare: bool,
}

struct AvroDraft {
    connect_schema: Option<Schema>,
    avro_schema: AvroSchema,
}

struct AvroWriter {
    encoder: Encoder,
    is_bare: bool,
}

impl RegistryFormat for Avro {
    const FORMAT: Format = Format::Avro;

    type Options = Options;
    type TypePath = ();
    type Reader = AvroReader;
    type Draft = AvroDraft;
    type Writer = AvroWriter;

    fn read_options(section: &Section<'_>) -> Options {
        read_options(section)
    }

    fn new(options: Options, _: &Registry) -> Self {
        Self { options, allows_packed: false, scratch: Vec::new() }
    }

    fn allow_packed(&mut self, packing: Packing) {
        self.allows_packed = packing == Packing::Avro;
    }

    /// No error is cached.
    fn reader(&mut self, lookup: Lookup<'_>, _: &()) -> Result<Cached<AvroReader>, Error> {
        let registered = lookup.writer_schema()?;
        let written = parse(&registered)?;
        let reader_schema = lookup.reader_schema(record_name(&written), &registered)?;
        let latest = reader_schema.latest.as_ref().map(parse).transpose()?;
        let is_bare = is_bare(&written);
        let decoder = Decoder::new(written, latest.as_ref(), reader_schema.version, self.options)
            .map_err(|error| error.at(format_args!("schema {}", reader_schema.id)))?;
        Ok(Ok(AvroReader { packer: decoder.packer(), decoder, is_bare }))
    }

    #[inline]
    fn read<'a>(
        &mut self,
        reader: &AvroReader,
        id: SchemaId,
        mut payload: &'a [u8],
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Error> {
        if self.allows_packed
            && let Some(packed) = reader.packer.as_ref().and_then(|packer| packer.pack(payload, arena))
        {
            return Ok(packed);
        }
        if reader.is_bare {
            self.scratch.clear();
            write_bytes(&mut self.scratch, payload);
            payload = arena.alloc_slice_copy(&self.scratch);
        }
        let datum = reader.decoder.decode(payload, arena);
        datum.map_err(|error| error.at(format_args!("cannot read it as Avro of schema {id}")))
    }

    #[inline]
    fn is_tombstone(datum: &Datum<'_>) -> Result<bool, Error> {
        let is_null = matches!(datum.value, Value::Null);
        if is_null && datum.schema.is_some_and(|schema| !schema.optional) {
            return Err(Error::record("null, but the schema is not optional"));
        }
        Ok(is_null)
    }

    fn generate(&self, schema: Option<&Schema>) -> Result<Generated<AvroDraft>, Error> {
        let avro_schema = AvroSchema::from_connect(schema, self.options)?;
        Ok(Generated {
            record_name: record_name(&avro_schema).map(str::to_owned),
            text: avro_schema.to_string(),
            draft: AvroDraft { connect_schema: schema.cloned(), avro_schema },
        })
    }

    fn writer(&self, generated: Generated<AvroDraft>, chosen: &Chosen) -> Result<AvroWriter, Error> {
        let AvroDraft { connect_schema, avro_schema } = generated.draft;
        let in_schema = |error: Error| error.at(format_args!("schema {}", chosen.id));
        let given = chosen.schema.as_ref().map(parse).transpose()?;
        if chosen.strict {
            let decoder =
                Decoder::new(avro_schema.clone(), given.as_ref(), None, self.options).map_err(in_schema)?;
            if let Some(reason) = decoder.misfit() {
                return Err(in_schema(Error::record(format!(
                    "it is incompatible with the record's schema: {reason}; to write with it regardless, \
                     set latest.compatibility.strict or id.compatibility.strict to false"
                ))));
            }
        }
        let avro = given.unwrap_or(avro_schema);
        let encoder =
            Encoder::new(connect_schema.as_ref(), &avro, avro.root(), self.options).map_err(in_schema)?;
        Ok(AvroWriter { encoder, is_bare: is_bare(&avro) })
    }

    #[inline]
    fn write(&self, writer: &AvroWriter, _: i32, datum: Datum<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        writer.encoder.encode(datum.value, out)?;
        if writer.is_bare {
            let length_bytes = out[start..].iter().take_while(|&&byte| byte >= 0x80).count() + 1;
            out.drain(start..start + length_bytes);
        }
        Ok(())
    }
}

fn parse(schema: &Registered) -> Result<AvroSchema, Error> {
    AvroSchema::parse(&schema.text, schema.imports.iter().map(|import| import.text.as_str()))
        .map_err(|error| error.at(format_args!("schema {}", schema.id)))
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
