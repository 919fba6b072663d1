//! The keys of Avro and Parquet files. Those of the mapping to Avro's types are the Avro converter's.

use culvert_avro::{BlockCodec, Options};
use culvert_config::{Key, Section, Severity, choices, keys};
use culvert_converters::avro::read_options;
use culvert_parquet::{Field, PageCodec, ParquetSettings, Settings};

use super::keys::TABULAR_SETTING_NAMES;
use crate::dialects::debezium_keys;

keys! {
    /// The keys of the Avro and Parquet formats.
    pub(crate) KEYS;
    /// How the blocks inside an Avro file are compressed. `file.compression.type` then wraps the whole file.
    AVRO_CODEC: AvroCodec = Key::new("avro.codec").default("null");
    /// Whether Parquet lists have the old form of two levels. A null element starts a file with the new form.
    OLD_LISTS: bool = Key::new("connect.parquet.avro.write-old-list-structure").default("true");
    /// The level of zstd in Parquet files.
    ZSTD_LEVEL: u8 = Key::new("connect.parquet.compression.codec.zstd.level").range(1, 22).default("3");
    /// The size before compression at which a Parquet row group ends. Each file that is being written holds one in memory.
    ROW_GROUP_BYTES: usize = Key::new("culvert.parquet.row.group.bytes").range(64 << 10, 1 << 30)
        .default("4194304");
}

choices! {
    /// The words for [`BlockCodec`].
    pub(crate) enum AvroCodec {
        Null = "null",
        Deflate = "deflate",
        Snappy = "snappy",
        Zstandard = "zstandard",
        Bzip2 = "bzip2",
        Xz = "xz",
    }
}

/// Claims and reads the keys, for Avro container files.
pub(crate) fn avro(section: &Section<'_>, fields: &[Field], envelope: bool) -> Settings {
    let codec = match section.get(&AVRO_CODEC) {
        AvroCodec::Null => BlockCodec::None,
        AvroCodec::Deflate => BlockCodec::Deflate,
        AvroCodec::Snappy => BlockCodec::Snappy,
        AvroCodec::Zstandard => BlockCodec::Zstd,
        AvroCodec::Bzip2 => BlockCodec::Bzip2,
        AvroCodec::Xz => BlockCodec::Xz,
    };
    section.declare(KEYS);
    Settings::avro(fields, envelope, mapping(section), codec, TABULAR_SETTING_NAMES)
}

/// Claims and reads the keys, for Parquet files.
pub(crate) fn parquet(
    section: &Section<'_>,
    fields: &[Field],
    envelope: bool,
    mut codec: PageCodec,
) -> Settings {
    warn_of_library_keys(section);
    if let PageCodec::Zstd { level: None } = codec {
        codec = PageCodec::Zstd { level: Some(section.get(&ZSTD_LEVEL)) };
    }
    let settings = ParquetSettings {
        codec,
        old_lists: section.get(&OLD_LISTS),
        row_group_bytes: section.get(&ROW_GROUP_BYTES),
    };
    section.declare(KEYS);
    Settings::parquet(fields, envelope, mapping(section), settings, TABULAR_SETTING_NAMES)
}

fn mapping(section: &Section<'_>) -> Options {
    Options { native_debezium_types: debezium_keys::read(section), ..read_options(section) }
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
