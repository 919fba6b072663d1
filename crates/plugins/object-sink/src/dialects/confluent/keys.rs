//! The keys that Confluent's three sinks share, and those that Culvert adds.

use culvert_config::key_type::{Ignored, List, Text};
use culvert_config::{Key, choices, keys};

choices! {
    pub(crate) enum AvroCodec { Null = "null", Deflate = "deflate", Snappy = "snappy", Bzip2 = "bzip2" }
}

choices! {
    pub(crate) enum ParquetCodec {
        None = "none",
        Uncompressed = "uncompressed",
        Snappy = "snappy",
        Gzip = "gzip",
        Zstd = "zstd",
        Lz4 = "lz4",
        Lz4Raw = "lz4_raw",
    }
}

choices! {
    pub(crate) enum DecimalFormat { Base64 = "BASE64", Numeric = "NUMERIC" }
}

choices! {
    pub(crate) enum NullBehavior { Fail = "fail", Ignore = "ignore", Write = "write" }
}

choices! {
    pub(crate) enum CompressionType { None = "none", Gzip = "gzip" }
}

choices! {
    pub(crate) enum AffixType { None = "NONE", Prefix = "PREFIX", Suffix = "SUFFIX" }
}

keys! {
    /// The keys of all three sinks.
    pub(super) KEYS;
    /// The class of the connector's own store, such as `io.confluent.connect.s3.storage.S3Storage`. It may be left out.
    STORAGE_CLASS: Text = Key::new("storage.class");
    /// What the objects hold: Confluent's `JsonFormat`, `ByteArrayFormat`, `AvroFormat` or `ParquetFormat`.
    FORMAT: Text = Key::new("format.class").required();
    /// A partition's files end once they hold this many records between them.
    FLUSH_SIZE: u32 = Key::new("flush.size").range(0, i32::MAX as i64).required();
    /// Under a partitioner that goes by time, the files end before a record whose time lies this long after their first
    /// record's. It never ends the files of an idle partition. Off unless positive.
    ROTATE_INTERVAL: i64 = Key::new("rotate.interval.ms").default("-1");
    /// All files end at each multiple of this after midnight in `timezone`. Off unless positive.
    ROTATE_SCHEDULE: i64 = Key::new("rotate.schedule.interval.ms").default("-1");
    /// Whether `rotate.interval.ms` also ends the files before a record of another directory.
    ROTATE_ON_DIRECTORY: bool = Key::new("rotate.file.on.partition.change").default("true");
    /// The files end before a record that would give its partition more than this many. Off unless positive.
    MAX_OPEN_FILES: i32 = Key::new("partitioner.max.open.files").default("-1");
    /// Which values share a file with one of another schema: `NONE`, `BACKWARD`, `FORWARD` or `FULL`, in upper case.
    COMPATIBILITY: Text = Key::new("schema.compatibility").default("NONE");
    /// The directory above the topics' own. It may be empty.
    TOPICS_DIR: Text = Key::new("topics.dir").default("topics");
    /// What separates directories.
    DIRECTORY_DELIMITER: Text = Key::new("directory.delim").default("/");
    /// What separates the topic, the partition and the offset in a file's name.
    FILE_DELIMITER: Text = Key::new("file.delim").default("+");
    /// The least number of digits of the offset in a file's name.
    OFFSET_DIGITS: usize = Key::new("filename.offset.zero.pad.width").range(0, 1000).default("10");
    /// Whether the topic's id follows its name in a file's name, so that a topic which is created again gets new names.
    SHOWS_TOPIC_ID: bool = Key::new("culvert.name.topic.id").default("false");
    /// What chooses a record's directory: Confluent's `DefaultPartitioner`, `FieldPartitioner`, `TimeBasedPartitioner`,
    /// `DailyPartitioner` or `HourlyPartitioner`.
    PARTITIONER: Text = Key::new("partitioner.class")
        .default("io.confluent.connect.storage.partitioner.DefaultPartitioner");
    /// The fields that `FieldPartitioner` goes by, with dots for nesting.
    PARTITION_FIELDS: List = Key::new("partition.field.name");
    /// How much time a directory of `TimeBasedPartitioner` covers.
    PARTITION_DURATION: i64 = Key::new("partition.duration.ms").default("-1");
    /// The Joda pattern that names a directory of `TimeBasedPartitioner`.
    PATH_FORMAT: Text = Key::new("path.format");
    /// The language of the names of months and days in `path.format`. A partitioner that goes by time requires it.
    LOCALE: Text = Key::new("locale");
    /// The zone of the directories' times and of `rotate.schedule.interval.ms`, both of which require it.
    TIMEZONE: Text = Key::new("timezone");
    /// Where a record's time comes from: `Wallclock`, `Record` or `RecordField`.
    EXTRACTOR: Text = Key::new("timestamp.extractor").default("Wallclock");
    /// The field that `RecordField` reads, with dots for nesting. A number counts milliseconds since 1970.
    TIMESTAMP_FIELD: Text = Key::new("timestamp.field").default("timestamp");
    /// Ends a partition's files early once one has about this size; 0 for never.
    TARGET_BYTES: u64 = Key::new("culvert.file.target.bytes").default("0");
    /// How JSON shows a Decimal in a struct.
    DECIMAL_FORMAT: DecimalFormat = Key::new("json.decimal.format").default("BASE64");
    /// The extension of `ByteArrayFormat`'s objects.
    BYTES_EXTENSION: Text = Key::new("format.bytearray.extension").default(".bin");
    /// What follows each record in `ByteArrayFormat`, untrimmed. Unset, a line break.
    BYTES_SEPARATOR: Text = Key::new("format.bytearray.separator");
    /// How the blocks inside an Avro file are compressed.
    AVRO_CODEC: AvroCodec = Key::new("avro.codec").default("null");
    /// How the pages of a Parquet file are compressed.
    PARQUET_CODEC: ParquetCodec = Key::new("parquet.codec").default("snappy");
    /// The size before compression at which a Parquet row group ends. The file that is being written holds one in memory.
    ROW_GROUP_BYTES: usize = Key::new("culvert.parquet.row.group.bytes").range(64 << 10, 1 << 30)
        .default("4194304");
    /// Whether Avro and Parquet files keep enums as enums, and name a union's fields in full.
    ENHANCED: bool = Key::new("enhanced.avro.schema.support").default("true");
    /// Whether a Connect schema's name, version, doc, parameters and default travel in a file's Avro schema.
    META_DATA: bool = Key::new("connect.meta.data").default("true");
    /// Whether a map whose keys are optional strings becomes an Avro map, and not an array of entries.
    OPTIONAL_MAP_KEYS: bool = Key::new("allow.optional.map.keys").default("false");
    /// What becomes of a record whose value is null. `fail` ends the task whatever `errors.tolerance` says, and `write`
    /// needs `store.kafka.keys`.
    NULLS: NullBehavior = Key::new("behavior.on.null.values").default("fail");
    /// Whether an ignored null goes to the dead letter topic, if there is one.
    REPORTS_NULLS: bool = Key::new("report.null.values.to.dlq").default("true");
    /// The directory of the keys and headers of records whose value is null.
    TOMBSTONE_DIRECTORY: Text = Key::new("tombstone.encoded.partition").default("tombstone");
    /// Whether each object has a sibling with its records' keys. A record without a key is then a bad record.
    STORES_KEYS: bool = Key::new("store.kafka.keys").default("false");
    /// Whether each object has a sibling with its records' headers. A record without any is then a bad record.
    STORES_HEADERS: bool = Key::new("store.kafka.headers").default("false");
    /// The format of the keys' objects.
    KEYS_FORMAT: Text = Key::new("keys.format.class").default("io.confluent.connect.s3.format.avro.AvroFormat");
    /// The format of the headers' objects: any but `ByteArrayFormat`.
    HEADERS_FORMAT: Text = Key::new("headers.format.class").default("io.confluent.connect.s3.format.avro.AvroFormat");
    /// Only Confluent's HDFS sink uses it.
    SCHEMA_GENERATOR: Ignored = Key::new("schema.generator.class");
    /// The size of Java's cache of translated schemas.
    SCHEMA_CACHE: Ignored = Key::new("schemas.cache.config");
    /// The worker's `task.shutdown.graceful.timeout.ms` says how long a stop may take.
    SHUTDOWN_TIMEOUT: Ignored = Key::new("shutdown.timeout.ms");
    /// A task serves its group however long the store takes.
    MAX_WRITE_DURATION: Ignored = Key::new("max.write.duration.ms");
}

keys! {
    /// The keys that only the S3 sink has, besides those of its store.
    pub(super) S3_KEYS;
    /// How JSON and bytes are compressed.
    S3_COMPRESSION: CompressionType = Key::new("s3.compression.type").default("none");
    /// The level of gzip. At -1, objects come out about as small as Java's, by the fastest means. Any other level has
    /// zlib's meaning.
    COMPRESSION_LEVEL: i32 = Key::new("s3.compression.level").range(-1, 9).default("-1");
    /// Where a directory shows the name of the value's schema.
    SCHEMA_AFFIX: AffixType = Key::new("s3.schema.partition.affix.type").default("NONE");
    /// Whether each object of values gets the tags `startOffset`, `endOffset` and `recordCount`, by a further request.
    TAGGING: bool = Key::new("s3.object.tagging").default("false");
    /// More tags for those objects, as in `team:data,tier:raw`.
    TAGS: List = Key::new("s3.object.tagging.key.value.pairs");
}

keys! {
    /// The keys that only the GCS sink has, besides those of its store.
    pub(super) GCS_KEYS;
    /// How JSON and bytes are compressed.
    GCS_COMPRESSION: CompressionType = Key::new("gcs.compression.type").default("none");
}

keys! {
    /// The keys that only the Azure sink has, besides those of its store.
    pub(super) AZURE_KEYS;
    /// How JSON and bytes are compressed.
    AZURE_COMPRESSION: CompressionType = Key::new("az.compression.type").default("none");
}
