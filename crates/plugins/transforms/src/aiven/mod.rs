//! Aiven's `transforms-for-apache-kafka-connect`.

mod case_transform;
mod concat_fields;
mod extract_timestamp;
mod extract_topic;
mod extract_topic_from_schema_name;
mod filter_by_field_value;
mod hash;
mod key_to_value;
mod make_tombstone;
mod tombstone_handler;

use crate::plugin::{Classes, joined};

pub(crate) const TRANSFORMS: Classes = joined![
    case_transform::CLASSES,
    concat_fields::CLASSES,
    extract_timestamp::CLASSES,
    extract_topic::CLASSES,
    extract_topic_from_schema_name::CLASSES,
    filter_by_field_value::CLASSES,
    hash::CLASSES,
    key_to_value::CLASSES,
    make_tombstone::CLASSES,
    tombstone_handler::CLASSES,
];
