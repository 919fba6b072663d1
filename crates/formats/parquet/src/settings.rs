//! What goes into a connector's files, and in which format.

use ::parquet::basic::{Compression, GzipLevel, ZstdLevel};
use culvert_avro::{BlockCodec, Options};

use crate::parquet;

const JAVA_ZSTD_LEVEL: u8 = 3;

/// A part of a Kafka record that a file can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are the parts of a record")]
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
#[expect(missing_docs, reason = "these are the names of codecs")]
pub enum PageCodec {
    None,
    Snappy,
    Gzip {
        level: Option<u8>,
    },
    Zstd {
        level: Option<u8>,
    },
    /// In Hadoop's framing.
    Lz4,
    Lz4Raw,
}

impl PageCodec {
    /// A level that is out of range gives way to the library's default.
    fn compression(self) -> Compression {
        match self {
            Self::None => Compression::UNCOMPRESSED,
            Self::Snappy => Compression::SNAPPY,
            Self::Lz4 => Compression::LZ4,
            Self::Lz4Raw => Compression::LZ4_RAW,
            Self::Gzip { level } => {
                let level = level.and_then(|level| GzipLevel::try_new(level.into()).ok());
                Compression::GZIP(level.unwrap_or_default())
            }
            Self::Zstd { level } => {
                let level = ZstdLevel::try_new(level.unwrap_or(JAVA_ZSTD_LEVEL).into());
                Compression::ZSTD(level.unwrap_or_default())
            }
        }
    }
}

/// The choices that only Parquet files have.
#[derive(Clone, Copy, Debug)]
pub struct ParquetSettings {
    /// How pages are compressed.
    pub codec: PageCodec,
    /// Whether lists have the old form of two levels. A null element starts a file with the new form.
    pub old_lists: bool,
    /// The size before compression at which a row group ends.
    pub row_group_bytes: usize,
}

/// How the caller's config spells each setting that an error may point to.
#[derive(Clone, Copy, Debug)]
pub struct SettingNames {
    /// The key that chooses parquet, avro or jsonl.
    pub format: &'static str,
    /// The key that turns the envelope on.
    pub envelope: &'static str,
}

/// The fields and the format of a connector's files.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) fields: Vec<Field>,
    pub(crate) envelope: bool,
    pub(crate) mapping: Options,
    pub(crate) format: Format,
    pub(crate) names: SettingNames,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Format {
    Avro(BlockCodec),
    Parquet(parquet::Options),
}

impl Format {
    pub(crate) fn parquet(settings: ParquetSettings) -> Self {
        let ParquetSettings { codec, old_lists, row_group_bytes } = settings;
        Self::Parquet(parquet::Options { compression: codec.compression(), old_lists, row_group_bytes })
    }

    pub(crate) fn encoder_bytes(self) -> usize {
        match self {
            Self::Avro(codec) => codec.memory_bytes(),
            Self::Parquet(options) => options.memory_bytes(),
        }
    }
}

impl Settings {
    /// Avro container files. Without the `envelope` there is one field.
    pub fn avro(
        fields: &[Field],
        envelope: bool,
        mapping: Options,
        codec: BlockCodec,
        names: SettingNames,
    ) -> Self {
        Self::new(fields, envelope, mapping, Format::Avro(codec), names)
    }

    /// Parquet files. Without the `envelope` there is one field.
    pub fn parquet(
        fields: &[Field],
        envelope: bool,
        mapping: Options,
        settings: ParquetSettings,
        names: SettingNames,
    ) -> Self {
        Self::new(fields, envelope, mapping, Format::parquet(settings), names)
    }

    fn new(
        listed: &[Field],
        envelope: bool,
        mut mapping: Options,
        format: Format,
        names: SettingNames,
    ) -> Self {
        let mut fields = Vec::new();
        for field in listed {
            if !fields.contains(field) {
                fields.push(*field);
            }
        }
        mapping.is_for_parquet = matches!(format, Format::Parquet(_));
        Self { fields, envelope, mapping, format, names }
    }

    /// Whether a [packed](culvert_record::Datum::packed_avro) value has the bytes that these files need.
    pub fn takes_packed_values(&self) -> bool {
        let Options { enhanced, generalized, replaces_nulls, native_debezium_types, .. } = self.mapping;
        !(enhanced || generalized || replaces_nulls || native_debezium_types.is_some())
    }

    /// How Connect's types become Avro's.
    pub fn mapping(&self) -> Options {
        self.mapping
    }

    /// About the most memory that one [`Encoder`](crate::Encoder) holds, apart from its largest row.
    pub fn encoder_bytes(&self) -> usize {
        self.format.encoder_bytes()
    }
}
