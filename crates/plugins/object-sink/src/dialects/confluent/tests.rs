use culvert_config::{Config, Settings};
use culvert_record::TopicId;
use jiff::Timestamp;

use super::{CONFLUENT_S3_SINK, S3, read};
use crate::config::ObjectSinkConfig;
use crate::naming::TopicNames;

const HOURLY: [(&str, &str); 3] =
    [("partitioner.class", "HourlyPartitioner"), ("locale", "en"), ("timezone", "UTC")];

/// Reads the required keys and `entries`, and returns the result with the findings.
pub(crate) fn configured(entries: &[(&str, &str)]) -> (Option<ObjectSinkConfig>, Vec<String>) {
    let required = [("s3.bucket.name", "bucket"), ("format.class", "JsonFormat"), ("flush.size", "1")];
    let config = Config::new(Settings::new("sink", required.into_iter().chain(entries.iter().copied())));
    config.root().declare(CONFLUENT_S3_SINK.keys);
    let sink = read(&config.root(), &S3);
    (sink, config.finish().iter().map(|finding| format!("{:?}: {finding}", finding.severity)).collect())
}

fn sample(entries: &[(&str, &str)]) -> String {
    configured(entries).0.unwrap().names().sample("a_b", TopicId::new(1), Timestamp::UNIX_EPOCH)
}

#[test]
fn names_follow_the_keys_and_are_recognized() {
    let cases: [(&[(&str, &str)], &str); 6] = [
        (&[], "topics/a_b/partition=0/a_b+0+0000000000.json"),
        (
            &[("topics.dir", "/raw//v1/"), ("filename.offset.zero.pad.width", "0")],
            "raw/v1/a_b/partition=0/a_b+0+0.json",
        ),
        (
            &[("topics.dir", ""), ("directory.delim", "_"), ("file.delim", "_")],
            "a_b_partition=0_a_b_0_0000000000.json",
        ),
        (
            &[("culvert.name.topic.id", "true")],
            "topics/a_b/partition=0/a_b+AAAAAAAAAAAAAAAAAAAAAQ+0+0000000000.json",
        ),
        (&HOURLY, "topics/a_b/year=1970/month=01/day=01/hour=00/a_b+0+0000000000.json"),
        (
            &[("format.class", "ParquetFormat"), ("parquet.codec", "LZ4_RAW")],
            "topics/a_b/partition=0/a_b+0+0000000000.lz4raw.parquet",
        ),
    ];
    for (entries, name) in cases {
        assert_eq!(sample(entries), name);
        let sink = configured(entries).0.unwrap();
        let facts = sink.names().recognizer(TopicNames::Any).unwrap().facts(name).unwrap();
        assert_eq!((facts.topic, facts.partition, facts.start), (Some("a_b"), Some(0), Some(0)), "{name}");
    }
}

#[test]
fn a_topic_that_repeats_itself_around_the_delimiter_is_recognized_whole() {
    let sink = configured(&[("directory.delim", "_")]).0.unwrap();
    let name = sink.names().sample("a_a", None, Timestamp::UNIX_EPOCH);
    assert_eq!(sink.names().recognizer(TopicNames::Any).unwrap().facts(&name).unwrap().topic, Some("a_a"));
}

#[test]
fn what_would_fail_on_a_record_is_refused_at_once() {
    let timed = |more: (&'static str, &'static str)| {
        let rest = [
            ("partitioner.class", "TimeBasedPartitioner"),
            ("partition.duration.ms", "1"),
            ("path.format", "YYYY"),
        ];
        [&HOURLY[..], &rest, &[more]].concat()
    };
    for (entries, key) in [
        (timed(("partition.duration.ms", "0")), "partition.duration.ms"),
        (timed(("path.format", "dt=YYYY")), "path.format"),
        (timed(("locale", "")), "locale"),
        (timed(("timezone", "PST")), "timezone"),
        (timed(("timestamp.extractor", "com.example.Record")), "timestamp.extractor"),
        (vec![("rotate.schedule.interval.ms", "1000")], "timezone"),
        (vec![("partitioner.class", "FieldPartitioner")], "partition.field.name"),
        (vec![("s3.compression.type", "gzip"), ("store.kafka.keys", "true")], "s3.compression.type"),
        (vec![("behavior.on.null.values", "write")], "behavior.on.null.values"),
        (
            vec![("store.kafka.headers", "true"), ("headers.format.class", "ByteArrayFormat")],
            "headers.format.class",
        ),
        (vec![("s3.object.tagging", "true"), ("s3.object.tagging.key.value.pairs", "team")], "value.pairs"),
        (vec![("storage.class", "io.confluent.connect.gcs.storage.GcsStorage")], "storage.class"),
    ] {
        let (_, findings) = configured(&entries);
        assert!(
            matches!(&*findings, [only] if only.starts_with("Error") && only.contains(key)),
            "{key}: {findings:?}"
        );
    }
}

#[test]
fn javas_quirks_are_kept_and_named() {
    for (entry, words) in [
        (("flush.size", "100"), "a quiet partition's last records wait"),
        (("rotate.interval.ms", "1000"), "does not go by time"),
        (("schema.compatibility", "FORWARD"), "loses its new fields"),
        (("schema.compatibility", "backward"), "means NONE"),
        (("path.format", "dt=YYYY"), "only TimeBasedPartitioner"),
        (("topics.dir", "raw/"), "an empty directory"),
    ] {
        let (sink, findings) = configured(&[entry]);
        assert!(
            sink.is_some() && matches!(&*findings, [only] if only.contains(words)),
            "{entry:?}: {findings:?}"
        );
    }
}
