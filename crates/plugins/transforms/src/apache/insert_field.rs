//! `InsertField` adds the record's topic, partition, offset or timestamp, or a fixed text, as fields.

use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::java::Entry;
use culvert_record::{Arena, Definition, Field, Logical, Record, Schema, Type, Value};

use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot};

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.InsertField");

keys! {
    KEYS;
    /// The field for the topic. Each such field is optional, unless `!` follows its name.
    TOPIC: Text = Key::new("topic.field");
    /// The field for the partition.
    PARTITION: Text = Key::new("partition.field");
    /// The field for the offset.
    OFFSET: Text = Key::new("offset.field");
    /// The field for the record's timestamp.
    TIMESTAMP: Text = Key::new("timestamp.field");
    /// The field for `static.value`.
    STATIC_FIELD: Text = Key::new("static.field");
    /// A fixed text.
    STATIC_VALUE: Text = Key::new("static.value");
    /// Whether a null field of a struct gives way to its schema's default. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

/// What a new field holds.
#[derive(Clone, Copy, PartialEq)]
enum Inserted {
    Topic,
    Partition,
    Offset,
    Timestamp,
    Static,
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let choices = [
        (TOPIC, Inserted::Topic, Definition::new(Type::String)),
        (PARTITION, Inserted::Partition, Definition::new(Type::Int32)),
        (OFFSET, Inserted::Offset, Definition::new(Type::Int64)),
        (TIMESTAMP, Inserted::Timestamp, Logical::Timestamp.into()),
        (STATIC_FIELD, Inserted::Static, Definition::new(Type::String)),
    ];
    let additions = choices.into_iter().filter_map(|(key, inserted, definition)| {
        let written = section.get(&key)?;
        let name = written.strip_suffix(['!', '?']).unwrap_or(written).to_owned();
        let schema = Definition { optional: !written.ends_with('!'), ..definition }.into();
        Some((Field { name, schema }, inserted))
    });
    let additions: Vec<_> = additions.collect();
    if additions.is_empty() {
        let others = "`topic.field`, `partition.field`, `offset.field` or `timestamp.field`";
        section.error(&STATIC_FIELD, format_args!("there is nothing to insert; set this key, or {others}"));
    }
    match (section.is_set(&STATIC_FIELD), section.is_set(&STATIC_VALUE)) {
        (true, false) => section.error(&STATIC_VALUE, "this key is required with `static.field`"),
        (false, true) => section.warn(&STATIC_VALUE, "has no effect without `static.field`"),
        _ => {}
    }
    let use_defaults = plugin::uses_defaults(section);
    let [timed, untimed] = [true, false].map(|has_timestamp| {
        Reshaper::new(Additions { fields: additions.clone(), has_timestamp }, use_defaults)
    });
    let text = section.get(&STATIC_VALUE).unwrap_or_default().to_owned();
    Some(copies(InsertField { part, text, timed, untimed }))
}

#[derive(Clone)]
struct InsertField {
    part: Part,
    text: String,
    timed: Reshaper<Additions>,
    untimed: Reshaper<Additions>,
}

impl Transform for InsertField {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let Record { topic, partition, offset, timestamp, .. } = *record;
        let datum = self.part.of(record);
        if matches!(datum.value, Value::Null) {
            return Ok(Verdict::Keep);
        }
        let time = if datum.schema.is_some() { Value::Timestamp } else { Value::Int64 };
        let fields = if timestamp.is_some() { &mut self.timed } else { &mut self.untimed };
        *datum = fields.apply(*datum, arena, |inserted, _| {
            Ok(match inserted {
                Inserted::Topic => Value::String(topic),
                Inserted::Partition if partition < 0 => Value::Null,
                Inserted::Partition => Value::Int32(partition),
                Inserted::Offset if offset < 0 => {
                    return Err(Error::config("a source's record has no offset; remove `offset.field`"));
                }
                Inserted::Offset => Value::Int64(offset),
                Inserted::Timestamp => timestamp.map_or(Value::Null, time),
                Inserted::Static => Value::String(arena.alloc_str(&self.text)),
            })
        })?;
        Ok(Verdict::Keep)
    }
}

#[derive(Clone)]
struct Additions {
    fields: Vec<(Field, Inserted)>,
    /// Without a timestamp, a map gets no entry for it.
    has_timestamp: bool,
}

impl Rule for Additions {
    type Edit = Inserted;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<Inserted>, Error> {
        let added = self.fields.iter().cloned();
        let added = added.map(|(field, inserted)| Column::added(field, inserted));
        Ok(Outline::like(schema, Column::all(schema).chain(added)).required())
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<Inserted>> {
        let mut draft = MapDraft::copy_of(entries);
        for (field, inserted) in &self.fields {
            if self.has_timestamp || *inserted != Inserted::Timestamp {
                draft.put(&field.name, Some(*inserted));
            }
        }
        draft.finish()
    }
}
