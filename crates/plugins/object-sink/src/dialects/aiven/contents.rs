//! The `format.output.` keys.

use culvert_config::{Section, class_matches};
use culvert_converters::simple_header;
use culvert_parquet::{self as tabular, PageCodec, Settings};

use super::keys::{self, CompressionType, OutputType, ValueEncoding, get_if_set};
use super::tabular_keys;
use super::variant::Variant;
use crate::dialects::debezium_keys;
use crate::format::{Contents, Field, Syntax};

pub(super) fn read(file: &Section<'_>, variant: &Variant) -> Option<Contents> {
    let output_type = file.get(&keys::FORMAT);
    let envelope = file.get(&keys::ENVELOPE);
    let raw_value = match file.get(&keys::VALUE_ENCODING) {
        ValueEncoding::Base64 => false,
        ValueEncoding::None => true,
    };
    let fields = file.parse(&variant.fields, |_| parse_fields(&file.get(&variant.fields)))?;
    if !envelope && fields.len() > 1 {
        file.error(
            &keys::ENVELOPE,
            "without the envelope there is room for one field; shorten `format.output.fields`",
        );
        return None;
    }
    if output_type != OutputType::Csv && fields.contains(&Field::Headers) {
        note_guessed_headers(file);
    }
    let is_verbatim = file.get(&keys::VERBATIM);
    if is_verbatim && !matches!(output_type, OutputType::Json | OutputType::Jsonl) {
        file.error(&keys::VERBATIM, "this is for json and jsonl; set `format.output.type`");
    }
    let tabular =
        |is_parquet| Syntax::Tabular { is_parquet, settings: settings(file, is_parquet, &fields, envelope) };
    let syntax = match output_type {
        OutputType::Csv => Syntax::Csv { raw_value },
        OutputType::Json => Syntax::Json { is_array: true, is_verbatim },
        OutputType::Jsonl => Syntax::Json { is_array: false, is_verbatim },
        OutputType::Parquet => tabular(true),
        OutputType::Avro => tabular(false),
    };
    if !matches!(syntax, Syntax::Tabular { .. }) {
        debezium_keys::warn_if_set(file);
    }
    Some(Contents { syntax, fields, envelope })
}

fn parse_fields(names: &[&str]) -> Result<Vec<Field>, String> {
    const CHOICES: &str = "use key, value, offset, timestamp or headers";
    let parse = |name: &&str| {
        Field::named(&name.to_ascii_lowercase()).ok_or_else(|| format!("`{name}` is not a field; {CHOICES}"))
    };
    if names.is_empty() {
        Err(format!("the list is empty; {CHOICES}"))
    } else {
        names.iter().map(parse).collect()
    }
}

fn note_guessed_headers(file: &Section<'_>) {
    if file.raw("header.converter").is_none_or(|class| class_matches(simple_header::PLUGIN.class, class)) {
        let note = "under SimpleHeaderConverter, a header such as 007 or 12:30 stays text, where Java makes it a number";
        file.note(&keys::FIELDS, note);
    }
}

fn settings(file: &Section<'_>, is_parquet: bool, fields: &[Field], envelope: bool) -> Settings {
    let columns: Vec<_> = fields.iter().copied().map(column).collect();
    if is_parquet {
        tabular_keys::parquet(file, &columns, envelope, page_codec(file))
    } else {
        tabular_keys::avro(file, &columns, envelope)
    }
}

fn column(field: Field) -> tabular::Field {
    match field {
        Field::Headers => tabular::Field::Headers,
        Field::Offset => tabular::Field::Offset,
        Field::Value => tabular::Field::Value,
        Field::Key => tabular::Field::Key,
        Field::Timestamp => tabular::Field::Timestamp,
    }
}

/// As in Java, neither the key's default nor its old spelling reaches a Parquet file.
fn page_codec(file: &Section<'_>) -> PageCodec {
    if file.raw(keys::COMPRESSION.name).is_none() {
        let message =
            "Parquet files are not compressed unless `file.compression.type` is set; try snappy or zstd";
        file.warn(&keys::COMPRESSION, message);
        return PageCodec::None;
    }
    let level = get_if_set(file, &keys::COMPRESSION_LEVEL);
    match file.get(&keys::COMPRESSION) {
        CompressionType::None => PageCodec::None,
        CompressionType::Gzip => PageCodec::Gzip { level },
        CompressionType::Snappy => PageCodec::Snappy,
        CompressionType::Zstd => PageCodec::Zstd { level },
    }
}
