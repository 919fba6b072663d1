//! The original plug-in, whose columns are the parts of a record.

use culvert_config::key_type::{List, Seconds, Text};
use culvert_config::{Key, Section, Severity, keys, simple_name};
use culvert_kafka::{Mark, Partition, Span};
use yaml_rust2::Yaml;

use super::{Input, Payload, map_under};
use crate::column::{Column, ColumnType, Deserializer, Origin};
use crate::document::map;

keys! {
    pub KEYS;
    /// The brokers, as `host:port`.
    BROKER_LIST: List = Key::new("broker_list").required();
    /// The topics, as a list or with commas between them.
    TOPICS: List = Key::new("topics").required();
    /// Any of `key`, `value`, `topic`, `partition`, `offset` and `timestamp`.
    COLUMNS: List = Key::new("columns").default("key,value");
    /// Kafka's `StringDeserializer`, `IntegerDeserializer`, `LongDeserializer` or `DoubleDeserializer`.
    KEY_DESERIALIZER: Text = Key::new("key_deserializer").default("StringDeserializer");
    /// For values: Kafka's `StringDeserializer`, `IntegerDeserializer`, `LongDeserializer` or `DoubleDeserializer`.
    VALUE_DESERIALIZER: Text = Key::new("value_deserializer").default("StringDeserializer");
    /// Starts every partition at its first record, whatever the group has committed.
    FROM_BEGINNING: bool = Key::new("load_from_beginning").default("false");
    /// Maps of `topic`, `partition` and `offset`: where those partitions start.
    SEEK: List = Key::new("seek");
    /// A map of Java's client properties.
    OPTIONS: Text = Key::new("extra_kafka_options");
    /// How many tasks the partitions are dealt to. Each writes one file.
    TASKS: usize = Key::new("num_tasks").range(1, 1024).default("1");
    /// The group whose offsets are read and committed.
    GROUP: Text = Key::new("kafka_group_id").default("EmbulkConsumer");
    /// How long one poll waits. It does not end the job.
    POLL_SECONDS: Seconds = Key::new("poll_timeout_sec").range(0, i32::MAX as i64).default("3");
}

keys! {
    SEEK_ENTRY;
    /// One of `topics`.
    TOPIC: Text = Key::new("topic").required();
    /// One of its partitions.
    PARTITION: i32 = Key::new("partition").range(0, i32::MAX as i64).required();
    /// The first offset to read.
    OFFSET: i64 = Key::new("offset").at_least(0).required();
}

pub fn read(section: &Section<'_>) -> Option<(Input, Vec<Column>)> {
    section.declare(KEYS);
    let options = map_under(section, &OPTIONS);
    let (consumer, commits) = super::consumer(section, &BROKER_LIST, section.get(&GROUP)?, &options);
    let seek = |entry: &Section<'_>| {
        entry.declare(SEEK_ENTRY);
        Some((
            Partition { topic: entry.get(&TOPIC)?.to_owned(), number: entry.get(&PARTITION) },
            entry.get(&OFFSET),
        ))
    };
    let input = Input {
        consumer,
        payload: Payload::Opaque,
        poll_timeout: section.get(&POLL_SECONDS),
        empty_polls: None,
        commits,
        tasks: Some(section.get(&TASKS)),
        topics: super::topics(section, &TOPICS),
        start: if section.get(&FROM_BEGINNING) { Mark::First } else { Mark::Committed },
        seeks: section.items(SEEK.name).iter().filter_map(seek).collect(),
        diff,
    };
    let [key, value] = [("key", &KEY_DESERIALIZER), ("value", &VALUE_DESERIALIZER)]
        .map(|(side, key)| deserializer(section, key, side, &options));
    let (key, value) = (key?, value?);
    let columns = |_| match section.get(&COLUMNS) {
        names if names.is_empty() => Err("name at least one".to_owned()),
        names => names.into_iter().map(|name| column(name, key, value)).collect(),
    };
    Some((input, section.parse(&COLUMNS, columns)?))
}

fn deserializer(
    section: &Section<'_>,
    key: &Key<Text>,
    side: &str,
    options: &Section<'_>,
) -> Option<Deserializer> {
    let names = [format!("{side}.deserializer.encoding"), "deserializer.encoding".to_owned()];
    let charset = names.iter().find_map(|name| {
        options.raw(name)?.parse().map_err(|cause: String| options.report(Severity::Error, name, cause)).ok()
    });
    section.parse(key, |class| match simple_name(class) {
        "" | "StringDeserializer" => {
            Ok(Deserializer::String(charset.unwrap_or(culvert_converters::string::Charset::Utf8)))
        }
        "IntegerDeserializer" => Ok(Deserializer::Integer),
        "LongDeserializer" => Ok(Deserializer::Long),
        "DoubleDeserializer" => Ok(Deserializer::Double),
        _ => Err(format!(
            "`{class}` is not supported; use Kafka's String, Integer, Long or DoubleDeserializer"
        )),
    })
}

fn column(name: &str, key: Deserializer, value: Deserializer) -> Result<Column, String> {
    let name = name.to_lowercase();
    let (ty, origin) = match &*name {
        "key" => (key.column_type(), Origin::Key(key)),
        "value" => (value.column_type(), Origin::Value(value)),
        "topic" => (ColumnType::String, Origin::Topic),
        "partition" => (ColumnType::Long, Origin::Partition),
        "offset" => (ColumnType::Long, Origin::Offset),
        "timestamp" => (ColumnType::Long, Origin::Timestamp),
        _ => {
            return Err(format!("`{name}` is not one of key, value, topic, partition, offset and timestamp"));
        }
    };
    Ok(Column { name, ty, origin })
}

fn diff(spans: &[Span]) -> Yaml {
    let entry = |Span { partition, next, .. }: &Span| {
        let topic = (TOPIC.name, Yaml::String(partition.topic.clone()));
        map([
            topic,
            (PARTITION.name, Yaml::Integer(partition.number.into())),
            (OFFSET.name, Yaml::Integer(*next)),
        ])
    };
    map([(SEEK.name, Yaml::Array(spans.iter().map(entry).collect()))])
}
