//! Joins the registry, the framing and the mappings.

use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::{Converter, Factory, Form, Side, factory};
use culvert_record::{Arena, Datum, Schema, Value};
use culvert_schema_registry::{Cache, Format, Registered, Registry, SchemaId, frame, unframe};

use crate::documents::Documents;
use crate::options::Options;
use crate::read::Reader;
use crate::validate::Validator;
use crate::write::{declare, encode};

/// A schema that cannot be used stays so. Caching that too keeps its records as cheap as any.
type Outcome<T> = Result<T, Error>;

pub(crate) fn configure(section: &Section<'_>, side: Side) -> Option<Factory<dyn Converter>> {
    let options = Options::read(section);
    let registry = Registry::configure(section, side, Format::Json)?;
    Some(factory::<dyn Converter>(move || {
        Box::new(JsonSchemaConverter {
            planner: Planner { registry: registry.clone(), options },
            readers: registry.cache(),
            targets: registry.cache(),
            written: Vec::new(),
        })
    }))
}

struct JsonSchemaConverter {
    planner: Planner,
    readers: Cache<SchemaId, Outcome<Reader>>,
    targets: Cache<Schema, Target>,
    written: Vec<u8>,
}

/// The registered schema under which values are written.
struct Target {
    id: i32,
    validator: Option<Validator>,
}

impl Converter for JsonSchemaConverter {
    fn form(&self) -> Form {
        Form::Registered
    }

    fn read<'a>(
        &mut self,
        topic: &str,
        bytes: Option<&'a [u8]>,
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Error> {
        let Some(bytes) = bytes else { return Ok(Datum::NULL) };
        let (id, payload) = unframe(bytes)?;
        match self.readers.get_or_make(topic, &id, || self.planner.reader(topic, id))? {
            Ok(reader) => reader.read(payload, arena).map_err(|problem| {
                Error::record(format!("{problem}; make the producer's payload agree with schema {id}"))
            }),
            Err(failure) => Err(failure.clone()),
        }
    }

    fn probe(&self) -> Result<(), Error> {
        self.planner.registry.probe()
    }

    fn write<'a>(&'a mut self, topic: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        let schema = match datum {
            Datum { schema: Some(schema), .. } => schema,
            Datum { value: Value::Null, .. } => return Ok(None),
            _ => return Err(unwritable("it has no schema; use JsonConverter for such data".to_owned())),
        };
        let target = self.targets.get_or_make(topic, schema, || self.planner.target(topic, schema))?;
        self.written.clear();
        frame(&mut self.written, target.id);
        let start = self.written.len();
        encode(&mut self.written, schema, datum.value, self.planner.options).map_err(unwritable)?;
        if let Some(validator) = &target.validator {
            let refuse = |problem| unwritable(format!("it does not fit schema {}: {problem}", target.id));
            validator.check(&self.written[start..]).map_err(refuse)?;
        }
        Ok(Some(&self.written))
    }
}

struct Planner {
    registry: Registry,
    options: Options,
}

impl Planner {
    fn reader(&self, topic: &str, id: SchemaId) -> Result<Outcome<Reader>, Error> {
        let written = self.registry.schema(topic, id)?;
        let documents = match parse(&written) {
            Ok(documents) => documents,
            Err(failure) => return Ok(Err(failure)),
        };
        let (id, version, documents) = match self.registry.reader_schema(topic, documents.title())? {
            Some(latest) => (latest.id, latest.version, parse(&latest)),
            None => (id, self.registry.version(topic, documents.title(), &written)?, Ok(documents)),
        };
        Ok(documents
            .and_then(|it| Reader::new(&it, version, self.options).map_err(|problem| unusable(id, &problem))))
    }

    /// Java compares a given schema with the generated one. Validating each payload makes the same
    /// promise to readers, and refuses no schema for a difference that the data does not show.
    fn target(&self, topic: &str, schema: &Schema) -> Result<Target, Error> {
        let text = declare(schema, self.options).map_err(unwritable)?;
        let chosen = self.registry.choose(topic, schema.name.as_deref(), &text)?;
        let validator = (self.options.validate || chosen.strict).then(|| {
            let documents = chosen
                .schema
                .as_ref()
                .map_or_else(|| Documents::new(&text, []).map_err(unwritable), parse)?;
            Validator::new(&documents, self.options)
                .map_err(|problem| unusable(SchemaId::Number(chosen.id), &problem))
        });
        Ok(Target { id: chosen.id, validator: validator.transpose()? })
    }
}

fn parse(schema: &Registered) -> Outcome<Documents> {
    let references = schema.imports.iter().map(|import| (import.name.as_str(), import.text.as_str()));
    Documents::new(&schema.text, references).map_err(|problem| unusable(schema.id, &problem))
}

fn unusable(id: SchemaId, problem: &str) -> Error {
    Error::record(format!("schema {id} cannot be used: {problem}"))
}

fn unwritable(problem: String) -> Error {
    Error::record(format!("cannot write this under a JSON Schema: {problem}"))
}
