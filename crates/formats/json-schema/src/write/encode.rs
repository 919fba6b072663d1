//! Writes a value as JSON. Unions and maps are laid out here; the rest is as `JsonConverter` writes it.

use bumpalo::Bump;
use culvert_json as json;
use culvert_record::java::Entry;
use culvert_record::{Datum, Schema, Struct, Type, Value};

use crate::names;
use crate::options::Options;

/// Appends the payload. An error says what does not fit.
pub fn encode(out: &mut Vec<u8>, schema: &Schema, value: Value<'_>, options: Options) -> Result<(), String> {
    Encoder { out, options }.value(schema, value)
}

struct Encoder<'o> {
    out: &'o mut Vec<u8>,
    options: Options,
}

impl Encoder<'_> {
    fn value(&mut self, schema: &Schema, value: Value<'_>) -> Result<(), String> {
        match (&schema.ty, value) {
            (_, Value::Null) => match schema.default_for_null(self.options.replaces_nulls) {
                Some(default) => match default.value(&Bump::new()) {
                    Value::Null => self.plain(None, Value::Null),
                    default => self.value(schema, default),
                },
                None if schema.optional => self.plain(None, Value::Null),
                None => Err("a required value is null".to_owned()),
            },
            (Type::Array(schema), Value::Array(items)) => {
                self.list(*b"[]", items, |this, &item| this.value(schema, item))
            }
            (Type::Map { keys, values }, Value::Map(entries)) => self.map(keys, values, entries),
            (Type::Struct(_), Value::Struct(union)) if names::is_union(union.schema) => {
                match union.fields().find(|(_, value)| *value != Value::Null) {
                    Some((branch, value)) => self.value(&branch.schema, value),
                    None if schema.optional => self.plain(None, Value::Null),
                    None => Err("a required union has no branch set".to_owned()),
                }
            }
            (Type::Struct(_), Value::Struct(record)) => self.record(record),
            (Type::Bytes, Value::Decimal(_)) if self.options.numeric_decimals => self.plain(None, value),
            _ => self.plain(Some(schema), value),
        }
    }

    fn plain(&mut self, schema: Option<&Schema>, value: Value<'_>) -> Result<(), String> {
        json::write(self.out, Datum { schema, value }).map_err(|error| error.to_string())
    }

    fn map(&mut self, keys: &Schema, values: &Schema, entries: &[Entry<'_>]) -> Result<(), String> {
        if names::are_names(keys) {
            return self.list(*b"{}", entries, |this, &(key, value)| {
                this.value(keys, key)?;
                this.out.push(b':');
                this.value(values, value)
            });
        }
        self.list(*b"[]", entries, |this, &(key, value)| {
            this.list(*b"{}", [("key", keys, key), ("value", values, value)], Self::member)
        })
    }

    /// A required field that is null is left out, as it was when it was read.
    fn record(&mut self, record: &Struct<'_>) -> Result<(), String> {
        let members = record.fields().map(|(field, value)| (field.name.as_str(), &field.schema, value));
        let members = members.filter(|(_, schema, value)| {
            *value != Value::Null || schema.optional || schema.default.is_some()
        });
        self.list(*b"{}", members, Self::member)
    }

    fn member(&mut self, (name, schema, value): (&str, &Schema, Value<'_>)) -> Result<(), String> {
        json::write_string(self.out, name);
        self.out.push(b':');
        self.value(schema, value).map_err(|problem| format!("field `{name:.64}`: {problem}"))
    }

    fn list<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl IntoIterator<Item = T>,
        mut write_item: impl FnMut(&mut Self, T) -> Result<(), String>,
    ) -> Result<(), String> {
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
