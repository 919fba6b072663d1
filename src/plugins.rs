//! Every plug-in of this binary, a line each.

use culvert_plugin::Plugins;

pub static ALL: Plugins = Plugins {
    sinks: &[
        &culvert_object_sink::AIVEN_S3_SINK,
        &culvert_object_sink::AIVEN_GCS_SINK,
        &culvert_object_sink::AIVEN_AZURE_SINK,
        &culvert_object_sink::CONFLUENT_S3_SINK,
        &culvert_object_sink::CONFLUENT_GCS_SINK,
        &culvert_object_sink::CONFLUENT_AZURE_SINK,
        &culvert_jdbc::CONFLUENT_SINK,
        &culvert_jdbc::AIVEN_SINK,
        &culvert_jdbc::DEBEZIUM_SINK,
        &culvert_file_stream::SINK,
    ],
    sources: &[&culvert_jdbc::CONFLUENT_SOURCE, &culvert_jdbc::AIVEN_SOURCE, &culvert_file_stream::SOURCE],
    converters: culvert_converters::CONVERTERS,
    transforms: culvert_transforms::TRANSFORMS,
    predicates: culvert_transforms::PREDICATES,
};
