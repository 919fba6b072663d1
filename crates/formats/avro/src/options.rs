use culvert_config::key_type::Ignored;
use culvert_config::{Key, Section, keys};

keys! {
    /// The keys that steer the mapping between Connect's types and Avro's.
    pub KEYS;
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

/// The values of [`KEYS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// `connect.meta.data`
    pub meta_data: bool,
    /// `enhanced.avro.schema.support`
    pub enhanced: bool,
    /// `scrub.invalid.names`
    pub scrub_names: bool,
    /// `generalized.sum.type.support`
    pub generalized: bool,
    /// The opposite of `ignore.default.for.nullables`.
    pub replaces_nulls: bool,
    /// Whether a Decimal whose scale is too large for Parquet's readers is written at a smaller one. No key sets it.
    pub narrows_decimals: bool,
}

impl Options {
    /// Claims and reads [`KEYS`].
    pub fn read(section: &Section<'_>) -> Self {
        section.declare(KEYS);
        Self {
            meta_data: section.get(&META_DATA),
            enhanced: section.get(&ENHANCED),
            scrub_names: section.get(&SCRUB_NAMES),
            generalized: section.get(&GENERALIZED),
            replaces_nulls: section.replaces_nulls(&KEEP_NULLS, false),
            narrows_decimals: false,
        }
    }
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
        }
    }
}
