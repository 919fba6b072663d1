//! `{"schema": …, "payload": …}`. Every message repeats its schema, so both directions remember it.

use std::sync::Arc;

use culvert_error::Error;
use culvert_record::{Datum, Schema, Value};
use foldhash::HashMap;

use crate::scanner::{Scanner, Token};
use crate::schema;
use crate::writer::{Style, ValueWriter};

const MAX_CACHED_BYTES: usize = 1 << 20;

pub(crate) struct EnvelopeReader {
    /// The parsed schemas, by their text. The map starts afresh when full, which a topic's few schemas never make it.
    parsed: HashMap<Arc<str>, Schema>,
    parsed_bytes: usize,
    capacity: usize,
    last_read: Option<(Arc<str>, Schema)>,
    /// The full name of `schemas.enable`, for advice.
    schemas_key: String,
}

impl EnvelopeReader {
    pub fn new(capacity: usize, schemas_key: String) -> Self {
        Self { parsed: HashMap::default(), parsed_bytes: 0, capacity, last_read: None, schemas_key }
    }

    /// Reads an envelope, and leaves its payload to `read_payload`.
    pub fn read<'a>(
        &mut self,
        scanner: &mut Scanner<'a>,
        mut read_payload: impl FnMut(&mut Scanner<'a>, Option<&'a Schema>) -> Result<Datum<'a>, Error>,
    ) -> Result<Datum<'a>, Error> {
        if scanner.peek().is_none() || !matches!(scanner.token()?, Token::Object) {
            return Err(self.no_envelope());
        }
        let (mut schema, mut early_payload, mut datum) = (None, None, None);
        scanner.members(|scanner, name| {
            match (name, schema) {
                (Value::String("schema"), None) => schema = Some(self.schema(scanner)?),
                (Value::String("payload"), Some(schema)) => datum = Some(read_payload(scanner, schema)?),
                (Value::String("payload"), None) => {
                    early_payload = Some(scanner.clone());
                    scanner.skip()?;
                }
                _ => return Err(self.no_envelope()),
            }
            Ok(())
        })?;
        match (datum, early_payload, schema) {
            (Some(datum), ..) => Ok(datum),
            (None, Some(mut scanner), Some(schema)) => read_payload(&mut scanner, schema),
            _ => Err(self.no_envelope()),
        }
    }

    fn schema<'a>(&mut self, scanner: &mut Scanner<'a>) -> Result<Option<&'a Schema>, Error> {
        if !self.last_read.as_ref().is_some_and(|(text, _)| scanner.eat(text)) {
            if !matches!(scanner.peek(), Some(b'{' | b'n')) {
                return Err(self.no_envelope());
            }
            let mut start = scanner.clone();
            let text = scanner.source()?;
            self.last_read = match self.parsed.get_key_value(text) {
                Some((text, schema)) => Some((text.clone(), schema.clone())),
                None => schema::read(&mut start)?.map(|schema| self.remember(text.into(), schema)),
            };
        }
        Ok(self.last_read.as_ref().map(|(_, schema)| scanner.arena.keep(schema.clone())))
    }

    fn remember(&mut self, text: Arc<str>, schema: Schema) -> (Arc<str>, Schema) {
        self.parsed_bytes += text.len();
        if self.parsed.len() >= self.capacity || self.parsed_bytes > MAX_CACHED_BYTES {
            self.parsed.clear();
            self.parsed_bytes = text.len();
        }
        self.parsed.insert(text.clone(), schema.clone());
        (text, schema)
    }

    #[cold]
    fn no_envelope(&self) -> Error {
        Error::wrong_type(format!(
            "expected an object with just the members `schema` and `payload`; for plain JSON, set `{}=false`",
            self.schemas_key
        ))
    }
}

#[derive(Default)]
pub(crate) struct EnvelopeWriter {
    /// The latest schema, after its text.
    last_written: Option<(Vec<u8>, Schema)>,
}

impl EnvelopeWriter {
    pub fn write(&mut self, out: &mut Vec<u8>, datum: Datum<'_>, style: Style) -> Result<(), Error> {
        out.extend_from_slice(b"{\"schema\":");
        match (datum.schema, &self.last_written) {
            (None, _) => out.extend_from_slice(b"null"),
            (Some(schema), Some((text, last))) if schema == last => out.extend_from_slice(text),
            (Some(schema), _) => {
                let start = out.len();
                schema::write(out, schema, None, style)?;
                self.last_written = Some((out[start..].to_vec(), schema.clone()));
            }
        }
        out.extend_from_slice(b",\"payload\":");
        ValueWriter::new(out, style).value(datum.schema, &datum.value)?;
        out.push(b'}');
        Ok(())
    }
}
