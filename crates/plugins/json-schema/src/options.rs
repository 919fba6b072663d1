//! The converter's own keys.

use culvert_config::{Key, Kind, Section, keys};

keys! {
    pub(crate) KEYS;
    /// Whether a property that `required` does not list reads as optional. Otherwise only a nullable one does.
    OPTIONAL_FOR_NONREQUIRED = Key::new("use.optional.for.nonrequired", Kind::Boolean).default("false");
    /// Whether a `oneOf` or `anyOf` of one schema reads as that schema, and not as a union.
    FLATTEN_SINGLETONS = Key::new("flatten.singleton.unions", Kind::Boolean).default("true");
    /// Whether enums and unions are marked with the names and parameters that all three registry
    /// converters share, so that one can write what another has read.
    GENERALIZED_SUM_TYPES = Key::new("generalized.sum.type.support", Kind::Boolean).default("false");
    /// Whether each payload is validated against the registered schema, in both directions.
    VALIDATE = Key::new("json.fail.invalid.schema", Kind::Boolean).default("false");
    /// Whether validation follows draft 7, whatever `$schema` says.
    IGNORE_MODERN_DIALECTS = Key::new("ignore.modern.dialects", Kind::Boolean).default("false");
    /// Whether the objects of a written schema allow properties that they do not declare.
    ADDITIONAL_PROPERTIES = Key::new("object.additional.properties", Kind::Boolean).default("true");
    /// How a Decimal is written: as the base64 of its unscaled integer, or as a number. Both are read.
    DECIMAL_FORMAT = Key::new("decimal.format", Kind::Choice(&["BASE64", "NUMERIC"])).default("BASE64");
    /// Whether a null in an optional field stays null, and does not give way to the field's default. Java's default is `false`.
    KEEP_NULLS = Key::new("ignore.default.for.nullables", Kind::Boolean).default("true");
    /// Only `false` is supported: properties that the schema does not declare are dropped.
    PRESERVE_ADDITIONAL = Key::new("preserve.additional.properties", Kind::Choice(&["false"])).default("false");
    /// It concerns binding to Java classes.
    FAIL_UNKNOWN_PROPERTIES = Key::new("json.fail.unknown.properties", Kind::Ignored);
    /// It concerns schemas that are derived from Java classes.
    ONEOF_FOR_NULLABLES = Key::new("json.oneof.for.nullables", Kind::Ignored);
    /// It concerns dates in Java classes. Connect's are always written as integers.
    WRITE_DATES_ISO8601 = Key::new("json.write.dates.iso8601", Kind::Ignored);
}

/// The values of [`KEYS`].
#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub optional_for_nonrequired: bool,
    pub flatten_singletons: bool,
    pub generalized_sum_types: bool,
    pub validate: bool,
    pub ignore_modern_dialects: bool,
    pub additional_properties: bool,
    pub numeric_decimals: bool,
    pub replaces_nulls: bool,
}

impl Options {
    pub fn read(section: &Section<'_>) -> Self {
        section.choice(&PRESERVE_ADDITIONAL);
        Self {
            optional_for_nonrequired: section.boolean(&OPTIONAL_FOR_NONREQUIRED),
            flatten_singletons: section.boolean(&FLATTEN_SINGLETONS),
            generalized_sum_types: section.boolean(&GENERALIZED_SUM_TYPES),
            validate: section.boolean(&VALIDATE),
            ignore_modern_dialects: section.boolean(&IGNORE_MODERN_DIALECTS),
            additional_properties: section.boolean(&ADDITIONAL_PROPERTIES),
            numeric_decimals: section.choice(&DECIMAL_FORMAT) == "NUMERIC",
            replaces_nulls: section.replaces_nulls(&KEEP_NULLS, false),
        }
    }
}
