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
    /// Whether the data goes on into Parquet. A Decimal whose scale is too large for its readers then gets a smaller one.
    pub is_for_parquet: bool,
    /// Whether a map whose keys are optional strings is written as a map, and not as an array of entries.
    pub optional_map_keys: bool,
    /// If set, Debezium's logical types are written as Avro's own, and a `VariableScaleDecimal` with these digits.
    pub native_debezium_types: Option<DecimalDigits>,
}

/// The room in a decimal type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecimalDigits {
    /// The most digits.
    pub precision: u8,
    /// The digits after the point.
    pub scale: u8,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            meta_data: true,
            enhanced: false,
            scrub_names: false,
            generalized: false,
            replaces_nulls: false,
            is_for_parquet: false,
            optional_map_keys: false,
            native_debezium_types: None,
        }
    }
}
