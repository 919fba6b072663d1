//! The maintained plug-in, whose columns are the fields of JSON or Avro values.

use std::collections::BTreeMap;
use std::time::Duration;

use culvert_config::Kind::{Choice, Ignored, Integer, List, Secret, Text};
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
    BROKERS = Key::new("brokers", List).required();
    /// The topics.
    TOPICS = Key::new("topics", List).required();
    /// What the values are.
    FORMAT = Key::new("serialize_format", Choice(&["json", "avro_with_schema_registry"])).required();
    /// The registry, for Avro.
    REGISTRY = Key::new("schema_registry_url", Secret);
    /// Maps of `name` and `type`, and for a timestamp of `format`, `timezone` and `date`.
    COLUMNS = Key::new("columns", List);
    /// The column that takes the record's key.
    KEY_COLUMN = Key::new("key_column_name", Text).default("_key");
    /// The one that takes its partition.
    PARTITION_COLUMN = Key::new("partition_column_name", Text).default("_partition");
    /// Where the partitions start.
    SEEK_MODE = Key::new("seek_mode", Choice(&["earliest", "timestamp", "offset"])).default("earliest");
    /// For `timestamp`: milliseconds since the epoch.
    SEEK_TIME = Key::new("timestamp_for_seeking", Integer(0, i64::MAX));
    /// For `offset`: a map from `topic:partition` to an offset. Other partitions start at their first record.
    SEEK_OFFSETS = Key::new("offsets_for_seeking", Text);
    /// `endless` goes on past the ends that the partitions have at the start.
    TERMINATION = Key::new("termination_mode", Choice(&["offset_at_start", "endless"])).default("offset_at_start");
    /// How long one poll waits.
    POLL_MILLIS = Key::new("fetch_max_wait_ms", Integer(0, i32::MAX as i64)).default("30000");
    /// After this many polls that find nothing, an `endless` task ends.
    EMPTY_POLLS = Key::new("max_empty_pollings", Integer(0, i32::MAX as i64)).default("2");
    /// A map of Java's client properties. Offsets are committed only if it has a `group.id`.
    OPTIONS = Key::new("other_consumer_configs", Text);
    /// For timestamp columns without a `format`: Ruby's pattern, or Java's after `java:`.
    TIME_FORMAT = Key::new("default_timestamp_format", Text).default("java:uuuu-MM-dd HH:mm:ss.nnnnnn Z");
    /// For those without a `timezone`.
    TIME_ZONE = Key::new("default_timezone_offset", Text).alias("default_timezone").default("+0000");
    /// For those without a `date`.
    TIME_DATE = Key::new("default_date", Text).default("1970-01-01");
    /// A value's schema is found by its id.
    SUBJECT_STRATEGY = Key::new("value_subject_name_strategy", Ignored);
}

keys! {
    COLUMN;
    /// The field's name.
    NAME = Key::new("name", Text).required();
    /// The column's type.
    TYPE = Key::new("type", Choice(&["boolean", "long", "double", "string", "timestamp", "json"])).required();
    /// A timestamp's pattern.
    PATTERN = Key::new("format", Text);
    /// Its zone.
    ZONE = Key::new("timezone", Text);
    /// Its day.
    DATE = Key::new("date", Text);
}

pub fn read(section: &Section<'_>) -> Option<(Input, Vec<Column>)> {
    section.declare(KEYS);
    let options = map_under(section, &OPTIONS);
    let group = options.raw("group.id");
    let (consumer, commits) = super::consumer(section, &BROKERS, group.unwrap_or("culvert-embulk"), &options);
    let (seeks, seek_mode) = (seeks(&map_under(section, &SEEK_OFFSETS)), section.choice(&SEEK_MODE));
    if seek_mode == "timestamp" && !section.is_set(&SEEK_TIME) {
        section.error(&SEEK_MODE, format_args!("it needs `{}`", SEEK_TIME.name));
    }
    let entries = section.items(COLUMNS.name);
    if entries.is_empty() {
        section.error(&COLUMNS, "list them, as in `- {name: id, type: long}`");
    }
    let columns = entries.iter().filter_map(|entry| column(entry, section)).collect();
    let input = Input {
        consumer,
        payload: payload(section)?,
        poll_patience: Duration::from_millis(section.integer(&POLL_MILLIS)),
        empty_polls: (section.choice(&TERMINATION) == "endless").then(|| section.integer(&EMPTY_POLLS)),
        commits: commits && group.is_some(),
        tasks: None,
        topics: super::topics(section, &TOPICS),
        start: if seek_mode == "timestamp" { Mark::Time(section.integer(&SEEK_TIME)) } else { Mark::First },
        seeks: if seek_mode == "offset" { seeks } else { BTreeMap::new() },
        diff,
    };
    Some((input, columns))
}

fn payload(section: &Section<'_>) -> Option<Payload> {
    if section.choice(&FORMAT) != "avro_with_schema_registry" {
        return Some(Payload::Json);
    }
    let avro = &culvert_schema_registry::avro::PLUGIN;
    Translation(&[(&REGISTRY, "schema.registry.url")]).read(section, [], |converter| {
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
    let (name, text) = (entry.text(&NAME)?.to_owned(), Deserializer::String(Charset::Utf8));
    let (ty, key) = match entry.choice(&TYPE) {
        "boolean" => (ColumnType::Boolean, None),
        "long" => (ColumnType::Long, Some(Deserializer::Long)),
        "double" => (ColumnType::Double, Some(Deserializer::Double)),
        "timestamp" => (ColumnType::Timestamp, None),
        "json" => (ColumnType::Json, None),
        _ => (ColumnType::String, Some(text)),
    };
    let origin = if name == section.text(&KEY_COLUMN)? {
        if key.is_none() {
            entry.error(&TYPE, "the key's column is a string, a long or a double");
        }
        Origin::LenientKey(key?)
    } else if name == section.text(&PARTITION_COLUMN)? && ty == ColumnType::Long {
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
