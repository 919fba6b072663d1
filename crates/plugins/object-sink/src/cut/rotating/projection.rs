//! Whether a value fits a file of another schema, and what it becomes there.

use std::collections::BTreeSet;

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use culvert_record::{Datum, Field, Schema, Struct, Type, Value};

/// The parameters that say nothing about the values, by how their names start.
const IGNORED_PARAMETERS: [&str; 4] = [
    "io.confluent.connect.avro.field.doc.",
    "connect.record.doc",
    "connect.record.aliases",
    "connect.record.namespace",
];
/// The parameters that mark a schema as an enum's.
const ENUM_PARAMETERS: [&str; 3] = [
    "io.confluent.connect.avro.Enum",
    "io.confluent.connect.protobuf.Enum",
    "org.apache.kafka.connect.data.Enum",
];

/// Which values may share a file with one of another schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compatibility {
    None,
    /// Those of a version that is no higher than the file's.
    Backward,
    /// Those of a version that is no lower.
    Forward,
}

impl Compatibility {
    /// `datum` as a file of the schema `target` holds it, unless it needs another file.
    #[inline]
    pub fn fit<'a>(self, datum: Datum<'a>, target: Option<&'a Schema>, bump: &'a Bump) -> Option<Datum<'a>> {
        if datum.schema == target {
            return Some(datum);
        }
        let (source, target) = datum.schema.zip(target)?;
        let (version, target_version) = source.version.zip(target.version)?;
        let is_allowed = match self {
            Self::None => false,
            Self::Backward => version <= target_version,
            Self::Forward => version >= target_version,
        };
        if !is_allowed || !has_fitting_shape(source, target) {
            return None;
        }
        let projector = Projector { bump, may_drop_fields: version != target_version };
        Some(Datum::new(target, projector.project(datum.value, source, target)?))
    }
}

fn has_fitting_shape(source: &Schema, target: &Schema) -> bool {
    let has_room_for_null = !source.optional || target.optional || target.default.is_some();
    if !has_room_for_null || source.name != target.name || !has_fitting_parameters(source, target) {
        return false;
    }
    match (&source.ty, &target.ty) {
        (Type::Struct(fields), Type::Struct(wanted)) => {
            wanted.iter().all(|wanted| match fields.iter().find(|field| field.name == wanted.name) {
                Some(field) => has_fitting_shape(&field.schema, &wanted.schema),
                None => wanted.schema.optional || wanted.schema.default.is_some(),
            })
        }
        (Type::Array(items), Type::Array(wanted)) => has_fitting_shape(items, wanted),
        (Type::Map { keys, values }, Type::Map { keys: wanted_keys, values: wanted_values }) => {
            has_fitting_shape(keys, wanted_keys) && has_fitting_shape(values, wanted_values)
        }
        (ty, wanted) => ty == wanted || width(ty).zip(width(wanted)).is_some_and(|(from, to)| from <= to),
    }
}

fn has_fitting_parameters(source: &Schema, target: &Schema) -> bool {
    fn parameters(schema: &Schema) -> BTreeSet<&(String, String)> {
        let counts =
            |(name, _): &&(String, String)| !IGNORED_PARAMETERS.iter().any(|start| name.starts_with(start));
        schema.parameters.iter().filter(counts).collect()
    }
    if ENUM_PARAMETERS.iter().any(|name| source.parameter(name).is_some()) {
        parameters(source).is_subset(&parameters(target))
    } else {
        parameters(source) == parameters(target)
    }
}

/// A number's place in the order in which types widen.
fn width(ty: &Type) -> Option<usize> {
    [Type::Int8, Type::Int16, Type::Int32, Type::Int64, Type::Float32, Type::Float64]
        .iter()
        .position(|it| it == ty)
}

struct Projector<'a> {
    bump: &'a Bump,
    /// Two schemas of one version say nothing about which of their fields are outdated.
    may_drop_fields: bool,
}

impl<'a> Projector<'a> {
    /// `value` under `target`, whose shape fits. `None` if that would change a number or a null, or empty a union.
    fn project(&self, value: Value<'a>, source: &Schema, target: &'a Schema) -> Option<Value<'a>> {
        let bump = self.bump;
        Some(match (value, &source.ty, &target.ty) {
            (Value::Null, ..) if source.optional && !target.optional => return None,
            (Value::Null, ..) => Value::Null,
            (Value::Struct(record), _, Type::Struct(wanted)) => {
                let is_dropped = |(field, value): (&Field, Value<'_>)| {
                    value != Value::Null && wanted.iter().all(|wanted| wanted.name != field.name)
                };
                if (!self.may_drop_fields || culvert_avro::is_union(source))
                    && record.fields().any(is_dropped)
                {
                    return None;
                }
                let mut values = BumpVec::with_capacity_in(wanted.len(), bump);
                for Field { name, schema } in wanted {
                    values.push(match record.field(name) {
                        Some((field, value)) => self.project(value, &field.schema, schema)?,
                        None => schema.default.as_ref().map_or(Value::Null, |default| default.value(bump)),
                    });
                }
                Value::Struct(bump.alloc(Struct { schema: target, values: values.into_bump_slice() }))
            }
            (Value::Array(items), Type::Array(from), Type::Array(to)) => {
                let mut projected = BumpVec::with_capacity_in(items.len(), bump);
                for &item in items {
                    projected.push(self.project(item, from, to)?);
                }
                Value::Array(projected.into_bump_slice())
            }
            (
                Value::Map(entries),
                Type::Map { keys, values },
                Type::Map { keys: to_keys, values: to_values },
            ) => {
                let mut projected = BumpVec::with_capacity_in(entries.len(), bump);
                for &(key, value) in entries {
                    projected
                        .push((self.project(key, keys, to_keys)?, self.project(value, values, to_values)?));
                }
                Value::Map(projected.into_bump_slice())
            }
            (_, from, to) if from == to => value,
            (_, _, to) => widen(value, to)?,
        })
    }
}

fn widen(value: Value<'_>, to: &Type) -> Option<Value<'static>> {
    let number = match value {
        Value::Int8(number) => i64::from(number),
        Value::Int16(number) => number.into(),
        Value::Int32(number) => number.into(),
        Value::Int64(number) => number,
        Value::Float32(number) => return Some(Value::Float64(number.into())),
        _ => return None,
    };
    let is_exact = |float: f64| float as i128 == i128::from(number);
    match to {
        Type::Int16 => number.try_into().ok().map(Value::Int16),
        Type::Int32 => number.try_into().ok().map(Value::Int32),
        Type::Int64 => Some(Value::Int64(number)),
        Type::Float32 => is_exact((number as f32).into()).then_some(Value::Float32(number as f32)),
        Type::Float64 => is_exact(number as f64).then_some(Value::Float64(number as f64)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use culvert_record::Definition;

    use super::*;

    fn user(version: Option<i32>, fields: &[(&str, Definition)]) -> Schema {
        let field = |(name, schema): &(&str, Definition)| Field {
            name: (*name).to_owned(),
            schema: schema.clone().into(),
        };
        Definition { version, ..Definition::new(Type::Struct(fields.iter().map(field).collect())) }.into()
    }

    /// The JSON of a record with these values, in a file of `target`.
    fn fitted(mode: Compatibility, schema: &Schema, values: &[Value<'_>], target: &Schema) -> Option<String> {
        let (record, bump, mut json) = (Struct { schema, values }, Bump::new(), Vec::new());
        let datum = mode.fit(Datum::new(schema, Value::Struct(&record)), Some(target), &bump)?;
        culvert_json::write(&mut json, datum).unwrap();
        String::from_utf8(json).ok()
    }

    #[test]
    fn the_mode_says_which_versions_fit() {
        let (id, note) =
            (("id", Definition::new(Type::Int32)), ("note", Definition::new(Type::String).optional()));
        let (old, new) = (user(Some(1), std::slice::from_ref(&id)), user(Some(2), &[note, id.clone()]));
        let (old_values, new_values) = ([Value::Int32(7)], [Value::String("x"), Value::Int32(7)]);
        let both_ways = |mode| [fitted(mode, &old, &old_values, &new), fitted(mode, &new, &new_values, &old)];
        assert_eq!(both_ways(Compatibility::None), [None, None]);
        assert_eq!(both_ways(Compatibility::Backward), [Some(r#"{"note":null,"id":7}"#.to_owned()), None]);
        assert_eq!(both_ways(Compatibility::Forward), [None, Some(r#"{"id":7}"#.to_owned())]);
        assert_eq!(fitted(Compatibility::Backward, &user(None, &[id]), &old_values, &new), None);
    }

    #[test]
    fn no_null_is_replaced_and_no_field_is_dropped_within_a_version() {
        let text = Definition::new(Type::String);
        let with_default = Definition { default: Some(Value::String("d").into()), ..text.clone() };
        let source = user(Some(1), &[("note", text.optional())]);
        for (value, target) in [
            (Value::Null, user(Some(2), &[("note", with_default.clone())])),
            (Value::String("x"), user(Some(1), &[("other", with_default)])),
        ] {
            assert_eq!(fitted(Compatibility::Backward, &source, &[value], &target), None);
        }
    }

    #[test]
    fn a_number_widens_only_if_it_stays_the_same() {
        let of_type = |version, ty| user(Some(version), &[("n", Definition::new(ty))]);
        let as_float = |number| {
            fitted(
                Compatibility::Backward,
                &of_type(1, Type::Int64),
                &[Value::Int64(number)],
                &of_type(2, Type::Float32),
            )
        };
        assert_eq!(as_float(3).as_deref(), Some(r#"{"n":3.0}"#));
        assert_eq!([as_float(16_777_217), as_float(i64::MAX)], [None, None]);
        let narrowed = fitted(
            Compatibility::Backward,
            &of_type(1, Type::Int64),
            &[Value::Int64(1)],
            &of_type(2, Type::Int32),
        );
        assert_eq!(narrowed, None);
    }
}
