//! Confluent's Protobuf converter.
//!
//! Schemas compile in process. Each is turned once into a plan, which then reads or writes the wire
//! format directly, with no dynamic message in between.

mod bundled;
mod compile;
mod converter;
mod descriptor;
mod indexes;
mod logical;
mod names;
mod options;
mod read;
mod scalar;
#[cfg(test)]
mod tests;
mod wire;
mod write;

use culvert_config::joined_keys;
use culvert_plugin::ConverterPlugin;

/// Reads and writes Protobuf, with its schemas in a registry.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "io.confluent.connect.protobuf.ProtobufConverter",
    keys: joined_keys!(culvert_schema_registry::KEYS, options::KEYS),
    configure: converter::configure,
};

/// How deep messages, lists and oneofs may nest.
const MAX_DEPTH: usize = 1000;
