//! Confluent's JSON Schema converter.
//!
//! A registered schema is mapped once to a Connect schema, which then guides each payload. The keywords
//! that only constrain values count when validation is asked for.

mod converter;
mod documents;
mod names;
mod options;
mod read;
#[cfg(test)]
mod tests;
mod validate;
mod write;

use culvert_config::joined_keys;
use culvert_plugin::ConverterPlugin;

/// Reads and writes JSON, with its schemas in a registry.
pub static PLUGIN: ConverterPlugin = ConverterPlugin {
    class: "io.confluent.connect.json.JsonSchemaConverter",
    keys: joined_keys!(culvert_schema_registry::KEYS, options::KEYS),
    configure: converter::configure,
};

/// How deep arrays, objects and unions may nest.
const MAX_DEPTH: usize = 1000;
