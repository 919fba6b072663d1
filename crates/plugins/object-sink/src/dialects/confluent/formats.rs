//! What the objects hold: `format.class`, its siblings' formats, and their codecs.

use culvert_avro::{BlockCodec, Options};
use culvert_compression::{Codec, Compression};
use culvert_config::key_type::Text;
use culvert_config::{Key, Section};
use culvert_parquet::{BareSettings, PageCodec, ParquetSettings};

use super::keys::{self, AvroCodec, CompressionType, DecimalFormat, ParquetCodec};
use super::{Variant, class};
use crate::dialects::debezium_keys;
use crate::format::{BareFormat, BareSyntax, Field};

#[derive(Clone, Copy)]
enum FormatClass {
    Json,
    Bytes,
    Avro,
    Parquet,
}

const CLASSES: [(&str, FormatClass); 4] = [
    ("JsonFormat", FormatClass::Json),
    ("ByteArrayFormat", FormatClass::Bytes),
    ("AvroFormat", FormatClass::Avro),
    ("ParquetFormat", FormatClass::Parquet),
];

/// The values' format and then each sibling's, with the extension of each.
pub(super) struct Formats {
    pub all: Vec<(BareFormat, String)>,
    pub compression: Compression,
}

pub(super) fn read(file: &Section<'_>, variant: &Variant) -> Option<Formats> {
    let compression = match file.get(variant.compression) {
        CompressionType::None => Compression::NONE,
        CompressionType::Gzip if variant.is_s3 => {
            Compression::new(Codec::Gzip, file.get(&keys::COMPRESSION_LEVEL).try_into().ok())
        }
        CompressionType::Gzip => Compression::GZIP,
    };
    let mut wanted = vec![(&keys::FORMAT, Field::Value, "")];
    if file.get(&keys::STORES_KEYS) {
        wanted.push((&keys::KEYS_FORMAT, Field::Key, ".keys"));
    }
    if file.get(&keys::STORES_HEADERS) {
        wanted.push((&keys::HEADERS_FORMAT, Field::Headers, ".headers"));
    }
    let mut all = Vec::new();
    for (key, field, infix) in wanted {
        let format = read_one(file, key, field);
        if let Some((BareFormat { syntax: BareSyntax::Table(_), .. }, _)) = format
            && compression.codec() == Codec::Gzip
        {
            let problem = format!("gzip is for JSON and bytes, and `{}` is Avro or Parquet", key.name);
            file.error(
                variant.compression,
                format_args!("{problem}; change that, or use `avro.codec` or `parquet.codec`"),
            );
        }
        all.push(
            format.map(|(format, extension)| (format, format!("{infix}{extension}{}", compression.suffix()))),
        );
    }
    let all: Vec<_> = all.into_iter().collect::<Option<_>>()?;
    if !all.iter().any(|(format, _)| matches!(format.syntax, BareSyntax::Table(_))) {
        debezium_keys::warn_if_set(file);
    }
    Some(Formats { all, compression })
}

fn read_one(file: &Section<'_>, key: &'static Key<Text>, field: Field) -> Option<(BareFormat, String)> {
    let setting = key.name;
    let (syntax, extension) = match file.parse(key, |written| class::parse(written, &CLASSES))? {
        FormatClass::Json => {
            let numeric_decimals = file.get(&keys::DECIMAL_FORMAT) == DecimalFormat::Numeric;
            (BareSyntax::Json { numeric_decimals }, ".json".to_owned())
        }
        FormatClass::Bytes if field == Field::Headers => {
            file.error(key, "headers are not bytes; use JsonFormat, AvroFormat or ParquetFormat");
            return None;
        }
        FormatClass::Bytes => {
            let separator = file.verbatim(&keys::BYTES_SEPARATOR).unwrap_or("\n");
            if separator.is_empty() {
                let risk = "nothing separates the records, so `verify` and `restore` cannot read the objects";
                file.warn(&keys::BYTES_SEPARATOR, risk);
            }
            let extension = file.given(&keys::BYTES_EXTENSION).unwrap_or_default();
            (BareSyntax::Bytes { separator: separator.as_bytes().into() }, extension.to_owned())
        }
        FormatClass::Avro => (
            BareSyntax::Table(BareSettings::avro(mapping(file), block_codec(file), setting)),
            ".avro".to_owned(),
        ),
        FormatClass::Parquet => {
            let (codec, infix) = page_codec(file);
            let settings =
                ParquetSettings { codec, old_lists: true, row_group_bytes: file.get(&keys::ROW_GROUP_BYTES) };
            (
                BareSyntax::Table(BareSettings::parquet(mapping(file), settings, setting)),
                format!("{infix}.parquet"),
            )
        }
    };
    Some((BareFormat { syntax, field, setting }, extension))
}

fn mapping(file: &Section<'_>) -> Options {
    Options {
        meta_data: file.get(&keys::META_DATA),
        enhanced: file.get(&keys::ENHANCED),
        optional_map_keys: file.get(&keys::OPTIONAL_MAP_KEYS),
        native_debezium_types: debezium_keys::read(file),
        ..Options::default()
    }
}

fn block_codec(file: &Section<'_>) -> BlockCodec {
    match file.get(&keys::AVRO_CODEC) {
        AvroCodec::Null => BlockCodec::None,
        AvroCodec::Deflate => BlockCodec::Deflate,
        AvroCodec::Snappy => BlockCodec::Snappy,
        AvroCodec::Bzip2 => BlockCodec::Bzip2,
    }
}

/// The codec, and what a name has for it before `.parquet`.
fn page_codec(file: &Section<'_>) -> (PageCodec, &'static str) {
    match file.get(&keys::PARQUET_CODEC) {
        ParquetCodec::None | ParquetCodec::Uncompressed => (PageCodec::None, ""),
        ParquetCodec::Snappy => (PageCodec::Snappy, ".snappy"),
        ParquetCodec::Gzip => (PageCodec::Gzip { level: None }, ".gz"),
        ParquetCodec::Zstd => (PageCodec::Zstd { level: None }, ".zstd"),
        ParquetCodec::Lz4 => (PageCodec::Lz4, ".lz4hadoop"),
        ParquetCodec::Lz4Raw => (PageCodec::Lz4Raw, ".lz4raw"),
    }
}
