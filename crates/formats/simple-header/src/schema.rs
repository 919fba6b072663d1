//! Describes a guessed value.

use std::sync::LazyLock;

use culvert_record::{Arena, Definition, Logical, Schema, Type, Value};

macro_rules! shared {
    ($definition:expr) => {{
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| $definition.into());
        &SCHEMA
    }};
}

/// A required schema, or none for a null and for a container that is empty or of mixed types. A Decimal has none
/// either, so that JSON shows its digits and not base64.
pub(crate) fn infer<'a>(value: Value<'_>, arena: &'a Arena) -> Option<&'a Schema> {
    let keep = |definition: Definition| arena.keep(definition.into());
    Some(match value {
        Value::Null | Value::Decimal(_) | Value::Struct(_) => return None,
        Value::Bytes(_) => shared!(Definition::new(Type::Bytes)),
        Value::Boolean(_) => shared!(Definition::new(Type::Boolean)),
        Value::Int8(_) => shared!(Definition::new(Type::Int8)),
        Value::Int16(_) => shared!(Definition::new(Type::Int16)),
        Value::Int32(_) => shared!(Definition::new(Type::Int32)),
        Value::Int64(_) => shared!(Definition::new(Type::Int64)),
        Value::Float32(_) => shared!(Definition::new(Type::Float32)),
        Value::Float64(_) => shared!(Definition::new(Type::Float64)),
        Value::String(_) | Value::Utf16(_) => shared!(Definition::new(Type::String)),
        Value::Date(_) => shared!(Definition::from(Logical::Date)),
        Value::Time(_) => shared!(Definition::from(Logical::Time)),
        Value::Timestamp(_) => shared!(Definition::from(Logical::Timestamp)),
        Value::Array(items) => keep(Definition::new(Type::Array(common(items.iter().copied(), arena)?))),
        Value::Map(entries) => keep(Definition::new(Type::Map {
            keys: common(entries.iter().map(|&(key, _)| key), arena)?,
            values: common(entries.iter().map(|&(_, value)| value), arena)?,
        })),
    })
}

fn common<'a>(mut values: impl Iterator<Item = Value<'a>>, arena: &Arena) -> Option<Schema> {
    let first = infer(values.next()?, arena)?;
    values.all(|value| infer(value, arena) == Some(first)).then(|| first.clone())
}
