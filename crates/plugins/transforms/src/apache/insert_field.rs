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

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Topic,
    Partition,
    Offset,
    Timestamp,
    Static,
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let choices = [
        (TOPIC, Source::Topic, Definition::new(Type::String)),
        (PARTITION, Source::Partition, Definition::new(Type::Int32)),
        (OFFSET, Source::Offset, Definition::new(Type::Int64)),
        (TIMESTAMP, Source::Timestamp, Logical::Timestamp.into()),
        (STATIC_FIELD, Source::Static, Definition::new(Type::String)),
    ];
    let additions = choices.into_iter().filter_map(|(key, source, definition)| {
        let written = section.get(&key)?;
        let name = written.strip_suffix(['!', '?']).unwrap_or(written).to_owned();
        let schema = Definition { optional: !written.ends_with('!'), ..definition }.into();
        Some((Field { name, schema }, source))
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
        *datum = fields.apply(*datum, arena, |source, _| {
            Ok(match source {
                Source::Topic => Value::String(topic),
                Source::Partition if partition < 0 => Value::Null,
                Source::Partition => Value::Int32(partition),
                Source::Offset if offset < 0 => {
                    return Err(Error::config("a source's record has no offset; remove `offset.field`"));
                }
                Source::Offset => Value::Int64(offset),
                Source::Timestamp => timestamp.map_or(Value::Null, time),
                Source::Static => Value::String(arena.alloc_str(&self.text)),
            })
        })?;
        Ok(Verdict::Keep)
    }
}

#[derive(Clone)]
struct Additions {
    fields: Vec<(Field, Source)>,
    /// Without a timestamp, a map gets no entry for it.
    has_timestamp: bool,
}

impl Rule for Additions {
    type Edit = Source;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<Source>, Error> {
        let added = self.fields.iter().cloned();
        let added = added.map(|(field, source)| Column { field, from: None, edit: Some(source) });
        Ok(Outline::like(schema, Column::all(schema).chain(added)).required())
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<Source>> {
        let mut draft = MapDraft::copy_of(entries);
        for (field, source) in &self.fields {
            if self.has_timestamp || *source != Source::Timestamp {
                draft.put(&field.name, Some(*source));
            }
        }
        draft.finish()
    }
}
