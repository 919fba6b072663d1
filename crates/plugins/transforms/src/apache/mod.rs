//! The transforms and predicates that come with Apache Kafka. Each has a file.

mod cast;
mod drop_headers;
mod extract_field;
mod filter;
mod flatten;
mod header_from;
mod hoist_field;
mod insert_field;
mod insert_header;
mod mask_field;
pub(crate) mod predicates;
mod regex_router;
mod replace_field;
mod set_schema_metadata;
mod timestamp_converter;
mod timestamp_router;
mod value_to_key;

use crate::plugin::{Classes, joined};

pub(crate) const TRANSFORMS: Classes = joined![
    cast::CLASSES,
    drop_headers::CLASSES,
    extract_field::CLASSES,
    filter::CLASSES,
    flatten::CLASSES,
    header_from::CLASSES,
    hoist_field::CLASSES,
    insert_field::CLASSES,
    insert_header::CLASSES,
    mask_field::CLASSES,
    regex_router::CLASSES,
    replace_field::CLASSES,
    set_schema_metadata::CLASSES,
    timestamp_converter::CLASSES,
    timestamp_router::CLASSES,
    value_to_key::CLASSES,
];
