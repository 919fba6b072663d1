//! The keys of Aiven's S3 sink, those that all of Aiven's sinks have, and those that Culvert adds.

use culvert_config::key_type::{Ignored, List, Scalar, Seconds, Secret, Text};
use culvert_config::{Key, KeyInfo, Section, choices, joined_keys, keys};
use culvert_storage::s3::S3SettingNames;

use crate::dialects::debezium_keys;
use crate::dialects::store_keys::{self, SseAlgorithm};
use crate::setting_names::SettingNames;

choices! {
    pub(crate) enum TimestampSource { WallClock = "WALLCLOCK", Event = "EVENT" }
}

choices! {
    pub(crate) enum OutputType { Csv = "csv", Json = "json", Jsonl = "jsonl", Parquet = "parquet", Avro = "avro" }
}

choices! {
    pub(crate) enum ValueEncoding { Base64 = "base64", None = "none" }
}

choices! {
    pub(crate) enum CompressionType { None = "none", Gzip = "gzip", Snappy = "snappy", Zstd = "zstd" }
}

/// The S3 sink's keys.
pub(crate) const KEYS: &[KeyInfo] = joined_keys![S3_KEYS, store_keys::S3_KEYS, COMMON_KEYS];

/// The S3 sink's keys, and those of the Parquet and Avro formats.
pub(crate) const WITH_FORMATS: &[KeyInfo] = joined_keys![
    KEYS,
    super::tabular_keys::KEYS,
    debezium_keys::KEYS,
    culvert_converters::avro::MAPPING_KEYS
];

keys! {
    S3_KEYS;
    /// The bucket, which must exist.
    BUCKET: Text = Key::new("aws.s3.bucket.name").alias("aws_s3_bucket").required();
    /// The bucket's region.
    REGION: Text = Key::new("aws.s3.region").alias("aws_s3_region").default("us-east-1");
    /// The URL of a store other than AWS, addressed by path. `file:///some/folder` writes files instead.
    ENDPOINT: Text = Key::new("aws.s3.endpoint").alias("aws_s3_endpoint");
    /// With its secret, static credentials. Only a whole pair of one spelling counts.
    ACCESS_KEY: Secret = Key::new("aws.access.key.id").alias("aws_access_key_id");
    /// The secret that goes with `aws.access.key.id`.
    SECRET_KEY: Secret = Key::new("aws.secret.access.key").alias("aws_secret_access_key");
    /// Without a role or a pair, the class that finds credentials, from either Java SDK. Unset, the default chain.
    PROVIDER: Text = Key::new("aws.credentials.provider").alias("aws.credential.provider");
    /// With a session name, a role to assume. The default chain signs that request, never the configured pair.
    ROLE: Text = Key::new("aws.sts.role.arn");
    /// The role's session name.
    ROLE_SESSION: Text = Key::new("aws.sts.role.session.name");
    /// The role's external id.
    ROLE_EXTERNAL_ID: Secret = Key::new("aws.sts.role.external.id");
    /// How many seconds the role's credentials last. They are renewed before that.
    ROLE_SECONDS: Seconds = Key::new("aws.sts.role.session.duration").range(900, 43_200).default("3600");
    /// Where to assume the role. Unset, the STS endpoint of `aws.s3.region`.
    STS_ENDPOINT: Text = Key::new("aws.sts.config.endpoint");
    /// Server-side encryption, with the bucket's or the account's key.
    ENCRYPTION: Option<SseAlgorithm> = Key::new("aws.s3.sse.algorithm");
    /// The size of an upload's parts; at least 5 MiB is used. A smaller object is one request.
    PART_BYTES: usize = Key::new("aws.s3.part.size.bytes").range(1, 2_000_000_000).default("5242880");
    /// The longest pause before a request's first retry. It doubles with each retry.
    BACKOFF: u64 = Key::new("aws.s3.backoff.delay.ms").at_least(1).default("100");
    /// The longest pause before any retry.
    MAX_BACKOFF: u64 = Key::new("aws.s3.backoff.max.delay.ms").at_least(1).default("20000");
    /// After this many retries the store counts as down, and the log says so. Retries go on.
    RETRIES: u32 = Key::new("aws.s3.backoff.max.retries").range(1, 30).default("3");
    /// Text to put before each name, unless the template starts with it.
    NAME_PREFIX: Text = Key::new("file.name.prefix");
    /// Selects legacy names: this template, then `<topic>-<partition>-<offset>` and the suffix.
    LEGACY_PREFIX: Text = Key::new("aws.s3.prefix").alias("aws_s3_prefix");
    /// The zone of `{{timestamp}}` in `aws.s3.prefix`.
    LEGACY_ZONE: Text = Key::new("timestamp.timezone").default("Z");
    /// The source of `{{timestamp}}` in `aws.s3.prefix`.
    LEGACY_TIME_SOURCE: TimestampSource = Key::new("timestamp.source").default("WALLCLOCK");
    /// Any of `key`, `value`, `offset`, `timestamp` and `headers`.
    FIELDS: List = Key::new("format.output.fields").alias("output_fields").default("value");
    /// How objects are compressed. For Parquet it is the codec of the pages, and unset means `none`.
    COMPRESSION: CompressionType = Key::new("file.compression.type")
        .alias("output_compression")
        .default("gzip");
    /// Aiven's sink accepts this key too, and does not use it.
    PREFIX_TEMPLATE: Ignored = Key::new("file.prefix.template");
    /// Aiven's sink accepts this key too, and does not use it.
    FETCH_PAGE: Ignored = Key::new("aws.s3.fetch.page.size");
    /// Aiven's sink accepts this key too, and does not use it.
    FETCH_BUFFER: Ignored = Key::new("aws.s3.fetch.buffer.size");
}

keys! {
    /// The keys that are the same in all three sinks.
    pub(super) COMMON_KEYS;
    /// Names the objects. Unset, `{{topic}}-{{partition}}-{{start_offset}}` and the compression's suffix.
    TEMPLATE: Text = Key::new("file.name.template");
    /// Takes the place of that template, and also has minutes, the topic's id and variables for a record's data: see
    /// [layout.md](layout.md).
    EXTENDED_TEMPLATE: Text = Key::new("culvert.name.template");
    /// The zone of the template's `{{timestamp}}`.
    ZONE: Text = Key::new("file.name.timestamp.timezone").default("Z");
    /// Whether the template's `{{timestamp}}` is the time of writing, or the record's own.
    TIME_SOURCE: TimestampSource = Key::new("file.name.timestamp.source").default("WALLCLOCK");
    /// The most records in an object; 0 for no limit. It splits objects, and does not hasten them.
    MAX_RECORDS: u32 = Key::new("file.max.records").range(0, i32::MAX as i64).default("0");
    /// Ends a cut before its time once an object has about this size; 0 for never.
    TARGET_BYTES: u64 = Key::new("culvert.file.target.bytes").default("0");
    /// Gives a cut one Parquet or Avro file for each schema, and not a new one at every change.
    PER_SCHEMA: bool = Key::new("culvert.file.per.schema").default("false");
    /// What an object holds.
    FORMAT: OutputType = Key::new("format.output.type").default("csv");
    /// How csv writes the value.
    VALUE_ENCODING: ValueEncoding = Key::new("format.output.fields.value.encoding").default("base64");
    /// `false` writes the one output field bare.
    ENVELOPE: bool = Key::new("format.output.envelope").default("true");
    /// In json and jsonl, copies the value's JSON as it arrived. It needs `ByteArrayConverter`.
    VERBATIM: bool = Key::new("culvert.output.value.verbatim").default("false");
    /// The level for gzip (1 to 9) or zstd (1 to 19). Unset, objects come out about as small as Java's,
    /// by the fastest means. A level for gzip has zlib's meaning.
    COMPRESSION_LEVEL: Option<u8> = Key::new("culvert.compression.level").range(1, 19);
    /// Requests are retried by the store's own backoff keys, and records are not delivered again.
    REDELIVERY_BACKOFF: Ignored = Key::new("kafka.retry.backoff.ms");
}

pub(super) const SETTING_NAMES: SettingNames = SettingNames {
    format: FORMAT.info().name,
    verbatim: VERBATIM.info().name,
    template: TEMPLATE.info().name,
    extended_template: EXTENDED_TEMPLATE.info().name,
    name_prefix: NAME_PREFIX.info().name,
    legacy_prefix: LEGACY_PREFIX.info().name,
    wall_clock: "WALLCLOCK",
};

pub(super) const TABULAR_SETTING_NAMES: culvert_parquet::SettingNames =
    culvert_parquet::SettingNames { format: FORMAT.info().name, envelope: ENVELOPE.info().name };

pub(super) const S3_SETTING_NAMES: S3SettingNames = S3SettingNames {
    bucket: BUCKET.info().name,
    region: REGION.info().name,
    endpoint: ENDPOINT.info().name,
    access_key_id: ACCESS_KEY.info().name,
    secret_access_key: SECRET_KEY.info().name,
    role: ROLE.info().name,
    encryption: Some(ENCRYPTION.info().name),
};

/// An optional key's value. Unlike [`Section::get`], this reports an empty value as a bad one.
pub(super) fn get_if_set<T: Scalar>(file: &Section<'_>, key: &Key<Option<T>>) -> Option<T::Parsed> {
    file.parse(key, |text| T::parse(text, key.kind))
}
