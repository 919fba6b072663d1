//! `Flatten` lifts the fields of nested structs or maps to the top, under joined names.

use bumpalo::collections::{CollectIn, String as BumpString, Vec as BumpVec};
use culvert_config::key_type::Text;
use culvert_config::{Key, Section, keys};
use culvert_error::Error;
use culvert_json::Shapes;
use culvert_plugin::{Transform, Verdict};
use culvert_record::java::{self, Entry};
use culvert_record::{Arena, Definition, Field, Record, Schema, Type, Value};

use crate::memo::BySchema;
use crate::plugin::{Classes, Configured, Part, copies, key_and_value};
use crate::reshape::{has_no_fields, or_default, struct_datum, struct_of};

pub(super) const CLASSES: Classes = key_and_value!("org.apache.kafka.connect.transforms.Flatten");

keys! {
    KEYS;
    /// What joins a field's name to its parent's.
    DELIMITER: Text = Key::new("delimiter").default(".");
}

/// Every leaf repeats its parents' names, so a small record could otherwise fill the memory.
const MAX_NAME_BYTES: usize = 16 << 20;

fn configure(section: &Section<'_>, part: Part) -> Configured {
    let delimiter = section.get(&DELIMITER)?.to_owned();
    Some(copies(Flatten { part, delimiter, schemas: BySchema::default(), distinct: Shapes::default() }))
}

#[derive(Clone)]
struct Flatten {
    part: Part,
    delimiter: String,
    schemas: BySchema<Schema>,
    /// Whether a map's leaves have distinct names. Two paths can join to one, and Java then drops a value.
    distinct: Shapes<bool>,
}

impl Transform for Flatten {
    fn apply<'a>(&mut self, record: &mut Record<'a>, arena: &'a Arena) -> Result<Verdict, Error> {
        let datum = self.part.of(record);
        let mut names = Names { delimiter: &self.delimiter, bytes: 0, arena };
        match (datum.schema, datum.value) {
            (_, Value::Null) => {}
            (None, Value::Map(entries)) => {
                let mut leaves = BumpVec::with_capacity_in(2 * entries.len(), arena);
                names.map_leaves(Value::String(""), entries, &mut leaves)?;
                if !self.distinct.get(&leaves, || java::distinct(&leaves, arena).len() == leaves.len()) {
                    let fix = "two fields would get the same name; choose another `delimiter`";
                    return Err(Error::record(fix));
                }
                datum.value = Value::Map(leaves.into_bump_slice());
            }
            (Some(nested), Value::Struct(_)) => {
                let flat = arena.keep(self.schemas.get(nested, || names.flat_schema(nested))?.clone());
                let mut values = BumpVec::with_capacity_in(flat.fields().len(), arena);
                leaf_values(nested, datum.value, &mut values)?;
                *datum = struct_datum(flat, values.into_bump_slice(), arena);
            }
            _ => return Err(has_no_fields(*datum)),
        }
        Ok(Verdict::Keep)
    }
}

/// Appends a value for each leaf of `schema`. Those of a null struct are null.
fn leaf_values<'a>(
    schema: &Schema,
    parent: Value<'a>,
    out: &mut BumpVec<'a, Value<'a>>,
) -> Result<(), Error> {
    if matches!(parent, Value::Struct(record) if record.values.len() != schema.fields().len()) {
        return Err(Error::record("a recursive struct cannot be flattened; drop that field first"));
    }
    for (index, Field { schema, .. }) in schema.fields().iter().enumerate() {
        let value = field_of(parent, index);
        match schema.ty {
            Type::Struct(_) => leaf_values(schema, value, out)?,
            _ => out.push(value),
        }
    }
    Ok(())
}

fn field_of(parent: Value<'_>, index: usize) -> Value<'_> {
    let Value::Struct(record) = parent else { return Value::Null };
    record.values.get(index).copied().unwrap_or(Value::Null)
}

/// Walks a nested map or schema, and joins the names on the way.
struct Names<'d, 'a> {
    delimiter: &'d str,
    bytes: usize,
    arena: &'a Arena,
}

impl<'a> Names<'_, 'a> {
    fn map_leaves(
        &mut self,
        prefix: Value<'a>,
        entries: &[Entry<'a>],
        out: &mut BumpVec<'a, Entry<'a>>,
    ) -> Result<(), Error> {
        for &(name, value) in entries {
            let name = self.join(prefix, name)?;
            match value {
                Value::Map(inner) => self.map_leaves(name, inner, out)?,
                _ => out.push((name, value)),
            }
        }
        Ok(())
    }

    fn flat_schema(&mut self, nested: &'a Schema) -> Result<Schema, Error> {
        let mut fields = Vec::new();
        let default = or_default(Value::Null, nested, self.arena);
        self.schema_leaves(Value::String(""), nested, nested.optional, default, &mut fields)?;
        let ty = struct_of(fields)?;
        Ok(Definition { ty, optional: false, default: None, ..Definition::clone(nested) }.into())
    }

    /// A leaf is optional if any parent is, and takes its default from its parent's if it has none.
    fn schema_leaves(
        &mut self,
        prefix: Value<'a>,
        parent: &'a Schema,
        optional: bool,
        parent_default: Value<'a>,
        out: &mut Vec<Field>,
    ) -> Result<(), Error> {
        for (index, Field { name, schema }) in parent.fields().iter().enumerate() {
            let name = self.join(prefix, Value::String(name))?;
            let optional = optional || schema.optional;
            let default = match &schema.default {
                Some(default) => default.value(self.arena),
                None => field_of(parent_default, index),
            };
            match schema.ty {
                Type::Struct(_) => self.schema_leaves(name, schema, optional, default, out)?,
                Type::Map { .. } => {
                    return Err(Error::record(format!(
                        "the field `{:.64}` is a map, whose names no schema can list; drop it with ReplaceField",
                        java::text(name).to_string()
                    )));
                }
                _ => {
                    let default = (default != Value::Null).then(|| default.into());
                    let schema = Definition { optional, default, ..Definition::clone(schema) }.into();
                    out.push(Field { name: java::text(name).to_string(), schema });
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn join(&mut self, prefix: Value<'a>, name: Value<'a>) -> Result<Value<'a>, Error> {
        match (prefix, name) {
            (Value::String(""), _) => Ok(name),
            (Value::String(prefix), Value::String(name)) => {
                let length = self.spend(prefix.len() + self.delimiter.len() + name.len())?;
                let mut joined = BumpString::with_capacity_in(length, self.arena);
                joined.extend([prefix, self.delimiter, name]);
                Ok(Value::String(joined.into_bump_str()))
            }
            _ => self.join_units(prefix, name),
        }
    }

    /// Joins names that are not both well-formed strings.
    #[cold]
    fn join_units(&mut self, prefix: Value<'_>, name: Value<'_>) -> Result<Value<'a>, Error> {
        let units = [prefix, Value::String(self.delimiter), name].into_iter().flat_map(|part| match part {
            Value::Utf16(units) => units.to_vec(),
            other => java::text(other).to_string().encode_utf16().collect(),
        });
        let units = units.collect_in::<BumpVec<'_, _>>(self.arena).into_bump_slice();
        self.spend(size_of_val(units))?;
        Ok(String::from_utf16(units)
            .map_or(Value::Utf16(units), |text| Value::String(self.arena.alloc_str(&text))))
    }

    fn spend(&mut self, bytes: usize) -> Result<usize, Error> {
        self.bytes += bytes;
        if self.bytes > MAX_NAME_BYTES {
            let limit = MAX_NAME_BYTES >> 20;
            return Err(Error::record(format!("the joined names exceed {limit} MiB; send smaller records")));
        }
        Ok(bytes)
    }
}
