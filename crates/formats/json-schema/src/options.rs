/// The choices in the mapping between Connect's types and JSON Schema's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether a property that `required` does not list reads as optional. Otherwise only a nullable one does.
    pub optional_for_nonrequired: bool,
    /// Whether a `oneOf` or `anyOf` of one schema reads as that schema, and not as a union.
    pub flatten_singletons: bool,
    /// Whether enums and unions take the form that the Avro and Protobuf mappings share.
    pub generalized_sum_types: bool,
    /// Whether each payload is validated against its schema.
    pub validate: bool,
    /// Whether validation follows draft 7, whatever `$schema` says.
    pub ignore_modern_dialects: bool,
    /// Whether the objects of a written schema allow properties that they do not declare.
    pub additional_properties: bool,
    /// Whether a Decimal is written as a number, and not as the base64 of its unscaled integer.
    pub numeric_decimals: bool,
    /// Whether a null in an optional field gives way to the field's default.
    pub replaces_nulls: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            optional_for_nonrequired: false,
            flatten_singletons: true,
            generalized_sum_types: false,
            validate: false,
            ignore_modern_dialects: false,
            additional_properties: true,
            numeric_decimals: false,
            replaces_nulls: false,
        }
    }
}
