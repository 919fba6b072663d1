//! Connect values, from Avro's binary form.

use culvert_error::Error;
use culvert_record::{Arena, Datum, Schema, Value};

use super::decoding::Decoding;
use super::input::Input;
use super::packer::Packer;
use super::plan::{Planner, RecordPlan, Step};
use crate::vocabulary::ANYTHING;
use crate::{AvroSchema, Options};

/// Reads the data of one Avro schema.
#[derive(Debug)]
pub struct Decoder {
    writer: AvroSchema,
    schema: Option<Schema>,
    root: Step,
    records: Vec<RecordPlan>,
    misfit: Option<String>,
    replaces_nulls: bool,
}

impl Decoder {
    /// Compiles a decoder for what `writer` wrote. Values have the types of `reader`, or else of `writer`.
    /// For `version`, see [`AvroSchema::to_connect`].
    pub fn new(
        writer: AvroSchema,
        reader: Option<&AvroSchema>,
        version: Option<i32>,
        options: Options,
    ) -> Result<Self, Error> {
        let reader = reader.unwrap_or(&writer);
        let schema = reader.to_connect(version, options)?;
        let mut planner = Planner::new(&writer, reader);
        let root = planner.step(writer.root(), reader.root(), &schema);
        let Planner { records, misfit, .. } = planner;
        let schema = (reader[reader.root()].kind.label() != ANYTHING).then_some(schema);
        Ok(Self { writer, schema, root, records, misfit, replaces_nulls: options.replaces_nulls })
    }

    /// The schema that the data was written with.
    pub fn writer(&self) -> &AvroSchema {
        &self.writer
    }

    /// The schema of the values; `None` for schemaless data.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// Why the reader's schema cannot take all that the writer's allows, if that is so.
    pub fn misfit(&self) -> Option<&str> {
        self.misfit.as_deref()
    }

    /// The shortcut for values that only go into an Avro or Parquet file, if the schema has one.
    pub fn packer(&self) -> Option<Packer> {
        if self.replaces_nulls { None } else { Packer::new(&self.root, &self.records) }
    }

    /// Reads one value, which borrows its strings and bytes. As in Java, any bytes after it are ignored.
    #[inline]
    pub fn decode<'a>(&self, mut bytes: &'a [u8], arena: &'a Arena) -> Result<Datum<'a>, Error> {
        self.decode_next(&mut bytes, arena)
    }

    /// Reads the first of several values, and moves `bytes` past it.
    #[inline]
    pub fn decode_next<'a>(&self, bytes: &mut &'a [u8], arena: &'a Arena) -> Result<Datum<'a>, Error> {
        let mut decoding = Decoding {
            writer: &self.writer,
            records: &self.records,
            replaces_nulls: self.replaces_nulls,
            input: Input::new(bytes),
            arena,
        };
        let value = decoding.value(&self.root, 0).map_err(|error| *error)?;
        *bytes = decoding.input.bytes;
        let schema = self.schema.as_ref().map(|schema| match value {
            Value::Struct(record) => record.schema,
            _ => arena.keep(schema.clone()),
        });
        Ok(Datum { schema, value })
    }
}
