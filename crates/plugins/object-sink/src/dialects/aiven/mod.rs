//! Aiven's sinks for S3, GCS and Azure, which share their formats and their names.

mod azure;
mod contents;
mod credentials;
mod destination;
mod gcs;
pub(crate) mod keys;
mod naming;
mod tabular_keys;
mod variant;

use std::sync::Arc;

use culvert_compression::{Codec, Compression};
use culvert_config::Section;
use culvert_plugin::SinkPlugin;

pub use self::azure::AIVEN_AZURE_SINK;
pub use self::gcs::AIVEN_GCS_SINK;
use self::keys::{CompressionType, SETTING_NAMES, get_if_set};
use self::naming::{Suffixes, template_key};
use self::variant::Variant;
use crate::config::{Cuts, ObjectSinkConfig};
use crate::format::ObjectKind;
use crate::naming::Naming;

/// Aiven's S3 sink.
pub static AIVEN_S3_SINK: SinkPlugin = SinkPlugin {
    class: "io.aiven.kafka.connect.s3.AivenKafkaConnectS3SinkConnector",
    keys: keys::WITH_FORMATS,
    configure: |file, _| Some(Arc::new(read(file)?)),
};

const S3: Variant = Variant {
    task_class: "io.aiven.kafka.connect.s3.S3SinkTask",
    read_destination: destination::read,
    compression: keys::COMPRESSION,
    fields: keys::FIELDS,
    is_s3: true,
};

/// Reads the S3 sink's keys.
pub(crate) fn read(file: &Section<'_>) -> Option<ObjectSinkConfig> {
    read_variant(file, &S3)
}

/// Reads every part, even after one has failed, so that one pass reports all that is wrong.
fn read_variant(file: &Section<'_>, variant: &Variant) -> Option<ObjectSinkConfig> {
    let contents = contents::read(file, variant);
    let format = contents.as_ref().map(|contents| contents.format(&SETTING_NAMES));
    let compression = read_compression(file, variant);
    let is_wrapped = !format.as_ref().is_some_and(|format| format.compresses_itself());
    if is_wrapped && variant.is_s3 {
        warn_of_unmarked_gzip(file);
    }
    let extension = format.as_ref().map_or("", |format| format.extension());
    let naming = naming::read(file, variant, &suffixes(file, extension, compression, is_wrapped));
    let destination = (variant.read_destination)(file)?;
    let limits = destination.location.limits();
    Some(ObjectSinkConfig {
        connector: file.raw("name").unwrap_or_default().to_owned(),
        task_class: variant.task_class,
        kinds: vec![ObjectKind { contents: contents?, format: format? }],
        format_settings: "the `format.output.` keys",
        compression: if is_wrapped { compression } else { Compression::NONE },
        cuts: Cuts::Shared(Arc::new(Naming::new(naming?, limits.max_segment_bytes, &SETTING_NAMES))),
        destination,
        target_bytes: file.get(&keys::TARGET_BYTES),
    })
}

fn read_compression(file: &Section<'_>, variant: &Variant) -> Compression {
    let codec = match file.get(&variant.compression) {
        CompressionType::None => Codec::None,
        CompressionType::Gzip => Codec::Gzip,
        CompressionType::Snappy => Codec::Snappy,
        CompressionType::Zstd => Codec::Zstd,
    };
    let level = get_if_set(file, &keys::COMPRESSION_LEVEL);
    if let Some(level) = level {
        match codec {
            Codec::Gzip if level > 9 => file.error(&keys::COMPRESSION_LEVEL, "gzip's levels end at 9"),
            Codec::Gzip | Codec::Zstd => {}
            Codec::None | Codec::Snappy => {
                file.warn(&keys::COMPRESSION_LEVEL, "ignored, since only gzip and zstd have levels");
            }
        }
    }
    Compression::new(codec, level)
}

/// `is_wrapped` says that the compression goes around the whole object, and not inside it.
fn suffixes(file: &Section<'_>, extension: &str, compression: Compression, is_wrapped: bool) -> Suffixes {
    let legacy = format!("{extension}{}", compression.suffix());
    // As in Java, the key's old spelling does not count for a format that compresses itself.
    let is_compressed = is_wrapped || file.raw(keys::COMPRESSION.name).is_some();
    Suffixes {
        default: if is_compressed { legacy.clone() } else { extension.to_owned() },
        legacy,
        unsure: if is_wrapped && !file.is_set(&keys::COMPRESSION) { compression.suffix() } else { "" },
    }
}

fn warn_of_unmarked_gzip(file: &Section<'_>) {
    if file.is_set(&keys::COMPRESSION) || file.is_set(&keys::LEGACY_PREFIX) {
        return;
    }
    let message = match file.get(template_key(file)) {
        Some(template) if template.ends_with(".gz") => return,
        Some(_) => "unset, so objects are gzip, though their names do not say so",
        None => {
            "unset, so objects are gzip and their names end in .gz; Aiven's 3.2 to 3.4 leave that suffix out"
        }
    };
    file.warn(&keys::COMPRESSION, message);
}
