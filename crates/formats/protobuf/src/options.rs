/// The choices in the mapping between Connect's types and Protobuf's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether messages and enums are named with their package when they are read.
    pub full_names: bool,
    /// Whether enums and oneofs take the form that the Avro and JSON Schema mappings share.
    pub generalized_sum_types: bool,
    /// Whether an enum reads as its number, and not as its symbol.
    pub int_for_enums: bool,
    /// Whether a scalar is optional only with the `optional` keyword, in both directions.
    pub optional_for_nullables: bool,
    /// Whether a field that may be null is declared `optional` if nothing else would tell a null from zero.
    pub labels_nullables: bool,
    /// Whether an absent `optional` field of proto2 reads as null, and not as its default.
    pub optional_for_proto2: bool,
    /// Whether wrappers such as `StringValue` stand for optional scalars, in both directions.
    pub wrapper_for_nullables: bool,
    /// Whether a wrapper reads as a primitive, and not as a struct with the field `value`.
    pub wrapper_for_raw_primitives: bool,
    /// Whether an absent message or `optional` scalar reads as its default, and not as null.
    pub struct_for_nulls: bool,
    /// Whether the field for a oneof ends in the oneof's index, as in `payment_0`.
    pub index_for_unions: bool,
    /// Whether the members of a oneof read as fields of their message, with no struct around them.
    pub flatten_unions: bool,
    /// Whether a null in an optional field gives way to the field's default.
    pub replaces_nulls: bool,
    /// What a `uint64` or a `fixed64` reads as.
    pub uint64: Uint64,
    /// Whether a name that Protobuf forbids is rewritten. Otherwise the record fails.
    pub scrub_names: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            full_names: false,
            generalized_sum_types: false,
            int_for_enums: false,
            optional_for_nullables: false,
            labels_nullables: true,
            optional_for_proto2: true,
            wrapper_for_nullables: false,
            wrapper_for_raw_primitives: true,
            struct_for_nulls: false,
            index_for_unions: true,
            flatten_unions: false,
            replaces_nulls: false,
            uint64: Uint64::Int64,
            scrub_names: false,
        }
    }
}

/// What stands for an unsigned integer of 64 bits, which Connect lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uint64 {
    /// An int64. From 2^63 up, the record fails.
    Int64,
    /// A Decimal, which holds every value.
    Decimal,
    /// An int64, which is negative from 2^63 up.
    Wrapped,
}
