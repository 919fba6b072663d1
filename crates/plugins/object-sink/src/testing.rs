//! What the unit tests share.

use culvert_config::{Config, Section, Settings};
use culvert_plugin::{InputPartition, Link};
use culvert_record::{Datum, Record, TopicId, Value};

/// Reads a connector file, and returns the result with the findings.
pub fn configured<T>(entries: &[(&str, &str)], read: impl Fn(&Section<'_>) -> T) -> (T, Vec<String>) {
    let entries = [("aws.s3.bucket.name", "bucket")].into_iter().chain(entries.iter().copied());
    let config = Config::new(Settings::new("sink", entries));
    config.root().declare(crate::dialects::aiven::keys::KEYS);
    let result = read(&config.root());
    (result, config.finish().iter().map(ToString::to_string).collect())
}

/// Partition 0 of a topic whose id is 1.
pub fn source(topic: &str) -> InputPartition {
    InputPartition {
        index: 0,
        topic: topic.to_owned(),
        topic_id: TopicId::new(1),
        number: 0,
        link: Link::default(),
        readings: Vec::new(),
    }
}

/// A record in partition 0 of topic `t`.
pub fn record<'a>(offset: i64, key: &'a str, value: &'a [u8]) -> Record<'a> {
    Record {
        topic: "t",
        partition: 0,
        offset,
        timestamp: None,
        key: Datum::schemaless(Value::String(key)),
        value: Datum::schemaless(Value::Bytes(value)),
        headers: &[],
    }
}
