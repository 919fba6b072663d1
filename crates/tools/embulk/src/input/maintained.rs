//! The maintained plug-in, whose columns are the fields of JSON or Avro values.

use std::collections::BTreeMap;

use culvert_config::key_type::{Ignored, List, Millis, Secret, Text};
use culvert_config::{ExposeSecret, Key, Section, Severity, choices, keys};
use culvert_converters::string::Charset;
use culvert_job::time_pattern::TimePattern;
use culvert_kafka::{Mark, Partition, Span};
use culvert_schema_registry::{Format, Registry};
use yaml_rust2::Yaml;

use super::{Input, Payload, map_under};
use crate::column::{Column, ColumnType, Deserializer, Origin};
use crate::document::map;
use crate::plugin_keys::own_or;

choices! {
    pub(crate) enum ValueFormat { Json = "json", Avro = "avro_with_schema_registry" }
}

choices! {
    pub(crate) enum SeekMode { Earliest = "earliest", Timestamp = "timestamp", Offset = "offset" }
}

choices! {
    pub(crate) enum Termination { OffsetAtStart = "offset_at_start", Endless = "endless" }
}

keys! {
    pub KEYS;
    /// The brokers, as `host:port`.
    BROKERS: List = Key::new("brokers").required();
    /// The topics.
    TOPICS: List = Key::new("topics").required();
    /// What the values are.
    FORMAT: ValueFormat = Key::new("serialize_format").required();
    /// The registry, for Avro.
    REGISTRY: Secret = Key::new("schema_registry_url");
    /// Maps of `name` and `type`, and for a timestamp of `format`, `timezone` and `date`.
    COLUMNS: List = Key::new("columns");
    /// The column that takes the record's key.
    KEY_COLUMN: Text = Key::new("key_column_name").default("_key");
    /// The column that takes the record's partition.
    PARTITION_COLUMN: Text = Key::new("partition_column_name").default("_partition");
    /// Where the partitions start.
    SEEK_MODE: SeekMode = Key::new("seek_mode").default("earliest");
    /// For `timestamp`: milliseconds since the epoch.
    SEEK_TIME: Option<i64> = Key::new("timestamp_for_seeking").at_least(0);
    /// For `offset`: a map from `topic:partition` to an offset. Other partitions start at their first record.
    SEEK_OFFSETS: Text = Key::new("offsets_for_seeking");
    /// `endless` goes on past the ends that the partitions have at the start.
    TERMINATION: Termination = Key::new("termination_mode").default("offset_at_start");
    /// How long one poll waits.
    POLL_MILLIS: Millis = Key::new("fetch_max_wait_ms").range(0, i32::MAX as i64).default("30000");
    /// After this many polls that find nothing, an `endless` task ends.
    EMPTY_POLLS: u32 = Key::new("max_empty_pollings").range(0, i32::MAX as i64).default("2");
    /// A map of Java's client properties. Offsets are committed only if it has a `group.id`.
    OPTIONS: Text = Key::new("other_consumer_configs");
    /// For timestamp columns without a `format`: Ruby's pattern, or Java's after `java:`.
    TIME_FORMAT: Text = Key::new("default_timestamp_format").default("java:uuuu-MM-dd HH:mm:ss.nnnnnn Z");
    /// The zone of timestamp columns without a `timezone`.
    TIME_ZONE: Text = Key::new("default_timezone_offset").alias("default_timezone").default("+0000");
    /// The day of timestamp columns without a `date`.
    TIME_DATE: Text = Key::new("default_date").default("1970-01-01");
    /// A value's schema is found by its id.
    SUBJECT_STRATEGY: Ignored = Key::new("value_subject_name_strategy");
}

keys! {
    COLUMN;
    /// The field's name.
    NAME: Text = Key::new("name").required();
    /// The column's type.
    TYPE: ColumnType = Key::new("type").required();
    /// A timestamp's pattern.
    PATTERN: Text = Key::new("format");
    /// A timestamp's zone.
    ZONE: Text = Key::new("timezone");
    /// The day of a timestamp that has no date.
    DATE: Text = Key::new("date");
}

pub fn read(section: &Section<'_>) -> Option<(Input, Vec<Column>)> {
    section.declare(KEYS);
    let options = map_under(section, &OPTIONS);
    let group = options.raw("group.id");
    let (consumer, commits) = super::consumer(section, &BROKERS, group.unwrap_or("culvert-embulk"), &options);
    let seeks = seeks(&map_under(section, &SEEK_OFFSETS));
    let seek_mode = section.get(&SEEK_MODE);
    if seek_mode == SeekMode::Timestamp && !section.is_set(&SEEK_TIME) {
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
        poll_timeout: section.get(&POLL_MILLIS),
        empty_polls: match section.get(&TERMINATION) {
            Termination::OffsetAtStart => None,
            Termination::Endless => Some(section.get(&EMPTY_POLLS)),
        },
        commits: commits && group.is_some(),
        tasks: None,
        topics: super::topics(section, &TOPICS),
        start: match seek_mode {
            SeekMode::Timestamp => Mark::Time(section.get_if_set(&SEEK_TIME).unwrap_or(0)),
            SeekMode::Earliest | SeekMode::Offset => Mark::First,
        },
        seeks: match seek_mode {
            SeekMode::Offset => seeks,
            SeekMode::Earliest | SeekMode::Timestamp => BTreeMap::new(),
        },
        diff,
    };
    Some((input, columns))
}

fn payload(section: &Section<'_>) -> Option<Payload> {
    match section.get(&FORMAT) {
        ValueFormat::Json => Some(Payload::Json),
        ValueFormat::Avro => avro(section),
    }
}

fn avro(section: &Section<'_>) -> Option<Payload> {
    let urls = section.get(&REGISTRY);
    let urls = urls.as_ref().map_or("", |urls| urls.expose_secret());
    let urls: Vec<_> = urls.split(',').map(str::trim).filter(|url| !url.is_empty()).collect();
    match Registry::for_values(&urls, Format::Avro) {
        Ok(registry) => {
            let options = culvert_avro::Options::default();
            Some(Payload::Avro(culvert_converters::avro::converters(options, registry)))
        }
        Err(message) => {
            section.error(&REGISTRY, message);
            None
        }
    }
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
    let name = entry.get(&NAME)?.to_owned();
    // After a bad type, a string leads to no further error.
    let ty = entry.try_get(&TYPE).unwrap_or(ColumnType::String);
    let key = match ty {
        ColumnType::Long => Some(Deserializer::Long),
        ColumnType::Double => Some(Deserializer::Double),
        ColumnType::String => Some(Deserializer::String(Charset::Utf8)),
        ColumnType::Boolean | ColumnType::Timestamp | ColumnType::Json => None,
    };
    let origin = if name == section.get(&KEY_COLUMN)? {
        if key.is_none() {
            entry.error(TYPE.info(), "the key's column is a string, a long or a double");
        }
        Origin::LenientKey(key?)
    } else if name == section.get(&PARTITION_COLUMN)? && ty == ColumnType::Long {
        Origin::Partition
    } else {
        let zone = own_or((entry, &ZONE), (section, &TIME_ZONE), culvert_java::zone)?;
        let pattern = own_or((entry, &PATTERN), (section, &TIME_FORMAT), |text| {
            TimePattern::embulk(text, zone.clone())
        })?;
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
