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
    /// Whether a scalar is optional only with the `optional` keyword, in both directions. Unset, every scalar reads as
    /// optional, and one that may be null is written with the keyword. Java's default is `false`, which writes a null as zero.
    OPTIONAL_FOR_NULLABLES = Key::new("optional.for.nullables", Kind::Boolean);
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
    /// Whether a null in an optional field is written as absent, and not as the field's default. Java's default is `false`.
    KEEP_NULLS = Key::new("ignore.default.for.nullables", Kind::Boolean).default("true");
    /// What a `uint64` or a `fixed64` reads as. An `int64` fails the record from 2^63 up, a `decimal` holds every value,
    /// and `wrapped` is an `int64` that turns negative there, as in Java.
    UINT64 = Key::new("culvert.uint64", Kind::Choice(&["int64", "decimal", "wrapped"])).default("int64");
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
    /// Whether a field that may be null is declared `optional` if nothing else would tell a null from zero.
    pub labels_nullables: bool,
    pub optional_for_proto2: bool,
    pub wrapper_for_nullables: bool,
    pub wrapper_for_raw_primitives: bool,
    pub struct_for_nulls: bool,
    pub index_for_unions: bool,
    pub flatten_unions: bool,
    pub replaces_nulls: bool,
    pub uint64: Uint64,
    pub scrub_names: bool,
}

/// What stands for an unsigned integer of 64 bits, which Connect lacks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Uint64 {
    #[default]
    Int64,
    Decimal,
    Wrapped,
}

impl Options {
    pub fn read(section: &Section<'_>) -> Self {
        let labels_nullables = !section.is_set(&OPTIONAL_FOR_NULLABLES);
        if labels_nullables {
            let note = "a scalar that may be null is written as `optional`; `false` writes a null as zero, as in Java";
            section.note(&OPTIONAL_FOR_NULLABLES, note);
        }
        if !section.is_set(&UINT64) {
            section.note(&UINT64, "a uint64 from 2^63 up fails its record, where Java makes it negative");
        }
        Self {
            labels_nullables,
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
            replaces_nulls: section.replaces_nulls(&KEEP_NULLS, false),
            uint64: match section.choice(&UINT64) {
                "decimal" => Uint64::Decimal,
                "wrapped" => Uint64::Wrapped,
                _ => Uint64::Int64,
            },
            scrub_names: section.boolean(&SCRUB_NAMES),
        }
    }
}
