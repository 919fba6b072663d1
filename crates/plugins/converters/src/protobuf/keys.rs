//! The keys of the mapping.

use culvert_config::key_type::Scalar;
use culvert_config::{Key, Kind, Section, choices, keys};
use culvert_protobuf::{Options, Uint64};

keys! {
    pub(crate) KEYS;
    /// Whether messages and enums are named in full, with their package, when they are read.
    FULL_NAMES: bool = Key::new("enhanced.protobuf.schema.support").default("false");
    /// Whether enums and oneofs are marked with the parameters that all three registry converters
    /// share, so that one can write what another has read.
    GENERALIZED_SUM_TYPES: bool = Key::new("generalized.sum.type.support").default("false");
    /// Whether an enum reads as its number, and not as its symbol.
    INT_FOR_ENUMS: bool = Key::new("int.for.enums").default("false");
    /// Whether a scalar is optional only with the `optional` keyword, in both directions. Unset, every scalar reads as
    /// optional, and one that may be null is written with the keyword. Java's default is `false`, which writes a null as zero.
    OPTIONAL_FOR_NULLABLES: Option<bool> = Key::new("optional.for.nullables");
    /// Whether an absent `optional` field of proto2 reads as null, and not as its default.
    OPTIONAL_FOR_PROTO2: bool = Key::new("optional.for.proto2").default("true");
    /// Whether wrappers such as `StringValue` stand for optional scalars, in both directions. Plain
    /// scalars then read as required.
    WRAPPER_FOR_NULLABLES: bool = Key::new("wrapper.for.nullables").default("false");
    /// Whether a wrapper such as `StringValue` reads as a primitive, as a field or as the whole message.
    /// Otherwise it is a struct with the field `value`.
    WRAPPER_FOR_RAW_PRIMITIVES: bool = Key::new("wrapper.for.raw.primitives").default("true");
    /// Whether an absent message or `optional` scalar reads as its default, and not as null.
    STRUCT_FOR_NULLS: bool = Key::new("generate.struct.for.nulls").default("false");
    /// Whether the field for a oneof ends in the oneof's index, as in `payment_0`.
    INDEX_FOR_UNIONS: bool = Key::new("generate.index.for.unions").default("true");
    /// Whether the members of a oneof read as fields of their message, with no struct around them.
    FLATTEN_UNIONS: bool = Key::new("flatten.unions").default("false");
    /// Whether a null in an optional field is written as absent, and not as the field's default. Java's default is `false`.
    KEEP_NULLS: bool = Key::new("ignore.default.for.nullables").default("true");
    /// What a `uint64` or a `fixed64` reads as. An `int64` fails the record from 2^63 up, a `decimal` holds every value,
    /// and `wrapped` is an `int64` that turns negative there, as in Java.
    UINT64: Uint64Choice = Key::new("culvert.uint64").default("int64");
    /// Whether a name that Protobuf does not allow is repaired when writing. Otherwise the record fails.
    SCRUB_NAMES: bool = Key::new("scrub.invalid.names").default("false");
}

choices! {
    /// The words for [`Uint64`].
    pub(crate) enum Uint64Choice { Int64 = "int64", Decimal = "decimal", Wrapped = "wrapped" }
}

pub(super) fn read_options(section: &Section<'_>) -> Options {
    let labels_nullables = !section.is_set(&OPTIONAL_FOR_NULLABLES);
    if labels_nullables {
        let note =
            "a scalar that may be null is written as `optional`; `false` writes a null as zero, as in Java";
        section.note(&OPTIONAL_FOR_NULLABLES, note);
    }
    if !section.is_set(&UINT64) {
        section.note(&UINT64, "a uint64 from 2^63 up fails its record, where Java makes it negative");
    }
    Options {
        labels_nullables,
        full_names: section.get(&FULL_NAMES),
        generalized_sum_types: section.get(&GENERALIZED_SUM_TYPES),
        int_for_enums: section.get(&INT_FOR_ENUMS),
        // Unlike `get`, `parse` refuses an empty value.
        optional_for_nullables: section
            .parse(&OPTIONAL_FOR_NULLABLES, |text| bool::parse(text, Kind::Boolean))
            .unwrap_or(false),
        optional_for_proto2: section.get(&OPTIONAL_FOR_PROTO2),
        wrapper_for_nullables: section.get(&WRAPPER_FOR_NULLABLES),
        wrapper_for_raw_primitives: section.get(&WRAPPER_FOR_RAW_PRIMITIVES),
        struct_for_nulls: section.get(&STRUCT_FOR_NULLS),
        index_for_unions: section.get(&INDEX_FOR_UNIONS),
        flatten_unions: section.get(&FLATTEN_UNIONS),
        replaces_nulls: section.replaces_nulls(&KEEP_NULLS, false),
        uint64: match section.get(&UINT64) {
            Uint64Choice::Decimal => Uint64::Decimal,
            Uint64Choice::Wrapped => Uint64::Wrapped,
            Uint64Choice::Int64 => Uint64::Int64,
        },
        scrub_names: section.get(&SCRUB_NAMES),
    }
}

#[cfg(test)]
mod tests {
    use culvert_config::{Config, Settings};

    use super::*;

    #[test]
    fn the_keys_have_the_defaults_of_the_mapping() {
        let config = Config::new(Settings::new("test", [("", ""); 0]));
        assert_eq!(read_options(&config.root()), Options::default());
    }
}
