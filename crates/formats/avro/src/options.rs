/// The choices in the mapping between Connect's types and Avro's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether a Connect schema's name, version, doc, parameters and default travel as `connect.*` properties.
    pub meta_data: bool,
    /// Whether enums are written as enums and not as strings, and a union's fields have full type names.
    pub enhanced: bool,
    /// Whether a name that Avro forbids is rewritten. Otherwise the record fails.
    pub scrub_names: bool,
    /// Whether enums and unions take the form that the Protobuf and JSON Schema mappings share.
    pub generalized: bool,
    /// Whether a null in an optional field gives way to the field's default.
    pub replaces_nulls: bool,
    /// Whether a Decimal whose scale is too large for Parquet's readers is written at a smaller one.
    pub narrows_decimals: bool,
    /// Whether a map whose keys are optional strings is written as a map, and not as an array of entries.
    pub optional_map_keys: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            meta_data: true,
            enhanced: false,
            scrub_names: false,
            generalized: false,
            replaces_nulls: false,
            narrows_decimals: false,
            optional_map_keys: false,
        }
    }
}
