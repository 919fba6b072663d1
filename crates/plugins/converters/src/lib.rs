//! Connect's converters: from Kafka's bytes to values, and back.
//!
//! A converter has the keys of its Java class. The mappings themselves are in the crates under `formats/`. The three
//! converters whose schemas are in a registry share the module `registry_converter`.

pub mod avro;
pub mod boolean;
pub mod bytes;
pub mod json;
pub mod json_schema;
pub mod number;
pub mod protobuf;
pub mod simple_header;
pub mod string;

mod registry_converter;
mod scalar;

use culvert_plugin::ConverterPlugin;

/// Every converter, a line each.
pub static CONVERTERS: &[&ConverterPlugin] = &[
    &bytes::PLUGIN,
    &string::PLUGIN,
    &boolean::PLUGIN,
    &number::SHORT,
    &number::INTEGER,
    &number::LONG,
    &number::FLOAT,
    &number::DOUBLE,
    &json::PLUGIN,
    &simple_header::PLUGIN,
    &avro::PLUGIN,
    &protobuf::PLUGIN,
    &json_schema::PLUGIN,
];
