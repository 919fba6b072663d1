//! How Aiven's three sinks differ.

use culvert_config::key_type::{List, Text};
use culvert_config::{Key, KeyInfo, Section, joined_keys, keys};
use culvert_storage::Destination;

use super::keys::{COMMON_KEYS, CompressionType};
use super::tabular_keys;
use crate::dialects::debezium_keys;

/// One of Aiven's sinks.
pub(super) struct Variant {
    /// The Java class that the REST API names for its tasks.
    pub task_class: &'static str,
    pub read_destination: fn(&Section<'_>) -> Option<Destination>,
    pub compression: Key<CompressionType>,
    pub fields: Key<List>,
    /// The S3 sink alone has legacy names, compresses unless it is told not to, and in Java ignores the name prefix.
    pub is_s3: bool,
}

keys! {
    /// The keys that the S3 sink has with another default, or with an old spelling too.
    PLAIN_KEYS;
    /// Text to put before each name, as it stands: no slash is added, and no variable is filled in.
    NAME_PREFIX: Text = Key::new("file.name.prefix");
    /// Any of `key`, `value`, `offset`, `timestamp` and `headers`.
    FIELDS: List = Key::new("format.output.fields").default("value");
    /// How objects are compressed. For Parquet it is the codec of the pages.
    COMPRESSION: CompressionType = Key::new("file.compression.type").default("none");
}

/// The keys of the GCS and Azure sinks, apart from their stores'.
pub(super) const GCS_AND_AZURE_KEYS: &[KeyInfo] = joined_keys![
    PLAIN_KEYS,
    COMMON_KEYS,
    tabular_keys::KEYS,
    debezium_keys::KEYS,
    culvert_converters::avro::MAPPING_KEYS
];
