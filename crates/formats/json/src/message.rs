//! Whole messages of a topic, bare or in an envelope.

use culvert_error::Error;
use culvert_record::{Arena, Datum, Schema};

use crate::envelope::{EnvelopeReader, EnvelopeWriter};
use crate::rewriter::Rewriter;
use crate::scanner::{Scanner, text_of};
use crate::schemaless::{self, Orders};
use crate::typed::{Defaults, Fit, Typed};
use crate::writer::{Style, ValueWriter};

/// Where the schema of a message comes from.
#[derive(Clone)]
pub enum SchemaSource {
    /// Messages are plain JSON, and their values have no schema.
    Schemaless,
    /// Each message is `{"schema": …, "payload": …}`.
    Envelope {
        /// How many parsed schemas are kept.
        cache_size: usize,
        /// The setting to name in the advice for a message that is no envelope.
        setting: String,
    },
    /// Messages are plain JSON, and all have this schema.
    Fixed(Schema, Fit),
}

/// Reads messages.
pub struct MessageReader {
    schemas: Schemas,
    typed: Typed,
    orders: Orders,
}

/// A [`SchemaSource`], with what it remembers between messages.
enum Schemas {
    Schemaless,
    /// Schemaless, and given as [packed](Datum::packed_json) values.
    Packed(Box<Rewriter>),
    Envelope(EnvelopeReader),
    Fixed(Schema),
}

impl MessageReader {
    /// With `replaces_nulls`, a null in an optional field gives way to the field's default.
    pub fn new(source: SchemaSource, replaces_nulls: bool) -> Self {
        let (schemas, fit) = match source {
            SchemaSource::Schemaless => (Schemas::Schemaless, Fit::Convertible),
            SchemaSource::Envelope { cache_size, setting } => {
                (Schemas::Envelope(EnvelopeReader::new(cache_size, setting)), Fit::Convertible)
            }
            SchemaSource::Fixed(schema, fit) => (Schemas::Fixed(schema), fit),
        };
        let defaults = if replaces_nulls { Defaults::AlsoForNulls } else { Defaults::ForMissing };
        Self { schemas, typed: Typed { defaults, fit }, orders: Orders::default() }
    }

    /// Has schemaless values come [packed](Datum::packed_json), all but null.
    pub fn allow_packed(&mut self) {
        if let Schemas::Schemaless = self.schemas {
            self.schemas = Schemas::Packed(Box::default());
        }
    }

    /// The value of a message, which borrows from it. A blank message is null, unless it should be an envelope.
    pub fn read<'a>(&mut self, message: &'a [u8], arena: &'a Arena) -> Result<Datum<'a>, Error> {
        let mut scanner = Scanner::new(text_of(message)?, arena);
        let mut payload = |scanner: &mut Scanner<'a>, schema: Option<&'a Schema>| match schema {
            Some(schema) => self.typed.value(scanner, schema).map(|value| Datum::new(schema, value)),
            None => schemaless::read(scanner, &mut self.orders).map(Datum::schemaless),
        };
        let datum = match &mut self.schemas {
            Schemas::Envelope(envelopes) => envelopes.read(&mut scanner, payload)?,
            _ if scanner.peek().is_none() => Datum::NULL,
            Schemas::Fixed(schema) => payload(&mut scanner, Some(arena.keep(schema.clone())))?,
            Schemas::Schemaless => payload(&mut scanner, None)?,
            Schemas::Packed(rewriter) => match rewriter.rewrite(&mut scanner, &mut self.orders)? {
                b"null" => Datum::NULL,
                text => Datum::packed_json(text),
            },
        };
        // Java drops whatever follows the value. A zero byte is only how C ends a string.
        if scanner.peek().is_some() && scanner.rest().iter().any(|&byte| byte != 0) {
            scanner.end()?;
        }
        Ok(datum)
    }
}

/// Writes messages.
pub struct MessageWriter {
    style: Style,
    envelopes: Option<EnvelopeWriter>,
}

impl MessageWriter {
    /// A writer of plain JSON.
    pub fn bare(style: Style) -> Self {
        Self { style, envelopes: None }
    }

    /// A writer of `{"schema": …, "payload": …}`.
    pub fn enveloped(style: Style) -> Self {
        Self { style, envelopes: Some(EnvelopeWriter::default()) }
    }

    /// Appends the message for `datum`. A failure may leave a part of it in `out`.
    pub fn write(&mut self, out: &mut Vec<u8>, datum: Datum<'_>) -> Result<(), Error> {
        match &mut self.envelopes {
            Some(envelopes) => envelopes.write(out, datum, self.style),
            None => ValueWriter::new(out, self.style).value(datum.schema, &datum.value),
        }
    }
}
