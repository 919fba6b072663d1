//! A file for each transform.

mod cast;
mod drop_headers;
mod extract_field;
mod filter;
mod flatten;
mod header_from;
mod hoist_field;
mod insert_field;
mod insert_header;
mod json_or_raw;
mod mask_field;
mod regex_router;
mod replace_field;
mod set_schema_metadata;
mod timestamp_converter;
mod timestamp_router;
mod unwrap;
mod value_to_key;

use culvert_plugin::TransformPlugin;

/// Every transform.
pub static TRANSFORMS: &[&TransformPlugin] = &[
    &cast::KEY,
    &cast::VALUE,
    &drop_headers::PLUGIN,
    &extract_field::KEY,
    &extract_field::VALUE,
    &filter::PLUGIN,
    &flatten::KEY,
    &flatten::VALUE,
    &header_from::KEY,
    &header_from::VALUE,
    &hoist_field::KEY,
    &hoist_field::VALUE,
    &insert_field::KEY,
    &insert_field::VALUE,
    &insert_header::PLUGIN,
    &mask_field::KEY,
    &mask_field::VALUE,
    &regex_router::PLUGIN,
    &replace_field::KEY,
    &replace_field::VALUE,
    &set_schema_metadata::KEY,
    &set_schema_metadata::VALUE,
    &timestamp_converter::KEY,
    &timestamp_converter::VALUE,
    &timestamp_router::PLUGIN,
    &value_to_key::PLUGIN,
    &json_or_raw::KEY,
    &json_or_raw::VALUE,
    &json_or_raw::NSPK_KEY,
    &json_or_raw::NSPK_VALUE,
    &unwrap::KEY,
    &unwrap::VALUE,
    &unwrap::NSPK_KEY,
    &unwrap::NSPK_VALUE,
];
