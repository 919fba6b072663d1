//! The names under which Connect and Avro schemas carry what only the other can express.

use culvert_record::{Definition, Type};

/// The record that holds schemaless data.
pub const ANYTHING: &str = "io.confluent.connect.avro.Anything";
/// The record that holds an entry of a map whose keys are not strings.
pub const MAP_ENTRY: &str = "io.confluent.connect.avro.MapEntry";
/// The record of an unnamed struct. From the second on, a number follows.
pub const UNNAMED: &str = "io.confluent.connect.avro.ConnectDefault";
/// The struct that stands for a union.
pub const UNION: &str = "io.confluent.connect.avro.Union";

/// A property whose value `MapEntry` makes a record of any name a [`MAP_ENTRY`].
pub const INTERNAL_TYPE: &str = "connect.internal.type";

/// A property of a type that stands for one of Debezium's. Its value is that type's name.
pub const DEBEZIUM_TYPE: &str = "culvert.debezium.type";

/// Parameters of Connect schemas. Those that end in a dot go on with a name.
pub mod parameter {
    pub const ENUM: &str = "io.confluent.connect.avro.Enum";
    pub const GENERALIZED_ENUM: &str = "org.apache.kafka.connect.data.Enum";
    pub const GENERALIZED_UNION: &str = "org.apache.kafka.connect.data.Union";
    pub const ENUM_DOC: &str = "io.confluent.connect.avro.enum.doc.";
    pub const ENUM_DEFAULT: &str = "io.confluent.connect.avro.enum.default.";
    pub const RECORD_DOC: &str = "io.confluent.connect.avro.record.doc";
    pub const FIELD_DOC: &str = "io.confluent.connect.avro.field.doc.";
    /// Present when the default came from an Avro field, and not from `connect.default`.
    pub const FIELD_DEFAULT: &str = "io.confluent.connect.avro.field.default";
    pub const FIXED_SIZE: &str = "connect.fixed.size";
    pub const PRECISION: &str = "connect.decimal.precision";
}

/// The precision of a Decimal that states none.
pub const DEFAULT_PRECISION: i64 = 64;

/// Whether `schema` is a struct with one optional field for each branch of a union.
pub fn is_union(schema: &Definition) -> bool {
    matches!(schema.ty, Type::Struct(_))
        && (schema.name.as_deref() == Some(UNION) || schema.parameter(parameter::GENERALIZED_UNION).is_some())
}

/// Whether a map with these keys is an Avro map, and not an array of entries.
pub fn is_plain_key(keys: &Definition, options: crate::Options) -> bool {
    keys.ty == Type::String && (!keys.optional || options.optional_map_keys)
}
