//! The names and parameters by which a Connect schema remembers its JSON Schema origin.

use culvert_record::{Definition, Type};

pub(crate) const NAMESPACE: &str = "io.confluent.connect.json";
pub(crate) const ENUM: &str = "io.confluent.connect.json.Enum";
pub(crate) const ONE_OF: &str = "io.confluent.connect.json.OneOf";
/// Shared by a recursive struct and by the placeholders that stand for it within itself.
pub(crate) const ID: &str = "io.confluent.connect.json.Id";
pub(crate) const GENERALIZED_ENUM: &str = "org.apache.kafka.connect.data.Enum";
pub(crate) const GENERALIZED_UNION: &str = "org.apache.kafka.connect.data.Union";
/// The symbol for a `null` in an `enum`.
pub(crate) const NULL_SYMBOL: &str = "<NULL>";

/// Whether it is a struct of alternatives, of which JSON shows only the one that is set.
pub(crate) fn is_union(schema: &Definition) -> bool {
    schema.name.as_deref() == Some(ONE_OF) || schema.parameter(GENERALIZED_UNION).is_some()
}

/// Whether a map with these keys is a JSON object, and not an array of entries.
pub(crate) fn are_names(keys: &Definition) -> bool {
    keys.ty == Type::String && !keys.optional
}
