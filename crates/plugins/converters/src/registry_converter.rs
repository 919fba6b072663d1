//! The converter for any format whose schemas are in a registry.
//!
//! It takes the schema's id off a message or puts it on, asks the registry once for each schema, and caches what the
//! [`RegistryFormat`] compiles from the answer.

use culvert_config::Section;
use culvert_error::Error;
use culvert_plugin::{Converter, Factory, Form, Side, factory};
use culvert_record::{Arena, Datum, Packing, Schema};
use culvert_schema_registry::{Cache, Chosen, Format, Registered, Registry, SchemaId, frame, unframe};

/// What differs between Avro, Protobuf and JSON Schema. Each task has an instance.
pub(crate) trait RegistryFormat: 'static {
    /// The registry's name for the format.
    const FORMAT: Format;

    /// The values of the format's own keys.
    type Options: Copy + Send + Sync;
    /// Which of a schema's types a message has. It is `()` where a schema has only one.
    type TypePath: Clone + Default + PartialEq;
    /// What is compiled to read the messages of one type.
    type Reader;
    /// What [`Self::generate`] hands on to [`Self::writer`].
    type Draft;
    /// What is compiled to write the values of one Connect schema.
    type Writer;

    fn read_options(section: &Section<'_>) -> Self::Options;

    fn new(options: Self::Options, registry: &Registry) -> Self;

    /// As [`Converter::allow_packed`].
    fn allow_packed(&mut self, _packing: Packing) {}

    /// Takes what follows the schema's id, sets `path` from it, and returns the payload.
    #[inline]
    fn read_type_path<'a>(
        _lookup: Lookup<'_>,
        after_id: &'a [u8],
        _path: &mut Self::TypePath,
    ) -> Result<&'a [u8], Error> {
        Ok(after_id)
    }

    /// After an error, the next message of this type is given another try.
    fn reader(&mut self, lookup: Lookup<'_>, path: &Self::TypePath) -> Result<Cached<Self::Reader>, Error>;

    /// Reads the payload of a message of the schema `id`.
    fn read<'a>(
        &mut self,
        reader: &Self::Reader,
        id: SchemaId,
        payload: &'a [u8],
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Error>;

    /// Whether `datum` is written as Kafka's null.
    fn is_tombstone(datum: &Datum<'_>) -> Result<bool, Error>;

    /// The format's schema for a Connect schema.
    fn generate(&self, schema: Option<&Schema>) -> Result<Generated<Self::Draft>, Error>;

    /// `chosen` is the registry's answer to the `generated` schema.
    fn writer(&self, generated: Generated<Self::Draft>, chosen: &Chosen) -> Result<Self::Writer, Error>;

    /// Appends all that follows the schema's `id` in a message.
    fn write(&self, writer: &Self::Writer, id: i32, datum: Datum<'_>, out: &mut Vec<u8>)
    -> Result<(), Error>;
}

/// A result whose error is cached too: a schema that cannot be used stays so, and its records cost no more than others.
pub(crate) type Cached<T> = Result<T, Error>;

/// A schema that was generated from a Connect schema.
pub(crate) struct Generated<Draft> {
    /// The full name of its root type, for the subject name strategies.
    pub record_name: Option<String>,
    pub text: String,
    pub draft: Draft,
}

/// The questions to the registry about one message.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    registry: &'a Registry,
    pub topic: &'a str,
    /// The id that the message starts with.
    pub id: SchemaId,
}

/// The schema whose types a message's value gets.
pub(crate) struct ReaderSchema {
    pub id: SchemaId,
    pub version: Option<i32>,
    /// The subject's latest schema, under `use.latest.version`. Otherwise a message is read under its own.
    pub latest: Option<Registered>,
}

impl Lookup<'_> {
    /// The schema that the message was written with.
    pub fn writer_schema(self) -> Result<Registered, Error> {
        self.registry.schema(self.topic, self.id)
    }

    /// `record_name` is the full name of the message's type in `written`, its [writer's schema](Self::writer_schema).
    pub fn reader_schema(
        self,
        record_name: Option<&str>,
        written: &Registered,
    ) -> Result<ReaderSchema, Error> {
        if let Some(latest) = self.registry.reader_schema(self.topic, record_name)? {
            return Ok(ReaderSchema { id: latest.id, version: latest.version, latest: Some(latest) });
        }
        let version = self.registry.version(self.topic, record_name, written)?;
        Ok(ReaderSchema { id: self.id, version, latest: None })
    }
}

/// The error for a registered schema that a format cannot compile or map.
pub(crate) fn unusable(id: SchemaId, problem: &str) -> Error {
    Error::record(format!("schema {id} cannot be used: {problem}"))
}

/// The `configure` of the format's plug-in.
pub(crate) fn configure<F: RegistryFormat>(
    section: &Section<'_>,
    side: Side,
) -> Option<Factory<dyn Converter>> {
    let options = F::read_options(section);
    let registry = Registry::configure(section, side, F::FORMAT)?;
    Some(converters::<F>(options, registry))
}

/// Makes each task's converter.
pub(crate) fn converters<F: RegistryFormat>(
    options: F::Options,
    registry: Registry,
) -> Factory<dyn Converter> {
    factory::<dyn Converter>(move || {
        Box::new(RegistryConverter {
            format: F::new(options, &registry),
            registry: registry.clone(),
            readers: registry.cache(),
            reader_key: (SchemaId::Number(0), F::TypePath::default()),
            writers: registry.cache(),
            schemaless_writers: registry.cache(),
            written: Vec::new(),
        })
    })
}

struct RegistryConverter<F: RegistryFormat> {
    format: F,
    registry: Registry,
    readers: Cache<(SchemaId, F::TypePath), Cached<F::Reader>>,
    /// The key in `readers` of the message in hand, kept to spare an allocation.
    reader_key: (SchemaId, F::TypePath),
    /// Each writer follows the id of its schema.
    writers: Cache<Schema, (i32, F::Writer)>,
    schemaless_writers: Cache<(), (i32, F::Writer)>,
    written: Vec<u8>,
}

impl<F: RegistryFormat> Converter for RegistryConverter<F> {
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
        let (id, after_id) = unframe(message)?;
        let lookup = Lookup { registry: &self.registry, topic, id };
        self.reader_key.0 = id;
        let payload = F::read_type_path(lookup, after_id, &mut self.reader_key.1)?;
        let compile = || self.format.reader(lookup, &self.reader_key.1);
        match self.readers.get_or_make(topic, &self.reader_key, compile)? {
            Ok(reader) => self.format.read(reader, id, payload, arena),
            Err(error) => Err(error.clone()),
        }
    }

    fn allow_packed(&mut self, packing: Packing) {
        self.format.allow_packed(packing);
    }

    fn probe(&self) -> Result<(), Error> {
        self.registry.probe()
    }

    fn write<'a>(&'a mut self, topic: &str, datum: Datum<'a>) -> Result<Option<&'a [u8]>, Error> {
        if F::is_tombstone(&datum)? {
            return Ok(None);
        }
        let compile = || {
            let generated = self.format.generate(datum.schema)?;
            let chosen = self.registry.choose(topic, generated.record_name.as_deref(), &generated.text)?;
            Ok((chosen.id, self.format.writer(generated, &chosen)?))
        };
        let (id, writer) = match datum.schema {
            Some(schema) => self.writers.get_or_make(topic, schema, compile)?,
            None => self.schemaless_writers.get_or_make(topic, &(), compile)?,
        };
        self.written.clear();
        frame(&mut self.written, *id);
        self.format.write(writer, *id, datum, &mut self.written)?;
        Ok(Some(&self.written))
    }
}
