//! The maintained plug-in, whose columns are the fields of JSON or Avro values.

use std::collections::BTreeMap;

use culvert_config::key_type::{Ignored, List, Millis, Secret, Text, Words};
use culvert_config::{Key, Section, Severity, keys};
use culvert_converters::string::Charset;
use culvert_kafka::{Mark, Partition, Span};
use culvert_plugin::Side;
use culvert_record::java;
use yaml_rust2::Yaml;

use super::{Input, Payload, map_under};
use crate::column::{Column, ColumnType, Deserializer, Origin};
use crate::document::map;
use crate::own_or;
use culvert_job::time_pattern::TimePattern;
use culvert_job::translation::Translation;

keys! {
    pub KEYS;
    /// The brokers, as `host:port`.
    BROKERS: List = Key::new("brokers").required();
    /// The topics.
    TOPICS: List = Key::new("topics").required();
    /// What the values are.
    FORMAT: Words = Key::new("serialize_format").words(&["json", "avro_with_schema_registry"]).required();
    /// The registry, for Avro.
    REGISTRY: Secret = Key::new("schema_registry_url");
    /// Maps of `name` and `type`, and for a timestamp of `format`, `timezone` and `date`.
    COLUMNS: List = Key::new("columns");
    /// The column that takes the record's key.
    KEY_COLUMN: Text = Key::new("key_column_name").default("_key");
    /// The one that takes its partition.
    PARTITION_COLUMN: Text = Key::new("partition_column_name").default("_partition");
    /// Where the partitions start.
    SEEK_MODE: Words = Key::new("seek_mode").words(&["earliest", "timestamp", "offset"]).default("earliest");
    /// For `timestamp`: milliseconds since the epoch.
    SEEK_TIME: i64 = Key::new("timestamp_for_seeking").at_least(0);
    /// For `offset`: a map from `topic:partition` to an offset. Other partitions start at their first record.
    SEEK_OFFSETS: Text = Key::new("offsets_for_seeking");
    /// `endless` goes on past the ends that the partitions have at the start.
    TERMINATION: Words = Key::new("termination_mode").words(&["offset_at_start", "endless"]).default("offset_at_start");
    /// How long one poll waits.
    POLL_MILLIS: Millis = Key::new("fetch_max_wait_ms").range(0, i32::MAX as i64).default("30000");
    /// After this many polls that find nothing, an `endless` task ends.
    EMPTY_POLLS: u32 = Key::new("max_empty_pollings").range(0, i32::MAX as i64).default("2");
    /// A map of Java's client properties. Offsets are committed only if it has a `group.id`.
    OPTIONS: Text = Key::new("other_consumer_configs");
    /// For timestamp columns without a `format`: Ruby's pattern, or Java's after `java:`.
    TIME_FORMAT: Text = Key::new("default_timestamp_format").default("java:uuuu-MM-dd HH:mm:ss.nnnnnn Z");
    /// For those without a `timezone`.
    TIME_ZONE: Text = Key::new("default_timezone_offset").alias("default_timezone").default("+0000");
    /// For those without a `date`.
    TIME_DATE: Text = Key::new("default_date").default("1970-01-01");
    /// A value's schema is found by its id.
    SUBJECT_STRATEGY: Ignored = Key::new("value_subject_name_strategy");
}

keys! {
    COLUMN;
    /// The field's name.
    NAME: Text = Key::new("name").required();
    /// The column's type.
    TYPE: Words = Key::new("type").words(&["boolean", "long", "double", "string", "timestamp", "json"]).required();
    /// A timestamp's pattern.
    PATTERN: Text = Key::new("format");
    /// Its zone.
    ZONE: Text = Key::new("timezone");
    /// Its day.
    DATE: Text = Key::new("date");
}

pub fn read(section: &Section<'_>) -> Option<(Input, Vec<Column>)> {
    section.declare(KEYS);
    let options = map_under(section, &OPTIONS);
    let group = options.raw("group.id");
    let (consumer, commits) = super::consumer(section, &BROKERS, group.unwrap_or("culvert-embulk"), &options);
    let (seeks, seek_mode) = (seeks(&map_under(section, &SEEK_OFFSETS)), section.get(&SEEK_MODE));
    if seek_mode == "timestamp" && !section.is_set(&SEEK_TIME) {
        section.error(&SEEK_MODE, format_args!("it needs `{}`", SEEK_TIME.name));
    }
    let entries = section.items(COLUMNS.name);
    if entries.is_empty() {
        section.error(COLUMNS.info(), "list them, as in `- {name: id, type: long}`");
    }
    let columns = entries.iter().filter_map(|entry| column(entry, section)).collect();
    let input = Input {
        consumer,
        payload: payload(section)?,
        poll_patience: section.get(&POLL_MILLIS),
        empty_polls: (section.get(&TERMINATION) == "endless").then(|| section.get(&EMPTY_POLLS)),
        commits: commits && group.is_some(),
        tasks: None,
        topics: super::topics(section, &TOPICS),
        start: if seek_mode == "timestamp" { Mark::Time(section.get(&SEEK_TIME)) } else { Mark::First },
        seeks: if seek_mode == "offset" { seeks } else { BTreeMap::new() },
        diff,
    };
    Some((input, columns))
}

fn payload(section: &Section<'_>) -> Option<Payload> {
    if section.get(&FORMAT) != "avro_with_schema_registry" {
        return Some(Payload::Json);
    }
    let avro = &culvert_converters::avro::PLUGIN;
    Translation(const { &[(REGISTRY.info(), "schema.registry.url")] }).read(section, [], |converter| {
        converter.declare(avro.keys);
        (avro.configure)(converter, Side::Value).map(Payload::Avro)
    })
}

fn seeks(offsets: &Section<'_>) -> BTreeMap<Partition, i64> {
    let seek = |(name, offset): (&str, &str)| {
        let parse = || {
            let (topic, number) = name.rsplit_once(':')?;
            Some((Partition { topic: topic.to_owned(), number: number.parse().ok()? }, offset.parse().ok()?))
        };
        parse().or_else(|| {
            offsets.report(Severity::Error, name, "write it as \"topic:0\": 42");
            None
        })
    };
    offsets.claim_all().into_iter().filter_map(seek).collect()
}

fn column(entry: &Section<'_>, section: &Section<'_>) -> Option<Column> {
    entry.declare(COLUMN);
    let (name, text) = (entry.get(&NAME)?.to_owned(), Deserializer::String(Charset::Utf8));
    let (ty, key) = match entry.get(&TYPE) {
        "boolean" => (ColumnType::Boolean, None),
        "long" => (ColumnType::Long, Some(Deserializer::Long)),
        "double" => (ColumnType::Double, Some(Deserializer::Double)),
        "timestamp" => (ColumnType::Timestamp, None),
        "json" => (ColumnType::Json, None),
        _ => (ColumnType::String, Some(text)),
    };
    let origin = if name == section.get(&KEY_COLUMN)? {
        if key.is_none() {
            entry.error(TYPE.info(), "the key's column is a string, a long or a double");
        }
        Origin::LenientKey(key?)
    } else if name == section.get(&PARTITION_COLUMN)? && ty == ColumnType::Long {
        Origin::Partition
    } else {
        let zone = own_or((entry, &ZONE), (section, &TIME_ZONE), java::zone)?;
        let pattern =
            own_or((entry, &PATTERN), (section, &TIME_FORMAT), |it| TimePattern::embulk(it, zone.clone()))?;
        Origin::Field {
            name: name.clone(),
            pattern,
            day: own_or((entry, &DATE), (section, &TIME_DATE), str::parse)?,
        }
    };
    Some(Column { name, ty, origin })
}

fn diff(spans: &[Span]) -> Yaml {
    let entry = |span: &Span| {
        (format!("{}:{}", span.partition.topic, span.partition.number), Yaml::Integer(span.next))
    };
    map([
        (SEEK_MODE.name, Yaml::String("offset".to_owned())),
        (SEEK_OFFSETS.name, map(spans.iter().map(entry))),
    ])
}
