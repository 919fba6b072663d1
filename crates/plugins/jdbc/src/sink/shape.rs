//! The columns that records of one topic and one pair of schemas have.

use std::sync::Arc;

use culvert_error::Error;
use culvert_record::{Datum, Record, Schema, Value};

use super::JdbcSink;
use super::fields::{Field, Origin};
use super::keys::KeyMode;
use super::members::{Member, Members};
use super::plain_json::{self, ObjectSchemas};
use crate::databases::TableName;
use crate::write_target::Action;

/// More than this, and the known shapes are forgotten.
pub const MAX_SHAPES: usize = 256;

pub struct Shape {
    /// Unique in a task.
    pub id: u64,
    /// The tables that the topic may stand for.
    pub tables: Vec<TableName>,
    pub action: Action,
    /// The key's come first.
    pub fields: Vec<Field>,
    pub key_count: usize,
    /// Whether it deletes every row. It then has no fields.
    pub is_truncation: bool,
}

/// The shapes that a task has met.
#[derive(Default)]
pub struct Shapes {
    known: Vec<(Signature, Arc<Shape>)>,
    last: usize,
    next_id: u64,
    plain_keys: ObjectSchemas,
    plain_values: ObjectSchemas,
}

struct Signature {
    topic: String,
    /// The values in a change event's `source` that name the table.
    source: Vec<String>,
    key: Option<Schema>,
    /// `None` for a tombstone.
    value: Option<Schema>,
    /// The places of the value's fields that hold Debezium's placeholder.
    unavailable: Vec<usize>,
}

impl Shapes {
    #[inline]
    pub fn of(
        &mut self,
        record: &Record<'_>,
        source: &[&str],
        sink: &JdbcSink,
    ) -> Result<&Arc<Shape>, Error> {
        let rules = &sink.rules;
        let key = match rules.key_mode {
            KeyMode::RecordKey => Some(key_schema(record.key, &mut self.plain_keys, sink)?),
            _ => None,
        };
        let value = value_schema(record.value, rules.deletes, &mut self.plain_values)?;
        let unavailable = match rules.action {
            Action::Upsert | Action::Update => sink.placeholder.places(record.value.value),
            Action::Insert | Action::Delete => Vec::new(),
        };
        let fits = |(known, _): &(Signature, _)| {
            known.topic == record.topic
                && known.value.as_ref() == value
                && known.key.as_ref() == key
                && known.unavailable.iter().eq(&unavailable)
                && known.source.iter().eq(source)
        };
        if !self.known.get(self.last).is_some_and(fits) {
            self.last = match self.known.iter().position(fits) {
                Some(index) => index,
                None => {
                    let (topic, key, value) = (record.topic.to_owned(), key.cloned(), value.cloned());
                    self.add(Signature { topic, source: owned(source), key, value, unavailable }, sink)?
                }
            };
        }
        Ok(&self.known[self.last].1)
    }

    /// A shape of its own for each truncation, so that no other record joins its run.
    pub fn truncation(&mut self, topic: &str, source: &[&str], sink: &JdbcSink) -> Result<Arc<Shape>, Error> {
        self.next_id += 1;
        Ok(Arc::new(Shape {
            id: self.next_id,
            tables: tables(topic, &owned(source), sink)?,
            action: Action::Delete,
            fields: Vec::new(),
            key_count: 0,
            is_truncation: true,
        }))
    }

    #[cold]
    fn add(&mut self, signature: Signature, sink: &JdbcSink) -> Result<usize, Error> {
        self.next_id += 1;
        let shape = Shape::new(self.next_id, &signature, sink)?;
        if self.known.len() >= MAX_SHAPES {
            self.known.clear();
        }
        self.known.push((signature, Arc::new(shape)));
        Ok(self.known.len() - 1)
    }
}

impl Shape {
    fn new(id: u64, signature: &Signature, sink: &JdbcSink) -> Result<Self, Error> {
        let Signature { topic, source, key, value, unavailable } = signature;
        let (rules, names) = (&sink.rules, sink.names);
        let tables = tables(topic, source, sink)?;
        let Members { keys, values } = Members::of(topic, key.as_ref(), value.as_ref(), sink)?;
        if rules.key_fields.is_empty() && keys.iter().any(|key| plain_json::is_any(&key.schema)) {
            // A key that lacked one of its members would match many rows.
            return Err(Error::config(format!(
                "JSON without a schema does not say which members make the key; set `{}`",
                names.key_fields
            )));
        }
        let action = if value.is_some() { rules.action } else { Action::Delete };
        let problem = match (action, keys.len(), values.len()) {
            (_, 0, 0) => Some(format!("the record has no field to write; check `{}`", names.field_filter)),
            (Action::Update, _, 0) => {
                Some("the record has no field to update, apart from its key".to_owned())
            }
            (Action::Upsert | Action::Update | Action::Delete, 0, _) => {
                Some(format!("the record's key has no field, or `{}` leaves it none", names.field_filter))
            }
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(Error::record(problem));
        }
        let mut fields = Vec::new();
        for (index, Member { name, schema, origin }) in keys.iter().chain(&values).enumerate() {
            let mut field = Field::new(name, schema, *origin, sink).map_err(Error::record)?;
            field.place_in_value =
                value.as_ref().and_then(|value| value.fields().iter().position(|field| field.name == *name));
            field.is_unavailable = index >= keys.len()
                && matches!(origin, Origin::ValueField(place) if unavailable.contains(place));
            fields.push(field);
        }
        Ok(Self { id, tables, action, fields, key_count: keys.len(), is_truncation: false })
    }
}

fn tables(topic: &str, source: &[String], sink: &JdbcSink) -> Result<Vec<TableName>, Error> {
    let tables = sink.naming.parts(topic, source)?.tables(sink);
    if tables.is_empty() || tables.iter().flat_map(TableName::parts).any(|part| part.contains('\0')) {
        return Err(Error::record("the topic gives no valid name for a table"));
    }
    Ok(tables)
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

#[inline]
fn key_schema<'a>(
    key: Datum<'a>,
    plain: &'a mut ObjectSchemas,
    sink: &JdbcSink,
) -> Result<&'a Schema, Error> {
    match (key.value, key.schema) {
        (Value::Null, _) => {
            Err(Error::record(format!("the record has no key, and `{}` is record_key", sink.names.key_mode)))
        }
        (Value::Struct(fields), _) => Ok(fields.schema),
        (_, Some(schema)) => Ok(schema),
        (Value::Map(members), None) => Ok(plain.of(members)),
        (_, None) => Ok(&plain_json::ANY),
    }
}

#[inline]
fn value_schema<'a>(
    value: Datum<'a>,
    deletes: bool,
    plain: &'a mut ObjectSchemas,
) -> Result<Option<&'a Schema>, Error> {
    match (value.value, value.schema) {
        (Value::Struct(fields), _) => Ok(Some(fields.schema)),
        (Value::Map(members), None) => Ok(Some(plain.of(members))),
        (Value::Null, _) if deletes => Ok(None),
        (Value::Null, _) => Err(Error::record("the record has no value; `delete.enabled` deletes its row")),
        (Value::String(_) | Value::Utf16(_), Some(schema)) => Ok(Some(schema)),
        (other, schema) => {
            let found = other.type_name();
            let error = if schema.is_some() { Error::wrong_type } else { Error::record };
            Err(error(format!(
                "the value is {found}, and a row needs a struct or a JSON object; see `value.converter`"
            )))
        }
    }
}
