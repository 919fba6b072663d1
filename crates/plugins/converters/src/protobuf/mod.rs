//! Confluent's `ProtobufConverter`.

mod keys;

use culvert_config::{Section, joined_keys};
use culvert_error::Error;
use culvert_plugin::ConverterPlugin;
use culvert_protobuf::{Compiled, Declared, Decoder, Encoder, Options, indexes};
use culvert_record::{Arena, Datum, Schema, Value};
use culvert_schema_registry::{Cache, Chosen, Format, Registered, Registry, SchemaId};

use crate::registry_converter::{self, Cached, Generated, Lookup, RegistryFormat, unusable};

/// Reads and writes Protobuf, with its schemas in a registry.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "io.confluent.connect.protobuf.ProtobufConverter",
    keys: joined_keys!(culvert_schema_registry::KEYS, keys::KEYS),
    configure: registry_converter::configure::<Protobuf>,
};

struct Protobuf {
    options: Options,
    /// A file is compiled once, however many of its message types are read.
    files: Cache<SchemaId, (Registered, Cached<Compiled>)>,
}

struct ProtobufDraft {
    connect_schema: Schema,
    message_name: String,
    /// Writes under the generated file.
    encoder: Encoder,
}

impl RegistryFormat for Protobuf {
    const FORMAT: Format = Format::Protobuf;

    type Options = Options;
    /// The message indexes.
    type TypePath = Vec<usize>;
    type Reader = Decoder;
    type Draft = ProtobufDraft;
    type Writer = Encoder;

    fn read_options(section: &Section<'_>) -> Options {
        keys::read_options(section)
    }

    fn new(options: Options, registry: &Registry) -> Self {
        Self { options, files: registry.cache() }
    }

    #[inline]
    fn read_type_path<'a>(
        lookup: Lookup<'_>,
        after_id: &'a [u8],
        path: &mut Vec<usize>,
    ) -> Result<&'a [u8], Error> {
        if let Some(payload) = indexes::read(after_id, path) {
            return Ok(payload);
        }
        // A schema of another format is the likeliest cause, and has the better message.
        lookup.writer_schema()?;
        Err(Error::record(format!(
            "no message indexes follow the schema id {}; the producer must use Confluent's Protobuf framing",
            lookup.id
        )))
    }

    fn reader(&mut self, lookup: Lookup<'_>, path: &Vec<usize>) -> Result<Cached<Decoder>, Error> {
        let id = lookup.id;
        let (registered, file) = self.files.get_or_make(lookup.topic, &id, || {
            let registered = lookup.writer_schema()?;
            let file = compile(&registered);
            Ok((registered, file))
        })?;
        let mut message = file.as_ref().map_err(Error::clone)?.message(path).ok_or_else(|| {
            Error::record(format!(
                "schema {id} has no message at the indexes {path:?}; the producer must use Confluent's Protobuf framing"
            ))
        })?;
        let reader_schema = lookup.reader_schema(Some(message.full_name()), registered)?;
        if let Some(latest) = &reader_schema.latest {
            let latest_file = match compile(latest) {
                Ok(file) => file,
                Err(error) => return Ok(Err(error)),
            };
            // Java falls back to the first message, and so reads one type's bytes as another's.
            if let Some((namesake, _)) = latest_file.named(message.full_name()) {
                message = namesake;
            }
        }
        let decoder = Decoder::new(&message, reader_schema.version, self.options);
        Ok(decoder.map_err(|problem| unusable(reader_schema.id, &problem)))
    }

    #[inline]
    fn read<'a>(
        &mut self,
        decoder: &Decoder,
        _: SchemaId,
        payload: &'a [u8],
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Error> {
        decoder.read(payload, arena)
    }

    #[inline]
    fn is_tombstone(datum: &Datum<'_>) -> Result<bool, Error> {
        Ok(matches!(datum.value, Value::Null))
    }

    fn generate(&self, schema: Option<&Schema>) -> Result<Generated<ProtobufDraft>, Error> {
        let schema = schema
            .ok_or_else(|| unwritable("it has no schema; use JsonConverter for such data".to_owned()))?;
        let Declared { text, name, encoder } = Declared::new(schema, self.options).map_err(unwritable)?;
        Ok(Generated {
            record_name: Some(name.clone()),
            text,
            draft: ProtobufDraft { connect_schema: schema.clone(), message_name: name, encoder },
        })
    }

    fn writer(&self, generated: Generated<ProtobufDraft>, chosen: &Chosen) -> Result<Encoder, Error> {
        let ProtobufDraft { connect_schema, message_name, encoder } = generated.draft;
        let Some(given) = &chosen.schema else { return Ok(encoder) };
        Encoder::fit(&connect_schema, &message_name, &compile(given)?, chosen.strict, self.options)
            .map_err(|problem| unwritable(format!("it does not fit schema {}: {problem}", given.id)))
    }

    #[inline]
    fn write(&self, encoder: &Encoder, _: i32, datum: Datum<'_>, out: &mut Vec<u8>) -> Result<(), Error> {
        indexes::write(out, &encoder.indexes);
        encoder.write(out, datum.value).map_err(unwritable)
    }
}

fn compile(schema: &Registered) -> Result<Compiled, Error> {
    let imports = schema.imports.iter().map(|import| (import.name.as_str(), import.text.as_str()));
    Compiled::new(&schema.text, imports).map_err(|problem| unusable(schema.id, &problem))
}

fn unwritable(problem: String) -> Error {
    Error::record(format!("cannot write this as Protobuf: {problem}"))
}
