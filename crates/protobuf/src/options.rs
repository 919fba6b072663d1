//! The converter's own keys.

use culvert_config::{Key, Kind, Section, keys};

keys! {
    pub(crate) KEYS;
    /// Whether messages and enums are named in full, with their package, when they are read.
    FULL_NAMES = Key::new("enhanced.protobuf.schema.support", Kind::Boolean).default("false");
    /// Whether enums and oneofs are marked with the parameters that all three registry converters
    /// share, so that one can write what another has read.
    GENERALIZED_SUM_TYPES = Key::new("generalized.sum.type.support", Kind::Boolean).default("false");
    /// Whether an enum reads as its number, and not as its symbol.
    INT_FOR_ENUMS = Key::new("int.for.enums", Kind::Boolean).default("false");
    /// Whether a scalar is optional only with the `optional` keyword, in both directions.
    OPTIONAL_FOR_NULLABLES = Key::new("optional.for.nullables", Kind::Boolean).default("false");
    /// Whether an absent `optional` field of proto2 reads as null, and not as its default.
    OPTIONAL_FOR_PROTO2 = Key::new("optional.for.proto2", Kind::Boolean).default("true");
    /// Whether wrappers such as `StringValue` stand for optional scalars, in both directions. Plain
    /// scalars then read as required.
    WRAPPER_FOR_NULLABLES = Key::new("wrapper.for.nullables", Kind::Boolean).default("false");
    /// Whether a wrapper such as `StringValue` reads as a primitive, as a field or as the whole message.
    /// Otherwise it is a struct with the field `value`.
    WRAPPER_FOR_RAW_PRIMITIVES = Key::new("wrapper.for.raw.primitives", Kind::Boolean).default("true");
    /// Whether an absent message or `optional` scalar reads as its default, and not as null.
    STRUCT_FOR_NULLS = Key::new("generate.struct.for.nulls", Kind::Boolean).default("false");
    /// Whether the field for a oneof ends in the oneof's index, as in `payment_0`.
    INDEX_FOR_UNIONS = Key::new("generate.index.for.unions", Kind::Boolean).default("true");
    /// Whether the members of a oneof read as fields of their message, with no struct around them.
    FLATTEN_UNIONS = Key::new("flatten.unions", Kind::Boolean).default("false");
    /// Whether a null is written as absent, even if its schema has a default.
    IGNORE_DEFAULTS = Key::new("ignore.default.for.nullables", Kind::Boolean).default("false");
    /// Whether a name that Protobuf does not allow is repaired when writing. Otherwise the record fails.
    SCRUB_NAMES = Key::new("scrub.invalid.names", Kind::Boolean).default("false");
}

/// The values of [`KEYS`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    pub full_names: bool,
    pub generalized_sum_types: bool,
    pub int_for_enums: bool,
    pub optional_for_nullables: bool,
    pub optional_for_proto2: bool,
    pub wrapper_for_nullables: bool,
    pub wrapper_for_raw_primitives: bool,
    pub struct_for_nulls: bool,
    pub index_for_unions: bool,
    pub flatten_unions: bool,
    pub ignore_defaults: bool,
    pub scrub_names: bool,
}

impl Options {
    pub fn read(section: &Section<'_>) -> Self {
        Self {
            full_names: section.boolean(&FULL_NAMES),
            generalized_sum_types: section.boolean(&GENERALIZED_SUM_TYPES),
            int_for_enums: section.boolean(&INT_FOR_ENUMS),
            optional_for_nullables: section.boolean(&OPTIONAL_FOR_NULLABLES),
            optional_for_proto2: section.boolean(&OPTIONAL_FOR_PROTO2),
            wrapper_for_nullables: section.boolean(&WRAPPER_FOR_NULLABLES),
            wrapper_for_raw_primitives: section.boolean(&WRAPPER_FOR_RAW_PRIMITIVES),
            struct_for_nulls: section.boolean(&STRUCT_FOR_NULLS),
            index_for_unions: section.boolean(&INDEX_FOR_UNIONS),
            flatten_unions: section.boolean(&FLATTEN_UNIONS),
            ignore_defaults: section.boolean(&IGNORE_DEFAULTS),
            scrub_names: section.boolean(&SCRUB_NAMES),
        }
    }
}
