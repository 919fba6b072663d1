//! Rebuilds a struct or a schemaless map by a plan, which is made once for each schema or list of names.

mod map;
mod structs;

use std::convert::Infallible;

use culvert_error::Error;
use culvert_json::Shapes;
use culvert_record::java::{self, Entry};
use culvert_record::{Arena, Datum, Definition, Field, Schema, Type, Value};

use self::map::MapPlan;
pub(crate) use self::map::{MapDraft, Slot, entry_named, in_hash_order};
pub(crate) use self::structs::{
    Column, Outline, StructPlan, field_named, or_default, struct_datum, struct_of,
};
use crate::memo::BySchema;

/// Says which fields a transform's output has, and where each comes from.
pub(crate) trait Rule {
    /// What may have to be done to a field's value.
    type Edit: Copy;

    /// The output for structs of this schema.
    fn plan_struct(&self, schema: &Schema) -> Result<Outline<Self::Edit>, Error>;

    /// The output for maps with the names of `entries`, whose values must make no difference.
    fn plan_map(&self, entries: &[Entry<'_>]) -> Vec<Slot<Self::Edit>> {
        MapDraft::copy_of(entries).finish()
    }
}

/// A [`Rule`], with the plans made from it so far.
#[derive(Clone)]
pub(crate) struct Reshaper<R: Rule> {
    rule: R,
    use_defaults: bool,
    structs: BySchema<StructPlan<R::Edit>>,
    maps: Shapes<MapPlan<R::Edit>>,
}

impl<R: Rule> Reshaper<R> {
    pub fn new(rule: R, use_defaults: bool) -> Self {
        Self { rule, use_defaults, structs: BySchema::default(), maps: Shapes::default() }
    }

    pub fn rule(&self) -> &R {
        &self.rule
    }

    /// Rebuilds `datum`, and has `edit` do what the plan asks. A null struct only gets its new schema.
    #[inline]
    pub fn apply<'a>(
        &mut self,
        datum: Datum<'a>,
        arena: &'a Arena,
        mut edit: impl FnMut(R::Edit, Value<'a>) -> Result<Value<'a>, Error>,
    ) -> Result<Datum<'a>, Error> {
        match (datum.schema, datum.value) {
            (None, Value::Map(entries)) => {
                let plan = self.maps.get(entries, || MapPlan::new(&self.rule.plan_map(entries)));
                Ok(Datum::schemaless(Value::Map(plan.build(entries, arena, edit)?)))
            }
            (Some(schema), Value::Struct(_) | Value::Null) if matches!(schema.ty, Type::Struct(_)) => {
                let plan = self.structs.get(schema, || {
                    let outline = self.rule.plan_struct(schema)?;
                    StructPlan::new(outline, schema, self.use_defaults, arena, &mut edit)
                })?;
                plan.build(datum.value, arena, edit)
            }
            _ => Err(has_no_fields(datum)),
        }
    }
}

impl<R: Rule<Edit = Infallible>> Reshaper<R> {
    /// [`Self::apply`] for a rule that only moves values.
    #[inline]
    pub fn rearrange<'a>(&mut self, datum: Datum<'a>, arena: &'a Arena) -> Result<Datum<'a>, Error> {
        self.apply(datum, arena, |never, _| match never {})
    }
}

/// The field `name` of a struct, which must have it, or of a schemaless map. Every field of a null is null.
#[inline]
pub(crate) fn member<'a>(
    datum: Datum<'a>,
    name: &str,
    use_defaults: bool,
    arena: &'a Arena,
) -> Result<Datum<'a>, Error> {
    match (datum.schema, datum.value) {
        (None, Value::Null) => Ok(Datum::NULL),
        (None, Value::Map(entries)) => {
            Ok(entry_named(entries, name).map_or(Datum::NULL, |index| Datum::schemaless(entries[index].1)))
        }
        (Some(parent), Value::Null) => {
            let mut schema = &field_named(parent, name)?.1.schema;
            // While it is required, whoever writes the null would put the default in its place.
            if !use_defaults && schema.default_for_null(false).is_some() {
                schema = arena.keep(Definition::clone(schema).optional().into());
            }
            Ok(Datum::new(schema, Value::Null))
        }
        (Some(_), Value::Struct(record)) => {
            let (index, Field { schema, .. }) = field_named(record.schema, name)?;
            let value = record.values[index];
            Ok(Datum::new(schema, if use_defaults { or_default(value, schema, arena) } else { value }))
        }
        _ => Err(has_no_fields(datum)),
    }
}

/// The field `name` of a struct or of any map, to derive something from. A missing field is null, and so is any field of
/// a null. As in Java, a struct's null field counts as its default.
pub(crate) fn value_or_null<'a>(datum: Datum<'a>, name: &str, arena: &'a Arena) -> Result<Value<'a>, Error> {
    let found = match datum.value {
        Value::Null => None,
        Value::Map(entries) => entry_named(entries, name).map(|index| entries[index].1),
        Value::Struct(record) => {
            let found = record.field(name);
            found.map(|(field, value)| or_default(value, &field.schema, arena))
        }
        _ => return Err(has_no_fields(datum)),
    };
    Ok(found.unwrap_or(Value::Null))
}

/// Refuses a null, for the transforms that do so in Java.
#[inline]
pub(crate) fn present(datum: Datum<'_>) -> Result<Datum<'_>, Error> {
    if matches!(datum.value, Value::Null) { Err(has_no_fields(datum)) } else { Ok(datum) }
}

#[cold]
pub(crate) fn has_no_fields(datum: Datum<'_>) -> Error {
    let advice = match datum.value {
        Value::Null => "to let tombstones pass, give this transform a negated RecordIsTombstone predicate",
        Value::String(_) | Value::Bytes(_) => {
            "if it holds JSON or Avro, choose the converter for that, in `value.converter` or `key.converter`"
        }
        Value::Map(_) => "a map that has a schema is neither",
        _ => "wrap it with HoistField first",
    };
    let found = datum.value.type_name();
    let message = format!("expected a struct or a schemaless map, and found {found}; {advice}");
    // A tombstone, or plain JSON that is no object, may be the only one in its topic.
    let is_of_schema = datum.schema.is_some() && !matches!(datum.value, Value::Null);
    if is_of_schema { Error::wrong_type(message) } else { Error::record(message) }
}

/// Names the field in which an error arose. The name is cut short, since it may come from a record.
#[cold]
fn in_field(error: Error, name: Value<'_>) -> Error {
    error.at(format_args!("field `{:.64}`", java::text(name).to_string()))
}
