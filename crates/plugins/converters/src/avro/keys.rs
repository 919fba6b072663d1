//! The keys of the mapping, which the object sink has too.

use culvert_avro::Options;
use culvert_config::key_type::Ignored;
use culvert_config::{Key, Section, keys};

keys! {
    /// The keys that steer the mapping between Connect's types and Avro's.
    pub MAPPING_KEYS;
    /// Whether a Connect schema's name, version, doc, parameters and default travel in the Avro schema,
    /// as `connect.*` properties.
    META_DATA: bool = Key::new("connect.meta.data").default("true");
    /// Whether enums are written as enums and not as strings, and a union's fields have full type names.
    ENHANCED: bool = Key::new("enhanced.avro.schema.support").default("false");
    /// Whether a name that Avro forbids is rewritten. Otherwise the record fails.
    SCRUB_NAMES: bool = Key::new("scrub.invalid.names").default("false");
    /// Whether enums and unions take the form that the Protobuf and JSON Schema converters share.
    GENERALIZED: bool = Key::new("generalized.sum.type.support").default("false");
    /// Whether a null in an optional field stays null, and does not give way to the field's default. Java's default is `false`.
    KEEP_NULLS: bool = Key::new("ignore.default.for.nullables").default("true");
    /// The size of Java's cache of translated schemas.
    CACHE_SIZE: Ignored = Key::new("schemas.cache.config");
}

/// Claims and reads [`MAPPING_KEYS`].
pub fn read_options(section: &Section<'_>) -> Options {
    section.declare(MAPPING_KEYS);
    Options {
        meta_data: section.get(&META_DATA),
        enhanced: section.get(&ENHANCED),
        scrub_names: section.get(&SCRUB_NAMES),
        generalized: section.get(&GENERALIZED),
        replaces_nulls: section.replaces_nulls(&KEEP_NULLS, false),
        ..Options::default()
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
