//! The converter's own keys.

use culvert_config::key_type::{Ignored, Words};
use culvert_config::{Key, Section, keys};

keys! {
    pub(crate) KEYS;
    /// Whether a property that `required` does not list reads as optional. Otherwise only a nullable one does.
    OPTIONAL_FOR_NONREQUIRED: bool = Key::new("use.optional.for.nonrequired").default("false");
    /// Whether a `oneOf` or `anyOf` of one schema reads as that schema, and not as a union.
    FLATTEN_SINGLETONS: bool = Key::new("flatten.singleton.unions").default("true");
    /// Whether enums and unions are marked with the names and parameters that all three registry
    /// converters share, so that one can write what another has read.
    GENERALIZED_SUM_TYPES: bool = Key::new("generalized.sum.type.support").default("false");
    /// Whether each payload is validated against the registered schema, in both directions.
    VALIDATE: bool = Key::new("json.fail.invalid.schema").default("false");
    /// Whether validation follows draft 7, whatever `$schema` says.
    IGNORE_MODERN_DIALECTS: bool = Key::new("ignore.modern.dialects").default("false");
    /// Whether the objects of a written schema allow properties that they do not declare.
    ADDITIONAL_PROPERTIES: bool = Key::new("object.additional.properties").default("true");
    /// How a Decimal is written: as the base64 of its unscaled integer, or as a number. Both are read.
    DECIMAL_FORMAT: Words = Key::new("decimal.format").words(&["BASE64", "NUMERIC"]).default("BASE64");
    /// Whether a null in an optional field stays null, and does not give way to the field's default. Java's default is `false`.
    KEEP_NULLS: bool = Key::new("ignore.default.for.nullables").default("true");
    /// Only `false` is supported: properties that the schema does not declare are dropped.
    PRESERVE_ADDITIONAL: Words = Key::new("preserve.additional.properties").words(&["false"]).default("false");
    /// It concerns binding to Java classes.
    FAIL_UNKNOWN_PROPERTIES: Ignored = Key::new("json.fail.unknown.properties");
    /// It concerns schemas that are derived from Java classes.
    ONEOF_FOR_NULLABLES: Ignored = Key::new("json.oneof.for.nullables");
    /// It concerns dates in Java classes. Connect's are always written as integers.
    WRITE_DATES_ISO8601: Ignored = Key::new("json.write.dates.iso8601");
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
        section.get(&PRESERVE_ADDITIONAL);
        Self {
            optional_for_nonrequired: section.get(&OPTIONAL_FOR_NONREQUIRED),
            flatten_singletons: section.get(&FLATTEN_SINGLETONS),
            generalized_sum_types: section.get(&GENERALIZED_SUM_TYPES),
            validate: section.get(&VALIDATE),
            ignore_modern_dialects: section.get(&IGNORE_MODERN_DIALECTS),
            additional_properties: section.get(&ADDITIONAL_PROPERTIES),
            numeric_decimals: section.get(&DECIMAL_FORMAT) == "NUMERIC",
            replaces_nulls: section.replaces_nulls(&KEEP_NULLS, false),
        }
    }
}
