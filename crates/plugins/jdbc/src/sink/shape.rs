//! The columns that records of one topic and one pair of schemas have.

use std::sync::Arc;

use culvert_error::Error;
use culvert_record::{Datum, Definition, Record, Schema, Type, Value};

use super::fields::{Field, Origin};
use super::keys::KeyMode;
use super::plain_json::{self, ObjectSchemas};
use super::rules::Rules;
use super::{JdbcSink, unavailable};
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
    key: Option<Schema>,
    /// `None` for a tombstone.
    value: Option<Schema>,
    /// The places of the value's fields that are [`unavailable`], and so are not written.
    left_out: Vec<usize>,
}

impl Shapes {
    #[inline]
    pub fn of(&mut self, record: &Record<'_>, sink: &JdbcSink) -> Result<&Arc<Shape>, Error> {
        let rules = &sink.rules;
        let key = match rules.key_mode {
            KeyMode::RecordKey => Some(key_schema(record.key, &mut self.plain_keys)?),
            _ => None,
        };
        let value = value_schema(record.value, rules.deletes, &mut self.plain_values)?;
        let left_out = match rules.action {
            Action::Upsert | Action::Update => unavailable::places(record.value.value),
            Action::Insert | Action::Delete => Vec::new(),
        };
        let fits = |(known, _): &(Signature, _)| {
            known.topic == record.topic
                && known.value.as_ref() == value
                && known.key.as_ref() == key
                && known.left_out.iter().eq(&left_out)
        };
        if !self.known.get(self.last).is_some_and(fits) {
            self.last = match self.known.iter().position(fits) {
                Some(index) => index,
                None => {
                    let (topic, key, value) = (record.topic.to_owned(), key.cloned(), value.cloned());
                    self.add(Signature { topic, key, value, left_out }, sink)?
                }
            };
        }
        Ok(&self.known[self.last].1)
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
    fn new(
        id: u64,
        Signature { topic, key, value, left_out }: &Signature,
        sink: &JdbcSink,
    ) -> Result<Self, Error> {
        let rules = &sink.rules;
        let tables = sink.naming.parts(topic)?.tables(sink);
        let mut values = match value {
            Some(schema) if schema.ty == Type::String => vec![(&*rules.string_column, schema, Origin::Value)],
            Some(schema) => members(schema, Origin::ValueField),
            None => Vec::new(),
        };
        let coordinates = [Type::String, Type::Int32, Type::Int64].map(|ty| Definition::new(ty).into());
        let keys = key_members(rules, key.as_ref(), &values, &coordinates).map_err(Error::record)?;
        if rules.key_fields.is_empty() && keys.iter().any(|(_, schema, _)| plain_json::is_any(schema)) {
            // A key that lacked one of its members would match many rows.
            return Err(Error::config(
                "JSON without a schema does not say which members make the key; set `pk.fields`",
            ));
        }
        values.retain(|member| {
            !keys.iter().any(|(key, ..)| is_called(member, key))
                && !matches!(member.2, Origin::ValueField(place) if left_out.contains(&place))
                && (rules.whitelist.is_empty()
                    || rules.whitelist.iter().any(|listed| is_called(member, listed)))
        });
        let action = if value.is_some() { rules.action } else { Action::Delete };
        let problem = match (action, keys.len(), values.len()) {
            (_, 0, 0) => Some("the record has no field to write; check `fields.whitelist`"),
            (Action::Update, _, 0) => Some("the record has no field to update, apart from its key"),
            (Action::Upsert | Action::Update | Action::Delete, 0, _) => Some("the record's key has no field"),
            _ if tables.is_empty() || topic.contains('\0') => {
                Some("the topic gives no valid name for a table")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(Error::record(problem));
        }
        let field = |&(name, schema, origin): &Member<'_>| {
            let place_in_value =
                value.as_ref().and_then(|value| value.fields().iter().position(|field| field.name == name));
            Ok(Field { place_in_value, ..Field::new(name, schema, origin, sink)? })
        };
        let fields =
            keys.iter().chain(&values).map(field).collect::<Result<_, String>>().map_err(Error::record)?;
        Ok(Self { id, tables, action, fields, key_count: keys.len() })
    }
}

type Member<'a> = (&'a str, &'a Schema, Origin);

/// A member of plain JSON goes to its column in any case, so the config names it in any case too.
fn is_called((own, schema, _): &Member<'_>, name: &str) -> bool {
    *own == name || (plain_json::is_any(schema) && own.to_lowercase() == name.to_lowercase())
}

fn members(schema: &Schema, origin: fn(usize) -> Origin) -> Vec<Member<'_>> {
    schema
        .fields()
        .iter()
        .enumerate()
        .map(|(index, field)| (&*field.name, &field.schema, origin(index)))
        .collect()
}

fn key_members<'a>(
    rules: &'a Rules,
    key: Option<&'a Schema>,
    values: &[Member<'a>],
    coordinates: &'a [Schema; 3],
) -> Result<Vec<Member<'a>>, String> {
    let listed = |all: &[Member<'a>], side: &str| {
        let find = |name: &String| {
            let found = all.iter().copied().find(|member| is_called(member, name));
            found.ok_or_else(|| format!("the record's {side} has no field `{name}`, which `pk.fields` lists"))
        };
        if rules.key_fields.is_empty() {
            Ok(all.to_vec())
        } else {
            rules.key_fields.iter().map(find).collect()
        }
    };
    match (rules.key_mode, key, &rules.key_fields[..]) {
        (KeyMode::Kafka, _, names) => {
            let sources = coordinates.iter().zip([Origin::Topic, Origin::Partition, Origin::Offset]);
            Ok(names.iter().zip(sources).map(|(name, (schema, origin))| (&**name, schema, origin)).collect())
        }
        (KeyMode::RecordValue, ..) => listed(values, "value"),
        (_, Some(key), _) if matches!(key.ty, Type::Struct(_)) => {
            listed(&members(key, Origin::KeyField), "key")
        }
        (_, Some(key), [name]) => Ok(vec![(name, key, Origin::Key)]),
        (_, Some(_), _) => {
            Err("the record's key is no struct, so `pk.fields` must name one column for it".to_owned())
        }
        (_, None, _) => Ok(Vec::new()),
    }
}

#[inline]
fn key_schema<'a>(key: Datum<'a>, plain: &'a mut ObjectSchemas) -> Result<&'a Schema, Error> {
    match (key.value, key.schema) {
        (Value::Null, _) => Err(Error::record("the record has no key, and `pk.mode` is record_key")),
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
        (other, _) => {
            let found = other.type_name();
            Err(Error::record(format!("the value is {found}, and a row needs a struct or a JSON object")))
        }
    }
}
