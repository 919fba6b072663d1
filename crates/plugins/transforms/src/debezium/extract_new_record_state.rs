//! `ExtractNewRecordState` replaces a change event with its row.

use bumpalo::collections::Vec as BumpVec;
use culvert_config::key_type::{List, Text};
use culvert_config::{Key, KeyInfo, Section, joined_keys, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, TransformPlugin, Verdict};
use culvert_record::{Arena, Datum, Definition, Field, Record, Schema, Struct, Type, Value};

use super::added_field::{AddedField, OPERATION, Place};
use super::deletes::{self, DeleteEvent, Deletes};
use super::dropped_fields::{self, DroppedFields};
use super::{AFTER, BEFORE, envelope};
use crate::memo::BySchema;
use crate::plugin::{self, Classes, Configured, copies};
use crate::reshape::{Column, Outline, StructPlan, field_named, member};
use crate::text::Texts;

pub(super) const CLASSES: Classes = &[
    &TransformPlugin { class: "io.debezium.transforms.ExtractNewRecordState", keys: KEYS, configure },
    &TransformPlugin { class: "io.debezium.transforms.UnwrapFromEnvelope", keys: KEYS, configure },
];

const KEYS: &[KeyInfo] = joined_keys![deletes::KEYS, OWN_KEYS, dropped_fields::KEYS];

keys! {
    OWN_KEYS;
    /// The envelope's fields to add to the row, as in `op,table,source.ts_ms:changed`. A missing one is left out.
    FIELDS: List = Key::new("add.fields");
    /// What their names start with.
    FIELDS_PREFIX: Text = Key::new("add.fields.prefix").default("__");
    /// The envelope's fields to add as headers, in the same form.
    HEADERS: List = Key::new("add.headers");
    /// What their names start with.
    HEADERS_PREFIX: Text = Key::new("add.headers.prefix").default("__");
    /// The older key for fields of `source`, whose names always start with `__`.
    SOURCE_FIELDS: List = Key::new("add.source.fields");
    /// The older key that adds `op` as the header `__debezium-operation`.
    OPERATION_HEADER: bool = Key::new("operation.header").default("false");
    /// A string field of the row, whose value becomes the topic unless it is null or blank.
    ROUTE_FIELD: Text = Key::new("route.by.field");
    /// Whether a null field gives way to its schema's default in a row with `__deleted`. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

const DELETED_FIELD: &str = "__deleted";
/// The `op` of a delete event.
const DELETE: Value<'static> = Value::String("d");

fn configure(section: &Section<'_>) -> Configured {
    let deletes = Deletes::read(section);
    let mut fields = added_fields(section, &FIELDS, &FIELDS_PREFIX);
    for field in section.get(&SOURCE_FIELDS) {
        match AddedField::parse(&format!("source.{field}:{field}"), "__") {
            Ok(added) => fields.push(added),
            Err(_) => section.error(&SOURCE_FIELDS, format_args!("`{field}` is not the name of a field")),
        }
    }
    let mut headers = added_fields(section, &HEADERS, &HEADERS_PREFIX);
    if section.get(&OPERATION_HEADER) {
        headers.extend(AddedField::parse("op:debezium-operation", "__"));
    }
    let use_defaults = deletes.event == DeleteEvent::Marked && plugin::uses_defaults(section);
    Some(copies(ExtractNewRecordState {
        settings: Settings { deletes, fields, headers, use_defaults },
        route_field: section.given(&ROUTE_FIELD).map(str::to_owned),
        dropped_fields: DroppedFields::read(section),
        plans: BySchema::default(),
        operation_schema: Definition::new(Type::String).into(),
        texts: Texts::default(),
    }))
}

fn added_fields(section: &Section<'_>, key: &Key<List>, prefix: &Key<Text>) -> Vec<AddedField> {
    let prefix = section.get(prefix).unwrap_or_default();
    let parse = |item| AddedField::parse(item, prefix).map_err(|cause| section.error(key, cause)).ok();
    section.get(key).into_iter().filter_map(parse).collect()
}

/// What a [`Plan`] is made from.
#[derive(Clone)]
struct Settings {
    deletes: Deletes,
    fields: Vec<AddedField>,
    headers: Vec<AddedField>,
    use_defaults: bool,
}

#[derive(Clone)]
struct ExtractNewRecordState {
    settings: Settings,
    route_field: Option<String>,
    dropped_fields: Option<DroppedFields>,
    plans: BySchema<Plan>,
    operation_schema: Schema,
    texts: Texts,
}

impl Transform for ExtractNewRecordState {
    fn reads_headers(&self) -> bool {
        self.dropped_fields.is_some()
    }

    fn routes(&self) -> bool {
        self.route_field.is_some()
    }

    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        match envelope(record.value) {
            Some(envelope) => self.unwrap(envelope, record, arena),
            None if record.value.value == Value::Null => Ok(self.pass_tombstone(record, arena)),
            None => Ok(Verdict::Keep),
        }
    }
}

impl ExtractNewRecordState {
    fn pass_tombstone<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Verdict {
        if !self.settings.deletes.keeps_tombstones {
            return Verdict::Drop;
        }
        let operation = Datum::new(arena.keep(self.operation_schema.clone()), DELETE);
        let headers = self.settings.headers.iter().filter(|header| header.field == OPERATION);
        append_headers(record, headers.map(|header| (&*header.new_name, operation)), &mut self.texts, arena);
        Verdict::Keep
    }

    fn unwrap<'a>(
        &mut self,
        envelope: &'a Struct<'a>,
        record: &mut Record<'a>,
        arena: &'a Arena,
    ) -> Result<Verdict, Error> {
        let plan = self.plans.get(envelope.schema, || Plan::new(envelope.schema, &self.settings, arena))?;
        let (before, after) = (plan.before.datum(envelope), plan.after.datum(envelope));
        let is_delete = after.value == Value::Null;
        let has_delete_code = plan.operation.is_some_and(|index| envelope.values[index] == DELETE);
        record.value = match (before.value, self.settings.deletes.event) {
            _ if !is_delete => plan.after.build(envelope, "false", arena)?,
            // A truncation has no row.
            (Value::Null, _) if !has_delete_code => return Ok(Verdict::Drop),
            (_, DeleteEvent::Dropped) => return Ok(Verdict::Drop),
            (_, DeleteEvent::Tombstone) => Datum::NULL,
            (_, DeleteEvent::NullRow) | (Value::Null, DeleteEvent::Marked) => after,
            (_, DeleteEvent::Marked) => plan.before.build(envelope, "true", arena)?,
        };

        let headers = plan.headers.iter().map(|(Field { name, schema }, place)| {
            (&**name, Datum::new(arena.keep(schema.clone()), place.value(envelope)))
        });
        append_headers(record, headers, &mut self.texts, arena);
        if let Some(field) = &self.route_field
            && let Some(topic) = topic_in(if is_delete { before } else { after }, field, arena)?
        {
            record.topic = topic;
        }
        if let Some(dropped_fields) = &mut self.dropped_fields {
            dropped_fields.apply(record, arena)?;
        }
        Ok(Verdict::Keep)
    }
}

fn append_headers<'a, 'n>(
    record: &mut Record<'a>,
    added: impl Iterator<Item = (&'n str, Datum<'a>)>,
    texts: &mut Texts,
    arena: &'a Arena,
) {
    let mut added = added.peekable();
    if added.peek().is_none() {
        return;
    }
    let mut headers = BumpVec::new_in(arena);
    headers.extend_from_slice(record.headers);
    headers.extend(added.map(|(name, datum)| texts.header(name, datum, arena)));
    record.headers = headers.into_bump_slice();
}

fn topic_in<'a>(row: Datum<'a>, field: &str, arena: &'a Arena) -> Result<Option<&'a str>, Error> {
    match member(row, field, true, arena)?.value {
        Value::Null => Ok(None),
        Value::String(topic) => Ok(Some(topic).filter(|topic| !topic.trim().is_empty())),
        other => {
            Err(Error::record(format!("`route.by.field` needs a string, and found {}", other.type_name())))
        }
    }
}

/// How the envelopes of one schema are unwrapped.
#[derive(Clone)]
struct Plan {
    before: RowPlan,
    after: RowPlan,
    operation: Option<usize>,
    headers: Vec<(Field, Place)>,
}

impl Plan {
    fn new(envelope: &Schema, settings: &Settings, arena: &Arena) -> Result<Self, Error> {
        Ok(Self {
            before: RowPlan::new(envelope, BEFORE, settings, arena)?,
            after: RowPlan::new(envelope, AFTER, settings, arena)?,
            operation: field_named(envelope, OPERATION).ok().map(|(index, _)| index),
            headers: settings.headers.iter().filter_map(|header| header.find(envelope)).collect(),
        })
    }
}

/// What a field that the row has gained holds.
#[derive(Clone, Copy)]
enum Added {
    IsDeleted,
    FromEnvelope(Place),
}

#[derive(Clone)]
struct RowPlan {
    /// The row's place in the envelope.
    index: usize,
    output: StructPlan<Added>,
}

impl RowPlan {
    fn new(envelope: &Schema, name: &str, settings: &Settings, arena: &Arena) -> Result<Self, Error> {
        let (index, Field { schema: row, .. }) = field_named(envelope, name)?;
        if !matches!(row.ty, Type::Struct(_)) {
            return Err(Error::record(format!(
                "`{name}` is not a struct; MongoDB's events are not supported"
            )));
        }
        let mut columns = Vec::from_iter(Column::all(row));
        if settings.deletes.event == DeleteEvent::Marked {
            let schema = Definition::new(Type::String).optional().into();
            columns.push(Column::added(Field { name: DELETED_FIELD.to_owned(), schema }, Added::IsDeleted));
        }
        for (field, place) in settings.fields.iter().filter_map(|field| field.find(envelope)) {
            columns.push(Column::added(field, Added::FromEnvelope(place)));
        }
        let outline = Outline::like(row, columns).required();
        let output = StructPlan::new(outline, row, settings.use_defaults, arena, |_, value| Ok(value))?;
        Ok(Self { index, output })
    }

    fn datum<'a>(&self, envelope: &Struct<'a>) -> Datum<'a> {
        Datum::new(&envelope.schema.fields()[self.index].schema, envelope.values[self.index])
    }

    #[inline]
    fn build<'a>(
        &self,
        envelope: &Struct<'a>,
        is_deleted: &'static str,
        arena: &'a Arena,
    ) -> Result<Datum<'a>, Error> {
        self.output.build(envelope.values[self.index], arena, |added, _| match added {
            Added::IsDeleted => Ok(Value::String(is_deleted)),
            Added::FromEnvelope(place) => Ok(place.value(envelope)),
        })
    }
}
