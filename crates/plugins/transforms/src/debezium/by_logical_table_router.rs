//! `ByLogicalTableRouter` sends the events of several tables, such as shards, to one topic, and keeps their keys apart.

use std::fmt::Write;

use culvert_config::key_type::{Ignored, Text};
use culvert_config::{Key, Section, choices, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Datum, Definition, Field, Record, Schema, Struct, Type, Value};

use super::{AFTER, BEFORE, ENVELOPE_SUFFIX, envelope};
use crate::memo::{BySchema, ByTopic};
use crate::plugin::{Classes, Configured, copies};
use crate::renaming::Renaming;
use crate::reshape::{Column, Outline, Reshaper, Rule, struct_datum};

pub(super) const CLASSES: Classes =
    &[&TransformPlugin { class: "io.debezium.transforms.ByLogicalTableRouter", keys: KEYS, configure }];

choices! {
    /// What becomes of the characters that Avro forbids in a name.
    pub(crate) enum Adjustment { None = "none", Avro = "avro", AvroUnicode = "avro_unicode" }
}

keys! {
    KEYS;
    /// A Java regular expression. The records of a topic that it does not match as a whole stay as they are.
    TOPIC_REGEX: Text = Key::new("topic.regex").required();
    /// The new topic, in which `$1` stands for a group. The schemas are named after it.
    TOPIC_REPLACEMENT: Text = Key::new("topic.replacement").required();
    /// Whether the key gets a field that names the old topic. Without it, rows of two tables may share a key.
    MARKS_KEYS: bool = Key::new("key.enforce.uniqueness").default("true");
    /// That field's name.
    KEY_FIELD: Text = Key::new("key.field.name").default("__dbz__physicalTableIdentifier");
    /// If this matches the old topic, that field holds `key.field.replacement`.
    KEY_REGEX: Text = Key::new("key.field.regex");
    /// See `key.field.regex`.
    KEY_REPLACEMENT: Text = Key::new("key.field.replacement");
    /// In the schemas' names, `avro` puts `_` for what Avro forbids, and `avro_unicode` the character's number.
    ADJUSTMENT: Adjustment = Key::new("schema.name.adjustment.mode").default("none");
    /// Every table's schemas are remembered.
    CACHE_SIZE: Ignored = Key::new("logical.table.cache.size");
}

fn configure(section: &Section<'_>) -> Configured {
    let topics = Renaming::read(section, &TOPIC_REGEX, &TOPIC_REPLACEMENT);
    let tables = match (section.is_given(&KEY_REGEX), section.is_given(&KEY_REPLACEMENT)) {
        (true, true) => Renaming::read(section, &KEY_REGEX, &KEY_REPLACEMENT),
        (true, false) => {
            section.error(&KEY_REPLACEMENT, "this key is required with `key.field.regex`");
            None
        }
        (false, _) => None,
    };
    let key_field = section.get(&KEY_FIELD).filter(|_| section.get(&MARKS_KEYS)).map(str::to_owned);
    let adjustment = section.get(&ADJUSTMENT);
    let settings = Settings { topics: topics?, tables, key_field, adjustment };
    Some(copies(ByLogicalTableRouter { settings, routes: ByTopic::default() }))
}

#[derive(Clone)]
struct Settings {
    topics: Renaming,
    /// From the old topic to the value of `key_field`.
    tables: Option<Renaming>,
    key_field: Option<String>,
    adjustment: Adjustment,
}

#[derive(Clone)]
struct ByLogicalTableRouter {
    settings: Settings,
    routes: ByTopic<Result<Option<Route>, String>>,
}

impl Transform for ByLogicalTableRouter {
    fn routes(&self) -> bool {
        true
    }

    fn routes_with_slashes(&self) -> bool {
        self.settings.topics.adds_slashes
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let route = self.routes.get(record.topic, || Route::new(record.topic, &self.settings));
        let Some(route) = route.as_mut().map_err(|cause| Error::config(cause.clone()))? else {
            return Ok(Verdict::Keep);
        };
        record.topic = arena.alloc_str(&route.topic);
        record.key = match record.key.value {
            Value::Null => Datum::NULL,
            Value::Struct(_) => route
                .keys
                .apply(record.key, arena, |(), _| Ok(Value::String(arena.alloc_str(&route.table))))?,
            other => {
                return Err(Error::record(format!(
                    "the key is {}, and not a struct; give it a converter that has schemas, or use RegexRouter",
                    other.type_name()
                )));
            }
        };
        if let Some(envelope) = envelope(record.value) {
            record.value = route.renamed(envelope, arena)?;
        }
        Ok(Verdict::Keep)
    }
}

/// What becomes of one topic's records.
#[derive(Clone)]
struct Route {
    topic: String,
    table: String,
    keys: Reshaper<RenamedKey>,
    envelope_name: String,
    row_name: String,
    envelopes: BySchema<Schema>,
}

impl Route {
    fn new(old_topic: &str, settings: &Settings) -> Result<Option<Self>, String> {
        let Some(topic) = settings.topics.apply(old_topic)?.filter(|topic| !topic.is_empty()) else {
            return Ok(None);
        };
        let table = settings.tables.as_ref().map_or(Ok(None), |tables| tables.apply(old_topic))?;
        let name = |suffix| settings.adjustment.apply(&format!("{topic}{suffix}"));
        Ok(Some(Self {
            table: table.unwrap_or_else(|| old_topic.to_owned()),
            keys: Reshaper::new(RenamedKey { name: name(".Key"), field: settings.key_field.clone() }, false),
            envelope_name: name(ENVELOPE_SUFFIX),
            row_name: name(".Value"),
            envelopes: BySchema::default(),
            topic,
        }))
    }

    /// The same values, under schemas that are named after the new topic.
    fn renamed<'a>(&mut self, envelope: &Struct<'a>, arena: &'a Arena) -> Result<Datum<'a>, Error> {
        let schema = self.envelopes.get(envelope.schema, || {
            let mut fields = envelope.schema.fields().to_vec();
            for field in fields.iter_mut().filter(|field| is_row(field)) {
                field.schema = named(&field.schema, &self.row_name).into();
            }
            Ok(Definition { ty: Type::Struct(fields), ..named(envelope.schema, &self.envelope_name) }.into())
        })?;
        let schema = arena.keep(schema.clone());
        let values = schema.fields().iter().zip(envelope.values).map(|(field, &value)| match value {
            Value::Struct(row) if is_row(field) => struct_datum(&field.schema, row.values, arena).value,
            _ => value,
        });
        Ok(struct_datum(schema, arena.alloc_slice_fill_iter(values), arena))
    }
}

fn is_row(field: &Field) -> bool {
    [BEFORE, AFTER].contains(&&*field.name) && matches!(field.schema.ty, Type::Struct(_))
}

fn named(schema: &Schema, name: &str) -> Definition {
    Definition { name: Some(name.to_owned()), default: None, ..Definition::clone(schema) }
}

#[derive(Clone)]
struct RenamedKey {
    name: String,
    /// The name of the field that tells the tables apart.
    field: Option<String>,
}

impl Rule for RenamedKey {
    type Edit = ();

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<()>, Error> {
        let added =
            self.field.clone().map(|name| Field { name, schema: Definition::new(Type::String).into() });
        let columns = Column::all(schema).chain(added.map(|field| Column::added(field, ()))).collect();
        Ok(Outline { attributes: named(schema, &self.name), columns })
    }
}

impl Adjustment {
    fn apply(self, name: &str) -> String {
        if self == Self::None {
            return name.to_owned();
        }
        let mut adjusted = String::new();
        for (index, unit) in name.encode_utf16().enumerate() {
            match (self, char::from_u32(unit.into()).unwrap_or_default()) {
                (_, letter @ ('a'..='z' | 'A'..='Z')) => adjusted.push(letter),
                (_, other @ ('0'..='9' | '.')) if index > 0 => adjusted.push(other),
                (Self::AvroUnicode, _) if unit <= 0xFF => _ = write!(adjusted, "_u00{unit:x}"),
                (Self::AvroUnicode, _) => _ = write!(adjusted, "_u{unit:x}"),
                (_, digit @ '0'..='9') => adjusted.extend(['_', digit]),
                _ => adjusted.push('_'),
            }
        }
        adjusted
    }
}
