//! Every plug-in of this binary, a line each.

use culvert_connector::Plugins;

pub static ALL: Plugins = Plugins {
    sinks: &[
        &culvert_objects::S3_SINK,
        &culvert_sql::CONFLUENT_SINK,
        &culvert_sql::AIVEN_SINK,
        &culvert_file_stream::SINK,
    ],
    sources: &[&culvert_sql::CONFLUENT_SOURCE, &culvert_sql::AIVEN_SOURCE, &culvert_file_stream::SOURCE],
    converters: &[
        &culvert_convert::bytes::PLUGIN,
        &culvert_convert::string::PLUGIN,
        &culvert_convert::boolean::PLUGIN,
        &culvert_convert::number::SHORT,
        &culvert_convert::number::INTEGER,
        &culvert_convert::number::LONG,
        &culvert_convert::number::FLOAT,
        &culvert_convert::number::DOUBLE,
        &culvert_convert::json::PLUGIN,
        &culvert_convert::simple_header::PLUGIN,
        &culvert_registry::avro::PLUGIN,
        &culvert_protobuf::PLUGIN,
        &culvert_json_schema::PLUGIN,
    ],
    transforms: culvert_transform::TRANSFORMS,
    predicates: culvert_transform::PREDICATES,
};
