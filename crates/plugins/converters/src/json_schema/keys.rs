//! The keys of the mapping.

use culvert_config::key_type::Ignored;
use culvert_config::{Key, Section, choices, keys};
use culvert_json_schema::Options;

use crate::json::DecimalFormat;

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
    DECIMAL_FORMAT: DecimalFormat = Key::new("decimal.format").default("BASE64");
    /// Whether a null in an optional field stays null, and does not give way to the field's default. Java's default is `false`.
    KEEP_NULLS: bool = Key::new("ignore.default.for.nullables").default("true");
    /// Only `false` is supported: properties that the schema does not declare are dropped.
    PRESERVE_ADDITIONAL: OnlyFalse = Key::new("preserve.additional.properties").default("false");
    /// It concerns binding to Java classes.
    FAIL_UNKNOWN_PROPERTIES: Ignored = Key::new("json.fail.unknown.properties");
    /// It concerns schemas that are derived from Java classes.
    ONEOF_FOR_NULLABLES: Ignored = Key::new("json.oneof.for.nullables");
    /// It concerns dates in Java classes. Connect's are always written as integers.
    WRITE_DATES_ISO8601: Ignored = Key::new("json.write.dates.iso8601");
}

choices! {
    /// A switch that cannot be turned on.
    pub(crate) enum OnlyFalse { False = "false" }
}

pub(super) fn read_options(section: &Section<'_>) -> Options {
    let OnlyFalse::False = section.get(&PRESERVE_ADDITIONAL);
    Options {
        optional_for_nonrequired: section.get(&OPTIONAL_FOR_NONREQUIRED),
        flatten_singletons: section.get(&FLATTEN_SINGLETONS),
        generalized_sum_types: section.get(&GENERALIZED_SUM_TYPES),
        validate: section.get(&VALIDATE),
        ignore_modern_dialects: section.get(&IGNORE_MODERN_DIALECTS),
        additional_properties: section.get(&ADDITIONAL_PROPERTIES),
        numeric_decimals: section.get(&DECIMAL_FORMAT).is_numeric(),
        replaces_nulls: section.replaces_nulls(&KEEP_NULLS, false),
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
