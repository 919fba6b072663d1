//! What a connector's config says about its files.

use ::parquet::basic::{Compression, GzipLevel, ZstdLevel};
use culvert_config::key_type::Words;
use culvert_config::{Key, Section, Severity, keys};

use crate::container::Codec;
use crate::parquet;

keys! {
    /// The keys of the Avro and Parquet formats.
    pub KEYS;
    /// How the blocks inside an Avro file are compressed. `file.compression.type` then wraps the whole file.
    AVRO_CODEC: Words = Key::new("avro.codec").words(&["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
        .default("null");
    /// Whether Parquet lists have the old form of two levels. A null element starts a file with the new form.
    OLD_LISTS: bool = Key::new("connect.parquet.avro.write-old-list-structure").default("true");
    /// The level of zstd in Parquet files.
    ZSTD_LEVEL: i32 = Key::new("connect.parquet.compression.codec.zstd.level").range(1, 22).default("3");
    /// The size before compression at which a Parquet row group ends. Each file that is being written holds one in memory.
    ROW_GROUP_BYTES: usize = Key::new("culvert.parquet.row.group.bytes").range(64 << 10, 1 << 30)
        .default("4194304");
}

/// A part of a Kafka record that a file can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are the words of `format.output.fields`")]
pub enum Field {
    Key,
    Value,
    Offset,
    Timestamp,
    Headers,
}

impl Field {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Value => "value",
            Self::Offset => "offset",
            Self::Timestamp => "timestamp",
            Self::Headers => "headers",
        }
    }
}

/// How the pages of a Parquet file are compressed. A level of `None` is Java's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are the words of `file.compression.type`")]
pub enum PageCodec {
    None,
    Snappy,
    Gzip { level: Option<u8> },
    Zstd { level: Option<u8> },
}

/// A configured format.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) fields: Vec<Field>,
    pub(crate) envelope: bool,
    pub(crate) mapping: culvert_avro::Options,
    pub(crate) format: Format,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Format {
    Avro(Codec),
    Parquet(parquet::Options),
}

impl Settings {
    /// Avro container files. Without the `envelope` there is one field.
    pub fn avro(section: &Section<'_>, fields: &[Field], envelope: bool) -> Self {
        let codec = match section.get(&AVRO_CODEC) {
            "deflate" => Codec::Deflate,
            "snappy" => Codec::Snappy,
            "zstandard" => Codec::Zstd,
            "bzip2" => Codec::Bzip2,
            "xz" => Codec::Xz,
            _ => Codec::None,
        };
        Self::new(section, fields, envelope, Format::Avro(codec))
    }

    /// Parquet files. Without the `envelope` there is one field.
    pub fn parquet(section: &Section<'_>, fields: &[Field], envelope: bool, codec: PageCodec) -> Self {
        warn_of_library_keys(section);
        // A level that is out of range has been reported with its key.
        let options = parquet::Options {
            compression: match codec {
                PageCodec::None => Compression::UNCOMPRESSED,
                PageCodec::Snappy => Compression::SNAPPY,
                PageCodec::Gzip { level } => Compression::GZIP(
                    level.and_then(|it| GzipLevel::try_new(it.into()).ok()).unwrap_or_default(),
                ),
                PageCodec::Zstd { level } => {
                    let level = level.map_or_else(|| section.get(&ZSTD_LEVEL), i32::from);
                    Compression::ZSTD(ZstdLevel::try_new(level).unwrap_or_default())
                }
            },
            old_lists: section.get(&OLD_LISTS),
            row_group_bytes: section.get(&ROW_GROUP_BYTES),
        };
        Self::new(section, fields, envelope, Format::Parquet(options))
    }

    fn new(section: &Section<'_>, listed: &[Field], envelope: bool, format: Format) -> Self {
        section.declare(KEYS);
        let mut fields = Vec::new();
        for field in listed {
            if !fields.contains(field) {
                fields.push(*field);
            }
        }
        let narrows_decimals = matches!(format, Format::Parquet(_));
        let mapping = culvert_avro::Options { narrows_decimals, ..culvert_avro::Options::read(section) };
        Self { fields, envelope, mapping, format }
    }

    /// Whether a [packed](culvert_record::Datum::packed) value has the bytes that these files need.
    pub fn takes_packed_values(&self) -> bool {
        !(self.mapping.enhanced || self.mapping.generalized || self.mapping.replaces_nulls)
    }

    /// How Connect's types become Avro's.
    pub fn mapping(&self) -> culvert_avro::Options {
        self.mapping
    }

    /// About the most memory that one [`Encoder`](crate::Encoder) holds, apart from its largest row.
    pub fn encoder_bytes(&self) -> usize {
        match self.format {
            Format::Avro(codec) => codec.memory_bytes(),
            Format::Parquet(options) => options.memory_bytes(),
        }
    }
}

/// Java hands every `connect.parquet.` key to its Parquet library.
fn warn_of_library_keys(section: &Section<'_>) {
    let library = section.within("connect.parquet");
    for (name, _) in library.claim_all() {
        if KEYS.iter().any(|key| key.name == library.full_name(name)) {
            continue;
        }
        let advice = match name {
            "block.size" => "set culvert.parquet.row.group.bytes instead",
            "compression" => "set file.compression.type instead",
            "avro.schema" => "the schema comes from the records, as in Java",
            _ => "it is a setting of Java's Parquet library",
        };
        library.report(Severity::Warning, name, format_args!("this key is ignored; {advice}"));
    }
}
