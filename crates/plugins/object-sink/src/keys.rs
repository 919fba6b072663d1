use culvert_config::Kind::{Boolean, Choice, Ignored, Integer, List, Secret, Text};
use culvert_config::{Key, Kind, joined_keys, keys};

const TIME_SOURCES: Kind = Choice(&["WALLCLOCK", "EVENT"]);

/// These keys, and those of the Parquet and Avro formats.
pub(crate) const WITH_FORMATS: &[Key] = joined_keys![KEYS, culvert_parquet::KEYS, culvert_avro::KEYS];

keys! {
    pub(crate) KEYS;
    /// The bucket, which must exist.
    BUCKET = Key::new("aws.s3.bucket.name", Text).alias("aws_s3_bucket").required();
    /// The bucket's region.
    REGION = Key::new("aws.s3.region", Text).alias("aws_s3_region").default("us-east-1");
    /// The URL of a store other than AWS, addressed by path. `file:///some/folder` writes files instead.
    ENDPOINT = Key::new("aws.s3.endpoint", Text).alias("aws_s3_endpoint");
    /// With its secret, static credentials. Only a whole pair of one spelling counts.
    ACCESS_KEY = Key::new("aws.access.key.id", Secret).alias("aws_access_key_id");
    /// The secret of that pair.
    SECRET_KEY = Key::new("aws.secret.access.key", Secret).alias("aws_secret_access_key");
    /// Without a role or a pair, the class that finds credentials, from either Java SDK. Unset, the default chain.
    PROVIDER = Key::new("aws.credentials.provider", Text).alias("aws.credential.provider");
    /// With a session name, a role to assume. The default chain signs that request, never the configured pair.
    ROLE = Key::new("aws.sts.role.arn", Text);
    /// The role's session name.
    ROLE_SESSION = Key::new("aws.sts.role.session.name", Text);
    /// The role's external id.
    ROLE_EXTERNAL_ID = Key::new("aws.sts.role.external.id", Secret);
    /// How many seconds the role's credentials last. They are renewed before that.
    ROLE_SECONDS = Key::new("aws.sts.role.session.duration", Integer(900, 43_200)).default("3600");
    /// Where to assume the role. Unset, the STS endpoint of `aws.s3.region`.
    STS_ENDPOINT = Key::new("aws.sts.config.endpoint", Text);
    /// Server-side encryption, with the bucket's or the account's key.
    ENCRYPTION = Key::new("aws.s3.sse.algorithm", Choice(&["AES256", "aws:kms", "aws:kms:dsse"]));
    /// How the store checks an upload. `auto` sends both until the store acknowledges the CRC, then that alone; after
    /// a refusal it sends SHA-256 alone. Only SHA-256 protects a body from tampering on an `http://` endpoint.
    CHECKSUM = Key::new("culvert.s3.checksum", Choice(&["auto", "sha256", "crc64nvme"])).default("auto");
    /// Whether the store checks `If-None-Match` and `If-Match` on a write, which guards other data at no extra request.
    /// `auto` relies on that for AWS and a recent MinIO, and elsewhere also looks for each name first. `true` always
    /// relies on it. `false` only looks, and sends no condition.
    CONDITIONS = Key::new("culvert.s3.conditional.writes", Choice(&["auto", "true", "false"])).default("auto");
    /// The size of an upload's parts; at least 5 MiB is used. A smaller object is one request.
    PART_BYTES = Key::new("aws.s3.part.size.bytes", Integer(1, 2_000_000_000)).default("5242880");
    /// The longest pause before a request's first retry. It doubles with each retry.
    BACKOFF = Key::new("aws.s3.backoff.delay.ms", Integer(1, i64::MAX)).default("100");
    /// The longest pause before any retry.
    MAX_BACKOFF = Key::new("aws.s3.backoff.max.delay.ms", Integer(1, i64::MAX)).default("20000");
    /// After this many retries the store counts as down, and the log says so. Retries go on.
    RETRIES = Key::new("aws.s3.backoff.max.retries", Integer(1, 30)).default("3");
    /// Names the objects. Unset, `{{topic}}-{{partition}}-{{start_offset}}` and the compression's suffix.
    TEMPLATE = Key::new("file.name.template", Text);
    /// Takes the place of that template, and also has minutes, the topic's id and variables for a record's data: see
    /// [layout.md](layout.md).
    EXTENDED_TEMPLATE = Key::new("culvert.name.template", Text);
    /// Text to put before each name, unless the template starts with it.
    NAME_PREFIX = Key::new("file.name.prefix", Text);
    /// The zone of the template's `{{timestamp}}`.
    ZONE = Key::new("file.name.timestamp.timezone", Text).default("Z");
    /// Whether the template's `{{timestamp}}` is the time of writing, or the record's own.
    TIME_SOURCE = Key::new("file.name.timestamp.source", TIME_SOURCES).default("WALLCLOCK");
    /// The most records in an object; 0 for no limit. It splits objects, and does not hasten them.
    MAX_RECORDS = Key::new("file.max.records", Integer(0, i32::MAX as i64)).default("0");
    /// Ends a cut before its time once an object has about this size; 0 for never.
    TARGET_BYTES = Key::new("culvert.file.target.bytes", Integer(0, i64::MAX)).default("0");
    /// Gives a cut one Parquet or Avro file for each schema, and not a new one at every change.
    PER_SCHEMA = Key::new("culvert.file.per.schema", Boolean).default("false");
    /// Selects legacy names: this template, then `<topic>-<partition>-<offset>` and the suffix.
    LEGACY_PREFIX = Key::new("aws.s3.prefix", Text).alias("aws_s3_prefix");
    /// The zone of `{{timestamp}}` in `aws.s3.prefix`.
    LEGACY_ZONE = Key::new("timestamp.timezone", Text).default("Z");
    /// The source of `{{timestamp}}` in `aws.s3.prefix`.
    LEGACY_TIME_SOURCE = Key::new("timestamp.source", TIME_SOURCES).default("WALLCLOCK");
    /// What an object holds.
    FORMAT = Key::new("format.output.type", Choice(&["csv", "json", "jsonl", "parquet", "avro"])).default("csv");
    /// Any of `key`, `value`, `offset`, `timestamp` and `headers`.
    FIELDS = Key::new("format.output.fields", List).alias("output_fields").default("value");
    /// How csv writes the value.
    VALUE_ENCODING = Key::new("format.output.fields.value.encoding", Choice(&["base64", "none"])).default("base64");
    /// `false` writes the one output field bare.
    ENVELOPE = Key::new("format.output.envelope", Boolean).default("true");
    /// In json and jsonl, copies the value's JSON as it arrived. It needs `ByteArrayConverter`.
    VERBATIM = Key::new("culvert.output.value.verbatim", Boolean).default("false");
    /// How objects are compressed. For Parquet it is the codec of the pages, and unset means `none`.
    COMPRESSION = Key::new("file.compression.type", Choice(&["none", "gzip", "snappy", "zstd"]))
        .alias("output_compression")
        .default("gzip");
    /// The level for gzip (1 to 9) or zstd (1 to 19). Unset, it is the fastest at which samples of
    /// the data come out no more than 1.5% larger than Java's.
    COMPRESSION_LEVEL = Key::new("culvert.compression.level", Integer(1, 19));
    /// Requests are retried by the `aws.s3.backoff.` keys, and records are not delivered again.
    REDELIVERY_BACKOFF = Key::new("kafka.retry.backoff.ms", Ignored);
    /// It has no effect on the Java sink either.
    PREFIX_TEMPLATE = Key::new("file.prefix.template", Ignored);
    /// It has no effect on the Java sink either.
    FETCH_PAGE = Key::new("aws.s3.fetch.page.size", Ignored);
    /// It has no effect on the Java sink either.
    FETCH_BUFFER = Key::new("aws.s3.fetch.buffer.size", Ignored);
}
