//! Every plug-in of this binary, a line each.

use culvert_plugin::Plugins;

pub static ALL: Plugins = Plugins {
    sinks: &[
        &culvert_object_sink::S3_SINK,
        &culvert_jdbc::CONFLUENT_SINK,
        &culvert_jdbc::AIVEN_SINK,
        &culvert_file_stream::SINK,
    ],
    sources: &[&culvert_jdbc::CONFLUENT_SOURCE, &culvert_jdbc::AIVEN_SOURCE, &culvert_file_stream::SOURCE],
    converters: &[
        &culvert_converters::bytes::PLUGIN,
        &culvert_converters::string::PLUGIN,
        &culvert_converters::boolean::PLUGIN,
        &culvert_converters::number::SHORT,
        &culvert_converters::number::INTEGER,
        &culvert_converters::number::LONG,
        &culvert_converters::number::FLOAT,
        &culvert_converters::number::DOUBLE,
        &culvert_converters::json::PLUGIN,
        &culvert_converters::simple_header::PLUGIN,
        &culvert_schema_registry::avro::PLUGIN,
        &culvert_protobuf::PLUGIN,
        &culvert_json_schema::PLUGIN,
    ],
    transforms: culvert_transforms::TRANSFORMS,
    predicates: culvert_transforms::PREDICATES,
};
