//! Writes values as compact JSON.

use bumpalo::Bump;
use culvert_error::Error;
use culvert_record::java::{self, Entry};
use culvert_record::{Datum, Decimal, Field, Logical, Schema, Struct, Type, Value};

use crate::append;
use crate::string::{write_string, write_utf16};
use crate::type_names::type_name;

/// A schema can make a small record stand for a huge one, by defaults and absent fields.
/// That stops at this many bytes.
pub(crate) const MAX_EXPANSION: usize = 256 << 20;

/// The choices in how a value is written.
#[derive(Clone, Copy)]
pub struct Style {
    /// Whether a Decimal is a number, and not the base64 of its unscaled integer.
    pub numeric_decimals: bool,
    /// Whether a null in an optional field gives way to the field's default.
    pub replaces_nulls: bool,
}

impl Style {
    const DEFAULT: Self = Self { numeric_decimals: false, replaces_nulls: false };
}

/// Appends `datum` as `JsonConverter` writes it with schemas off and default settings, except that a
/// tombstone is `null`. On failure `out` is as it was.
#[inline]
pub fn write(out: &mut Vec<u8>, datum: Datum<'_>) -> Result<(), Error> {
    write_styled(out, datum, Style::DEFAULT)
}

/// As [`write()`], in another style.
#[inline]
pub fn write_styled(out: &mut Vec<u8>, datum: Datum<'_>, style: Style) -> Result<(), Error> {
    if let Some(text) = datum.as_packed_json() {
        out.extend_from_slice(text);
        return Ok(());
    }
    let start = out.len();
    ValueWriter::new(out, style).value(datum.schema, &datum.value).inspect_err(|_| out.truncate(start))
}

pub(crate) struct ValueWriter<'o> {
    out: &'o mut Vec<u8>,
    start: usize,
    style: Style,
}

impl<'o> ValueWriter<'o> {
    #[inline]
    pub fn new(out: &'o mut Vec<u8>, style: Style) -> Self {
        Self { start: out.len(), out, style }
    }

    #[inline(always)]
    pub fn value(&mut self, schema: Option<&Schema>, value: &Value<'_>) -> Result<(), Error> {
        if let Some(schema) = schema.filter(|schema| !schema.ty.holds(*value)) {
            return self.null_or_mismatch(schema, value);
        }
        match *value {
            Value::Null => self.out.extend_from_slice(b"null"),
            Value::Boolean(true) => self.out.extend_from_slice(b"true"),
            Value::Boolean(false) => self.out.extend_from_slice(b"false"),
            Value::Int8(number) => self.integer(number.into()),
            Value::Int16(number) => self.integer(number.into()),
            Value::Int32(number) | Value::Date(number) | Value::Time(number) => self.integer(number.into()),
            Value::Int64(number) | Value::Timestamp(number) => self.integer(number),
            Value::Float32(number) if number.is_finite() => append(self.out, java::float(number)),
            Value::Float64(number) if number.is_finite() => append(self.out, java::float(number)),
            Value::Float32(_) | Value::Float64(_) => {
                append(self.out, format_args!("\"{}\"", java::text(*value)))
            }
            Value::String(text) => write_string(self.out, text),
            Value::Utf16(units) => write_utf16(self.out, units),
            Value::Bytes(bytes) => self.base64(bytes),
            Value::Decimal(decimal) => return self.decimal(schema, decimal),
            Value::Array(items) => return self.array(schema, items),
            Value::Map(entries) => return self.map(schema, entries),
            Value::Struct(record) => return self.record(record),
        }
        Ok(())
    }

    fn null_or_mismatch(&mut self, schema: &Schema, value: &Value<'_>) -> Result<(), Error> {
        match (value, schema.default_for_null(self.style.replaces_nulls)) {
            (Value::Null, Some(_)) if self.out.len() - self.start > MAX_EXPANSION => Err(too_many_defaults()),
            (Value::Null, Some(default)) => match default.value(&Bump::new()) {
                Value::Null => self.nested(None, value),
                default => self.nested(Some(schema), &default),
            },
            (Value::Null, None) if schema.optional => self.nested(None, value),
            (Value::Null, None) => {
                Err(Error::record("a required value is null; make its schema optional, or give it a default"))
            }
            _ => Err(Error::record(format!(
                "a value of type {} has a schema of type {}; fix the source or transform that made it",
                value.type_name(),
                type_name(&schema.ty)
            ))),
        }
    }

    /// [`Self::value`] for the places that are too rare to inline it.
    #[inline(never)]
    fn nested(&mut self, schema: Option<&Schema>, value: &Value<'_>) -> Result<(), Error> {
        self.value(schema, value)
    }

    #[inline]
    fn integer(&mut self, number: i64) {
        self.out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }

    fn base64(&mut self, bytes: &[u8]) {
        self.out.push(b'"');
        base64_simd::STANDARD.encode_append(bytes, self.out);
        self.out.push(b'"');
    }

    /// Base64 means nothing without the schema's scale, so a schemaless decimal is always a number.
    fn decimal(&mut self, schema: Option<&Schema>, decimal: &Decimal<'_>) -> Result<(), Error> {
        match schema.and_then(|schema| schema.logical()) {
            Some(Logical::Decimal { scale }) if !self.style.numeric_decimals => {
                let bump = Bump::new();
                let scaled = decimal.rescale(scale, &bump).ok_or_else(|| {
                    Error::record(format!(
                        "a Decimal of scale {} does not fit its schema's scale of {scale}; round it, or change the schema",
                        decimal.scale
                    ))
                })?;
                self.base64(scaled.unscaled);
            }
            _ => append(self.out, decimal),
        }
        Ok(())
    }

    fn array(&mut self, schema: Option<&Schema>, items: &[Value<'_>]) -> Result<(), Error> {
        let schema =
            if let Some(Type::Array(items)) = schema.map(|schema| &schema.ty) { Some(items) } else { None };
        self.list(*b"[]", items, |writer, item| writer.value(schema, item))
    }

    fn map(&mut self, schema: Option<&Schema>, entries: &[Entry<'_>]) -> Result<(), Error> {
        let (keys, values, is_object) = match schema.map(|schema| &schema.ty) {
            Some(Type::Map { keys, values }) => (Some(keys), Some(values), keys.ty == Type::String),
            _ => (None, None, entries.iter().all(|&(key, _)| Type::String.holds(key))),
        };
        if !is_object {
            return self.list(*b"[]", entries, |writer, (key, value)| {
                writer.list(*b"[]", [(keys, key), (values, value)], |writer, (schema, part)| {
                    writer.nested(schema, part)
                })
            });
        }
        self.list(*b"{}", entries, |writer, (key, value)| {
            match key {
                Value::String(name) => write_string(writer.out, name),
                Value::Null => write_string(writer.out, "null"),
                other => writer.nested(keys, other)?,
            }
            writer.out.push(b':');
            writer.value(values, value)
        })
    }

    fn record(&mut self, record: &Struct<'_>) -> Result<(), Error> {
        self.list(*b"{}", record.fields(), |writer, (field, value)| {
            write_string(writer.out, &field.name);
            writer.out.push(b':');
            writer.value(Some(&field.schema), &value).map_err(in_field(field))
        })
    }

    #[inline(always)]
    fn list<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl IntoIterator<Item = T>,
        mut write_item: impl FnMut(&mut Self, T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.out.push(open);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.out.push(b',');
            }
            write_item(self, item)?;
        }
        self.out.push(close);
        Ok(())
    }
}

/// Names the field in which a failure arose. The name is cut short, since it may come from a record.
pub(crate) fn in_field(field: &Field) -> impl FnOnce(Error) -> Error {
    |error| error.at(format_args!("field `{:.64}`", field.name))
}

#[cold]
pub(crate) fn too_many_defaults() -> Error {
    Error::record(format!(
        "with its schema's fields and defaults filled in, the record exceeds {} MiB; send smaller records",
        MAX_EXPANSION >> 20
    ))
}
