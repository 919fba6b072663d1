//! Confluent's S3, GCS and Azure sinks, which differ in little but their stores.

mod class;
mod formats;
mod keys;
mod names;
mod rotation;
mod stores;
#[cfg(test)]
pub(crate) mod tests;

use std::sync::Arc;

use culvert_config::{Key, Section, joined_keys};
use culvert_plugin::SinkPlugin;
use culvert_storage::Destination;

use self::keys::CompressionType;
use super::debezium_keys;
use crate::config::{Cuts, ObjectSinkConfig};
use crate::cut::Rotation;

/// Confluent's S3 sink.
pub static CONFLUENT_S3_SINK: SinkPlugin = SinkPlugin {
    class: "io.confluent.connect.s3.S3SinkConnector",
    keys: joined_keys![stores::s3::KEYS, keys::S3_KEYS, keys::KEYS, debezium_keys::KEYS],
    configure: |file, _| Some(Arc::new(read(file, &S3)?)),
};

/// Confluent's GCS sink.
pub static CONFLUENT_GCS_SINK: SinkPlugin = SinkPlugin {
    class: "io.confluent.connect.gcs.GcsSinkConnector",
    keys: joined_keys![stores::gcs::KEYS, keys::GCS_KEYS, keys::KEYS, debezium_keys::KEYS],
    configure: |file, _| Some(Arc::new(read(file, &GCS)?)),
};

/// Confluent's Azure Blob Storage sink.
pub static CONFLUENT_AZURE_SINK: SinkPlugin = SinkPlugin {
    class: "io.confluent.connect.azure.blob.AzureBlobStorageSinkConnector",
    keys: joined_keys![stores::azure::KEYS, keys::AZURE_KEYS, keys::KEYS, debezium_keys::KEYS],
    configure: |file, _| Some(Arc::new(read(file, &AZURE)?)),
};

/// What sets one of the three apart.
struct Variant {
    task_class: &'static str,
    /// The simple name of its `storage.class`.
    storage_class: &'static str,
    read_destination: fn(&Section<'_>) -> Option<Destination>,
    compression: &'static Key<CompressionType>,
    /// Whether it has [`keys::S3_KEYS`].
    is_s3: bool,
}

const S3: Variant = Variant {
    task_class: "io.confluent.connect.s3.S3SinkTask",
    storage_class: "S3Storage",
    read_destination: stores::s3::read,
    compression: &keys::S3_COMPRESSION,
    is_s3: true,
};

const GCS: Variant = Variant {
    task_class: "io.confluent.connect.gcs.GcsSinkTask",
    storage_class: "GcsStorage",
    read_destination: stores::gcs::read,
    compression: &keys::GCS_COMPRESSION,
    is_s3: false,
};

const AZURE: Variant = Variant {
    task_class: "io.confluent.connect.azure.blob.AzureBlobStorageSinkTask",
    storage_class: "AzureBlobStorage",
    read_destination: stores::azure::read,
    compression: &keys::AZURE_COMPRESSION,
    is_s3: false,
};

/// Reads every part, even after one has failed, so that one pass reports all that is wrong.
fn read(file: &Section<'_>, variant: &Variant) -> Option<ObjectSinkConfig> {
    file.parse(&keys::STORAGE_CLASS, |written| class::parse(written, &[(variant.storage_class, ())]));
    let destination = (variant.read_destination)(file);
    let formats = formats::read(file, variant);
    let extensions = match &formats {
        Some(formats) => formats.all.iter().map(|(_, extension)| extension.clone()).collect(),
        None => vec![String::new()],
    };
    let max_segment_bytes =
        destination.as_ref().and_then(|destination| destination.location.limits().max_segment_bytes);
    let names = names::read(file, variant, extensions, max_segment_bytes);
    let policy = rotation::read_policy(file, names.as_ref().map(|names| names.time_partitioner().is_some()));
    let (compatibility, nulls) = (rotation::read_compatibility(file), rotation::read_nulls(file));
    let tags = if variant.is_s3 { read_tags(file) } else { None };
    let formats = formats?;
    Some(ObjectSinkConfig {
        connector: file.raw("name").unwrap_or_default().to_owned(),
        task_class: variant.task_class,
        kinds: formats.all.into_iter().map(|(format, _)| format.into()).collect(),
        format_settings: "`format.class` and its keys",
        compression: formats.compression,
        cuts: Cuts::Rotated(Arc::new(Rotation {
            policy: policy?,
            names: names?,
            compatibility,
            nulls,
            tags,
        })),
        destination: destination?,
        target_bytes: file.get(&keys::TARGET_BYTES),
    })
}

/// The further tags, if objects are tagged at all.
fn read_tags(file: &Section<'_>) -> Option<Vec<(String, String)>> {
    let mut tags = Vec::<(String, String)>::new();
    for pair in file.get(&keys::TAGS) {
        let Some((name, value)) = pair.split_once(':') else {
            file.error(&keys::TAGS, format_args!("`{pair}` has no colon; write name:value"));
            continue;
        };
        if value.contains(':') {
            file.note(
                &keys::TAGS,
                format_args!("`{pair}` keeps its whole value, which Java ends at its colon"),
            );
        }
        tags.retain(|(earlier, _)| earlier != name);
        tags.push((name.to_owned(), value.to_owned()));
    }
    let is_on = file.get(&keys::TAGGING);
    if !is_on && !tags.is_empty() {
        file.warn(&keys::TAGS, "ignored, as in Java, since `s3.object.tagging` is off");
    }
    is_on.then_some(tags)
}
