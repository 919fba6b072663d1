//! Confluent's `JsonSchemaConverter`.

mod keys;

use culvert_config::{Section, joined_keys};
use culvert_error::Error;
use culvert_json_schema::{Decoder, Documents, Options, Validator, declare, encode};
use culvert_plugin::ConverterPlugin;
use culvert_record::{Arena, Datum, Schema, Value};
use culvert_schema_registry::{Chosen, Format, Registered, Registry, SchemaId};

use crate::registry_converter::{self, Cached, Generated, Lookup, RegistryFormat, unusable};

/// Reads and writes JSON, with its schemas in a registry.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "io.confluent.connect.json.JsonSchemaConverter",
    keys: joined_keys!(culvert_schema_registry::KEYS, keys::KEYS),
    configure: registry_converter::configure::<JsonSchema>,
};

struct JsonSchema {
    options: Options,
}

impl RegistryFormat for JsonSchema {
    const FORMAT: Format = Format::Json;

    type Options = Options;
    type TypePath = ();
    type Reader = Decoder;
    type Draft = ();
    /// A payload follows from its Connect schema alone, so the registered schema can only validate it.
    type Writer = Option<Validator>;

    fn read_options(section: &Section<'_>) -> Options {
        keys::read_options(section)
    }

    fn new(options: Options, _: &Registry) -> Self {
        Self { options }
    }

    fn reader(&mut self, lookup: Lookup<'_>, _: &()) -> Result<Cached<Decoder>, Error> {
        let registered = lookup.writer_schema()?;
        let written = match parse(&registered) {
            Ok(documents) => documents,
            Err(error) => return Ok(Err(error)),
        };
        let reader_schema = lookup.reader_schema(written.title(), &registered)?;
        let documents = match reader_schema.latest.as_ref().map(parse) {
            Some(Ok(latest)) => latest,
            Some(Err(error)) => return Ok(Err(error)),
            None => written,
        };
        let decoder = Decoder::new(&documents, reader_schema.version, self.options);
        Ok(decoder.map_err(|problem| unusable(reader_schema.id, &problem)))
    }

    #[inline]
    fn read<'a>(
        &mut self,
        decoder: &Decoder,
        id: SchemaId,
        payload: &'a [u8],
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Error> {
        decoder.read(payload, arena).map_err(|problem| {
            Error::record(format!("{problem}; make the producer's payload agree with schema {id}"))
        })
    }

    /// A null that has a schema is written as the payload `null`.
    #[inline]
    fn is_tombstone(datum: &Datum<'_>) -> Result<bool, Error> {
        Ok(matches!(datum, Datum { schema: None, value: Value::Null }))
    }

    fn generate(&self, schema: Option<&Schema>) -> Result<Generated<()>, Error> {
        let schema = schema.ok_or_else(no_schema)?;
        let text = declare(schema, self.options).map_err(unwritable)?;
        Ok(Generated { record_name: schema.name.clone(), text, draft: () })
    }

    /// Java compares a given schema with the generated one. Validating each payload makes the same
    /// promise to readers, and refuses no schema for a difference that the data does not show.
    fn writer(&self, generated: Generated<()>, chosen: &Chosen) -> Result<Option<Validator>, Error> {
        if !self.options.validate && !chosen.strict {
            return Ok(None);
        }
        let documents = match &chosen.schema {
            Some(given) => parse(given)?,
            None => Documents::new(&generated.text, []).map_err(unwritable)?,
        };
        let validator = Validator::new(&documents, self.options)
            .map_err(|problem| unusable(SchemaId::Number(chosen.id), &problem))?;
        Ok(Some(validator))
    }

    #[inline]
    fn write(
        &self,
        validator: &Option<Validator>,
        id: i32,
        datum: Datum<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let schema = datum.schema.ok_or_else(no_schema)?;
        let start = out.len();
        encode(out, schema, datum.value, self.options).map_err(unwritable)?;
        if let Some(validator) = validator {
            let refuse = |problem| unwritable(format!("it does not fit schema {id}: {problem}"));
            validator.check(&out[start..]).map_err(refuse)?;
        }
        Ok(())
    }
}

fn parse(schema: &Registered) -> Result<Documents, Error> {
    let references = schema.imports.iter().map(|import| (import.name.as_str(), import.text.as_str()));
    Documents::new(&schema.text, references).map_err(|problem| unusable(schema.id, &problem))
}

fn no_schema() -> Error {
    unwritable("it has no schema; use JsonConverter for such data".to_owned())
}

fn unwritable(problem: String) -> Error {
    Error::record(format!("cannot write this under a JSON Schema: {problem}"))
}
