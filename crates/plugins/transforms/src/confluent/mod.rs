//! Confluent's transforms. They are proprietary, so these follow their manual.

mod drop;
mod extract_topic;
mod filter;
mod message_timestamp_router;
mod tombstone_handler;

use crate::plugin::{Classes, joined};

pub(crate) const TRANSFORMS: Classes = joined![
    drop::CLASSES,
    extract_topic::CLASSES,
    filter::CLASSES,
    message_timestamp_router::CLASSES,
    tombstone_handler::CLASSES,
];
