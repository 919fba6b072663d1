//! `Cast` changes the type of fields, or of a whole key or value.

mod cast_type;

use culvert_config::key_type::List;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_plugin::{Transform, Verdict};
use culvert_record::java::{DEFAULT_CAPACITY, Entry};
use culvert_record::{Arena, Datum, Definition, Record, Schema, Value};

use self::cast_type::CastType;
use crate::memo::BySchema;
use crate::plugin::{self, Classes, Configured, Part, copies, key_and_value, names};
use crate::reshape::{Column, MapDraft, Outline, Reshaper, Rule, Slot, in_hash_order};
use crate::text::Texts;

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.Cast");

keys! {
    KEYS;
    /// Fields with their new types, as in `id:string,age:int8`, or one type for the whole key or value.
    /// The types are `int8`, `int16`, `int32`, `int64`, `float32`, `float64`, `boolean` and `string`.
    SPEC: List = Key::new("spec").required();
    /// Whether a null field of a struct gives way to its schema's default. Java's default is `true`.
    USE_DEFAULTS: bool = plugin::USE_DEFAULTS;
}

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let use_defaults = plugin::uses_defaults(section);
    section.note(
        &SPEC,
        "a value that its new type cannot hold fails the record, where Java wraps it or makes it false",
    );
    let scope = section.parse(&SPEC, |_| match &names(section, &SPEC)[..] {
        [only] if !only.contains(':') => only.parse().map(|target| Scope::Whole(target, BySchema::default())),
        pairs => Casts::parse(pairs).map(|casts| Scope::Fields(Reshaper::new(casts, use_defaults))),
    })?;
    Some(copies(Cast { part, scope, texts: Texts::default() }))
}

#[derive(Clone)]
struct Cast {
    part: Part,
    scope: Scope,
    texts: Texts,
}

#[derive(Clone)]
enum Scope {
    Whole(CastType, BySchema<Schema>),
    Fields(Reshaper<Casts>),
}

impl Transform for Cast {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        if matches!(datum.value, Value::Null) {
            return Ok(Verdict::Keep);
        }
        let mut cast = |target: CastType, value| target.cast(value, &mut self.texts, arena);
        *datum = match &mut self.scope {
            Scope::Fields(fields) => fields.apply(*datum, arena, cast)?,
            Scope::Whole(target, schemas) => {
                let value = cast(*target, datum.value)?;
                let schema = datum.schema.map(|old| schemas.get(old, || whole_schema(*target, old)));
                Datum { schema: schema.transpose()?.map(|schema| arena.keep(schema.clone())), value }
            }
        };
        Ok(Verdict::Keep)
    }
}

/// A whole value keeps its labels. Java keeps a logical type's too, which no converter then accepts.
fn whole_schema(target: CastType, old: &Schema) -> Result<Schema, Error> {
    let new = target.definition(old)?;
    let labelled = |Definition { ty, default, .. }| Definition { ty, default, ..Definition::clone(old) };
    Ok(if old.logical().is_some() { new } else { labelled(new) }.into())
}

#[derive(Clone)]
struct Casts(Vec<(String, CastType)>);

impl Casts {
    fn parse(pairs: &[String]) -> Result<Self, String> {
        let casts = pairs.iter().map(|pair| match pair.split_once(':') {
            Some((name, target)) => Ok((name.trim().to_owned(), target.trim().parse()?)),
            None => Err(format!("`{pair}` is not of the form `field:type`; a bare type must stand alone")),
        });
        let casts = casts.collect::<Result<Vec<_>, _>>()?;
        Ok(Self(in_hash_order(&casts, DEFAULT_CAPACITY, |(name, _)| name)))
    }
}

impl Rule for Casts {
    type Edit = CastType;

    fn plan_struct(&self, schema: &Schema) -> Result<Outline<CastType>, Error> {
        let columns = Column::all(schema).map(|column| {
            let Some((name, target)) = self.0.iter().find(|(name, _)| *name == column.field.name) else {
                return Ok(column);
            };
            let definition = target.definition(&column.field.schema);
            let definition =
                definition.map_err(|error| error.at(format_args!("the default of field `{name}`")))?;
            Ok(column.edited(*target, definition))
        });
        Ok(Outline::like(schema, columns.collect::<Result<Vec<_>, Error>>()?))
    }

    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<CastType>> {
        let mut draft = MapDraft::copy_of(entries);
        for (name, target) in &self.0 {
            draft.put(name, Some(*target));
        }
        draft.finish()
    }
}
