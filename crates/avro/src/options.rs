use culvert_config::{Key, Kind, Section, keys};

keys! {
    /// The keys that steer the mapping between Connect's types and Avro's.
    pub KEYS;
    /// Whether a Connect schema's name, version, doc, parameters and default travel in the Avro schema,
    /// as `connect.*` properties.
    META_DATA = Key::new("connect.meta.data", Kind::Boolean).default("true");
    /// Whether enums are written as enums and not as strings, and a union's fields have full type names.
    ENHANCED = Key::new("enhanced.avro.schema.support", Kind::Boolean).default("false");
    /// Whether a name that Avro forbids is rewritten. Otherwise the record fails.
    SCRUB_NAMES = Key::new("scrub.invalid.names", Kind::Boolean).default("false");
    /// Whether enums and unions take the form that the Protobuf and JSON Schema converters share.
    GENERALIZED = Key::new("generalized.sum.type.support", Kind::Boolean).default("false");
    /// Whether a null in an optional field is written as null, and not as the field's default.
    KEEP_NULLS = Key::new("ignore.default.for.nullables", Kind::Boolean).default("false");
    /// The size of Java's cache of translated schemas.
    CACHE_SIZE = Key::new("schemas.cache.config", Kind::Ignored);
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
    /// `ignore.default.for.nullables`
    pub keep_nulls: bool,
}

impl Options {
    /// Claims and reads [`KEYS`].
    pub fn read(section: &Section<'_>) -> Self {
        section.declare(KEYS);
        Self {
            meta_data: section.boolean(&META_DATA),
            enhanced: section.boolean(&ENHANCED),
            scrub_names: section.boolean(&SCRUB_NAMES),
            generalized: section.boolean(&GENERALIZED),
            keep_nulls: section.boolean(&KEEP_NULLS),
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { meta_data: true, enhanced: false, scrub_names: false, generalized: false, keep_nulls: false }
    }
}
