//! Joins the registry, the framing and the plans.

use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::{Converter, Factory, Form, Side, factory};
use culvert_record::{Arena, Datum, Schema, Value};
use culvert_schema_registry::{Cache, Format, Registered, Registry, SchemaId, frame, unframe};

use crate::compile::Compiled;
use crate::indexes;
use crate::options::Options;
use crate::read::Reader;
use crate::write::{Declared, Writer};

/// A schema that cannot be used stays so. Caching that too keeps its records as cheap as any.
type Outcome<T> = Result<T, Error>;

pub(crate) fn configure(section: &Section<'_>, side: Side) -> Option<Factory<dyn Converter>> {
    let options = Options::read(section);
    let registry = Registry::configure(section, side, Format::Protobuf)?;
    Some(factory::<dyn Converter>(move || {
        Box::new(ProtobufConverter {
            planner: Planner { registry: registry.clone(), options, files: registry.cache() },
            readers: registry.cache(),
            writers: registry.cache(),
            current: (SchemaId::Number(0), Vec::new()),
            written: Vec::new(),
        })
    }))
}

struct ProtobufConverter {
    planner: Planner,
    readers: Cache<(SchemaId, Vec<usize>), Outcome<Reader>>,
    /// Each with the id of its schema.
    writers: Cache<Schema, (i32, Writer)>,
    /// The id and the message indexes of the record in hand, kept to spare an allocation.
    current: (SchemaId, Vec<usize>),
    written: Vec<u8>,
}

impl Converter for ProtobufConverter {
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
        let (id, rest) = unframe(bytes)?;
        self.current.0 = id;
        let Some(message) = indexes::read(rest, &mut self.current.1) else {
            // A schema of another format is the likeliest cause, and has the better message.
            self.planner.registry.schema(topic, id)?;
            return Err(Error::record(format!(
                "no message indexes follow the schema id {id}; the producer must use Confluent's Protobuf framing"
            )));
        };
        let make = || self.planner.reader(topic, id, &self.current.1);
        match self.readers.get_or_make(topic, &self.current, make)? {
            Ok(reader) => reader.read(message, arena),
            Err(failure) => Err(failure.clone()),
        }
    }

    fn probe(&self) -> Result<(), Error> {
        self.planner.registry.probe()
    }

    fn write<'a>(&'a mut self, topic: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        if let Value::Null = datum.value {
            return Ok(None);
        }
        let schema = datum
            .schema
            .ok_or_else(|| unwritable("it has no schema; use JsonConverter for such data".into()))?;
        let (id, writer) = self.writers.get_or_make(topic, schema, || self.planner.writer(topic, schema))?;
        self.written.clear();
        frame(&mut self.written, *id);
        indexes::write(&mut self.written, &writer.indexes);
        writer.write(&mut self.written, datum.value).map_err(unwritable)?;
        Ok(Some(&self.written))
    }
}

struct Planner {
    registry: Registry,
    options: Options,
    files: Cache<SchemaId, (Registered, Outcome<Compiled>)>,
}

impl Planner {
    fn reader(&mut self, topic: &str, id: SchemaId, path: &[usize]) -> Result<Outcome<Reader>, Error> {
        let (registered, compiled) = self.files.get_or_make(topic, &id, || {
            let registered = self.registry.schema(topic, id)?;
            let compiled = compile(&registered);
            Ok((registered, compiled))
        })?;
        let written = compiled.as_ref().map_err(Error::clone)?.message(path).ok_or_else(|| {
            Error::record(format!(
                "schema {id} has no message at the indexes {path:?}; the producer must use Confluent's Protobuf framing"
            ))
        })?;
        let name = written.full_name();
        let (id, message, version) = match self.registry.reader_schema(topic, Some(name))? {
            None => (id, Ok(written.clone()), self.registry.version(topic, Some(name), registered)?),
            Some(latest) => {
                // Java falls back to the first message, and so reads one type's bytes as another's.
                let same =
                    compile(&latest).map(|it| it.named(name).map_or(written.clone(), |(message, _)| message));
                (latest.id, same, latest.version)
            }
        };
        Ok(message
            .and_then(|it| Reader::new(&it, version, self.options).map_err(|problem| unusable(id, &problem))))
    }

    fn writer(&self, topic: &str, schema: &Schema) -> Result<(i32, Writer), Error> {
        let declared = Declared::new(schema, self.options).map_err(unwritable)?;
        let chosen = self.registry.choose(topic, Some(&declared.name), &declared.text)?;
        let Some(given) = &chosen.schema else { return Ok((chosen.id, declared.writer)) };
        let writer = Writer::fit(schema, &declared.name, &compile(given)?, chosen.strict, self.options);
        let refuse = |problem| unwritable(format!("it does not fit schema {}: {problem}", given.id));
        Ok((chosen.id, writer.map_err(refuse)?))
    }
}

fn compile(schema: &Registered) -> Outcome<Compiled> {
    let imports = schema.imports.iter().map(|import| (import.name.as_str(), import.text.as_str()));
    Compiled::new(&schema.text, imports).map_err(|problem| unusable(schema.id, &problem))
}

fn unusable(id: SchemaId, problem: &str) -> Error {
    Error::record(format!("schema {id} cannot be used: {problem}"))
}

fn unwritable(problem: String) -> Error {
    Error::record(format!("cannot write this as Protobuf: {problem}"))
}
