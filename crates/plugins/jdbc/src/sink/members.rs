//! Which of a record's fields make a row's key, and which its values.

use culvert_error::Error;
use culvert_record::{Definition, Schema, Type};

use super::fields::Origin;
use super::keys::KeyMode;
use super::{JdbcSink, plain_json};

#[derive(Clone)]
pub struct Member<'a> {
    pub name: &'a str,
    pub schema: Schema,
    pub origin: Origin,
}

pub struct Members<'a> {
    pub keys: Vec<Member<'a>>,
    pub values: Vec<Member<'a>>,
}

impl Member<'_> {
    /// A member of plain JSON goes to its column in any case, so the config names it in any case too.
    fn is_called(&self, name: &str) -> bool {
        self.name == name
            || (plain_json::is_any(&self.schema) && self.name.to_lowercase() == name.to_lowercase())
    }
}

impl<'a> Members<'a> {
    /// `key` is the record's, if the row's comes from that. The error is the record's fault.
    pub fn of(
        topic: &str,
        key: Option<&'a Schema>,
        value: Option<&'a Schema>,
        sink: &'a JdbcSink,
    ) -> Result<Self, Error> {
        let rules = &sink.rules;
        let mut values = match value {
            Some(schema) if schema.ty == Type::String => {
                vec![Member { name: &rules.string_column, schema: schema.clone(), origin: Origin::Value }]
            }
            Some(schema) => fields(schema, Origin::ValueField),
            None => Vec::new(),
        };
        let is_written =
            |member: &Member<'_>| rules.filter.takes(topic, member.name, plain_json::is_any(&member.schema));
        let mut keys = keys(key, &values, sink)?;
        if sink.events.is_some() && rules.key_fields.is_empty() {
            keys.retain(is_written);
        }
        values.retain(|member| is_written(member) && !keys.iter().any(|key| member.is_called(key.name)));
        Ok(Self { keys, values })
    }
}

fn fields(schema: &Schema, origin: fn(usize) -> Origin) -> Vec<Member<'_>> {
    let mut members = Vec::new();
    for (index, field) in schema.fields().iter().enumerate() {
        members.push(Member { name: &field.name, schema: field.schema.clone(), origin: origin(index) });
    }
    members
}

fn keys<'a>(
    key: Option<&'a Schema>,
    values: &[Member<'a>],
    sink: &'a JdbcSink,
) -> Result<Vec<Member<'a>>, Error> {
    match (sink.rules.key_mode, key, &sink.rules.key_fields[..]) {
        (KeyMode::Kafka, _, names) => {
            let sources = [
                (Type::String, Origin::Topic),
                (Type::Int32, Origin::Partition),
                (Type::Int64, Origin::Offset),
            ];
            let member = |(name, (ty, origin)): (&'a String, _)| Member {
                name,
                schema: Definition::new(ty).into(),
                origin,
            };
            Ok(names.iter().zip(sources).map(member).collect())
        }
        (KeyMode::RecordValue, ..) => listed(values, "value", sink),
        (_, Some(key), _) if matches!(key.ty, Type::Struct(_)) => {
            listed(&fields(key, Origin::KeyField), "key", sink)
        }
        (_, Some(key), [name]) => Ok(vec![Member { name, schema: key.clone(), origin: Origin::Key }]),
        (_, Some(_), _) => Err(Error::wrong_type(format!(
            "the record's key is no struct, so `{}` must name one column for it",
            sink.names.key_fields
        ))),
        (_, None, _) => Ok(Vec::new()),
    }
}

/// Those of `all` that the config lists for the key. Debezium's sink keeps the record's order, and the others the list's.
fn listed<'a>(all: &[Member<'a>], side: &str, sink: &JdbcSink) -> Result<Vec<Member<'a>>, Error> {
    let names = &sink.rules.key_fields;
    let is_listed = |member: &Member<'_>| names.iter().any(|name| member.is_called(name));
    // Debezium's sink may list the keys of several tables. A name can be spared only if that narrows no key.
    let is_whole_key = sink.events.is_some() && side == "key" && all.iter().all(is_listed);
    if names.is_empty() || is_whole_key {
        return Ok(all.to_vec());
    }
    let is_plain = all.iter().all(|member| plain_json::is_any(&member.schema));
    let error = if is_plain { Error::record } else { Error::wrong_schema };
    let mut found = Vec::new();
    for name in names {
        let member = all.iter().find(|member| member.is_called(name)).ok_or_else(|| {
            error(format!(
                "the record's {side} has no field `{name}`, which `{}` lists",
                sink.names.key_fields
            ))
        })?;
        found.push(member.clone());
    }
    Ok(if sink.events.is_some() {
        all.iter().filter(|member| is_listed(member)).cloned().collect()
    } else {
        found
    })
}
