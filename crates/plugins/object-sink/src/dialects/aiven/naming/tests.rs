use std::sync::Arc;

use culvert_error::Error;
use culvert_record::{Datum, Record, Value};

use super::*;
use crate::naming::{Namer, Naming};
use crate::testing::{configured, record, source};

const HOUR_MILLIS: i64 = 3_600_000;
const BY_HOUR: (&str, &str) =
    ("file.name.template", "{{timestamp:unit=HH}}/{{topic}}-{{partition}}-{{start_offset}}");
const EVENT_TIME: (&str, &str) = ("file.name.timestamp.source", "event");

fn read(entries: &[(&str, &str)]) -> (Option<Naming>, Vec<String>) {
    configured(entries, |file| {
        let config = super::read(
            file,
            &crate::dialects::aiven::S3,
            &Suffixes { default: ".gz".into(), legacy: ".zst".into(), unsure: "" },
        )?;
        Some(Naming::new(config, None, &SETTING_NAMES))
    })
}

/// A cut that starts at half past midnight on 2 January 1970.
fn namer(entries: &[(&str, &str)]) -> Namer {
    Namer::new(Arc::new(read(entries).0.unwrap()), Timestamp::from_second(88_200).unwrap())
}

fn name(namer: &mut Namer, topic: &str, record: Record<'_>, layout: u64) -> Result<String, Error> {
    namer.place(&source(topic), &record, layout).map(|placement| namer.name(placement.object).to_owned())
}

/// The names of records at offsets from 0, in these hours.
fn names(entries: &[(&str, &str)], hours: &[i64]) -> Vec<String> {
    let mut namer = namer(entries);
    let at = |(hour, offset)| Record { timestamp: Some(hour * HOUR_MILLIS), ..record(offset, "k", b"") };
    hours.iter().zip(0..).map(|pair| name(&mut namer, "t", at(pair), 0).unwrap()).collect()
}

#[test]
fn a_slash_that_would_start_a_name_or_follow_another_is_left_out() {
    let slashed = ("file.name.template", "/{{topic}}-{{partition}}-{{start_offset}}");
    for (entries, expected, is_reported) in [
        (&[slashed][..], "t-0-0", true),
        (&[slashed, ("file.name.prefix", "a/")], "a/t-0-0", true),
        (&[slashed, ("file.name.prefix", "a")], "a/t-0-0", false),
        (&[("file.name.prefix", "/a/")], "a/t-0-0.gz", true),
        (&[("aws.s3.prefix", "//a/")], "a/t-0-00000000000000000000.zst", true),
    ] {
        assert_eq!(names(entries, &[0]), [expected]);
        assert_eq!(
            read(entries).1.iter().any(|finding| finding.contains("slash")),
            is_reported,
            "{entries:?}"
        );
    }
}

#[test]
fn a_late_record_returns_to_its_hour_unless_objects_are_limited() {
    let hours = [10, 10, 11, 10];
    assert_eq!(names(&[BY_HOUR, EVENT_TIME], &hours), ["10/t-0-0", "10/t-0-0", "11/t-0-0", "10/t-0-0"]);
    let limited = [BY_HOUR, EVENT_TIME, ("file.max.records", "100")];
    assert_eq!(names(&limited, &hours), ["10/t-0-0", "10/t-0-0", "11/t-0-2", "10/t-0-3"]);
}

#[test]
fn wall_clock_names_show_the_cuts_time_until_that_renders_differently() {
    let entries = [BY_HOUR, ("file.name.timestamp.timezone", "+05:45")];
    assert_eq!(names(&entries, &[1, 2]), ["06/t-0-0", "06/t-0-0"]);
    let is_outdated =
        |minutes: i64| namer(&entries).is_outdated(Timestamp::from_second(88_200 + 60 * minutes).unwrap());
    assert_eq!([44, 45].map(is_outdated), [false, true]);
}

#[test]
fn legacy_names_come_from_each_objects_first_record() {
    let prefix = ("aws_s3_prefix", "{{utc_date}}/{{timestamp:unit=HH}}/{{partition:padding=true}}/{{key}}");
    let entries = [prefix, ("timestamp.source", "EVENT"), ("file.max.records", "2")];
    let first = "1970-01-02/07/0/{{key}}t-0-00000000000000000000.zst";
    assert_eq!(
        names(&entries, &[7, 8, 9]),
        [first, first, "1970-01-02/09/0/{{key}}t-0-00000000000000000002.zst"]
    );
}

#[test]
fn a_prefix_is_not_doubled() {
    let prefix = ("file.name.prefix", "raw/");
    assert_eq!(names(&[prefix], &[0]), ["raw/t-0-0.gz"]);
    assert_eq!(names(&[prefix, ("file.name.template", "raw/{{key}}")], &[0]), ["raw/k"]);
}

#[test]
fn a_variable_that_the_grouping_lacks_stays_as_written_with_a_warning() {
    let entries = [("file.name.template", "{{key}}/{{topic}}/{{timestamp:unit=dd}}")];
    assert_eq!(names(&entries, &[0]), ["k/t/{{timestamp:unit=dd}}"]);
    assert!(read(&entries).1[0].contains("`{{timestamp:unit=dd}}` is not filled in"));
}

#[test]
fn bad_templates_get_one_finding_each() {
    let tails = [
        "{{}}",
        "{{x:}}",
        "{{x:p}}",
        "{{x:p=}}",
        "{{x:=v}}",
        "{{timestamp}}",
        "{{x}}",
        "/",
        "//x",
        "/..",
        "\t.",
    ];
    let templates = tails.map(|tail| format!("{DEFAULT_TEMPLATE}{tail}"));
    for template in templates.iter().map(String::as_str).chain(["", "{{key}}{{start_offset}}"]) {
        let findings = read(&[("file.name.template", template)]).1;
        assert!(
            matches!(&findings[..], [only] if only.contains("file.name.template")),
            "{template}: {findings:?}"
        );
    }
}

#[test]
fn a_new_layout_starts_a_new_object() {
    let mut namer = namer(&[]);
    let names = [(0, 7), (1, 7), (2, 8), (3, 7)]
        .map(|(at, layout)| name(&mut namer, "t", record(at, "", b""), layout));
    assert_eq!(names.map(Result::unwrap), ["t-0-0.gz", "t-0-0.gz", "t-0-2.gz", "t-0-3.gz"]);
}

#[test]
fn records_that_would_replace_each_other_are_refused() {
    let mut routed = namer(&[]);
    assert!(name(&mut routed, "eu", record(0, "", b""), 0).is_ok());
    let refusal = name(&mut routed, "us", record(0, "", b""), 0);
    assert!(
        matches!(refusal, Err(Error::Config(text)) if text.message().contains("eu and us both get the name t-0-0.gz"))
    );

    let mut namer = namer(&[("file.name.template", "{{topic}}-{{partition}}{{start_offset}}")]);
    assert!(name(&mut namer, "t", Record { partition: 1, ..record(23, "", b"") }, 0).is_ok());
    assert!(matches!(
        name(&mut namer, "t", Record { partition: 12, ..record(3, "", b"") }, 0),
        Err(Error::Config(_))
    ));
}

#[test]
fn a_record_that_cannot_be_named_leaves_no_trace() {
    let mut namer = namer(&[("file.name.template", "{{key}}/{{topic}}-{{partition}}-{{start_offset}}")]);
    assert!(matches!(name(&mut namer, "t", record(0, &"k".repeat(1020), b""), 0), Err(Error::Record(_))));
    assert_eq!(namer.place(&source("t"), &record(1, "k", b""), 0).unwrap().object, 0);
}

fn extended(variables: &str) -> String {
    format!("{variables}/{{{{topic}}}}-{{{{partition}}}}-{{{{start_offset}}}}")
}

/// The directory of a record whose value has `value` under `a.b`.
fn directory(variables: &str, value: Value<'_>) -> Result<String, Error> {
    let entries =
        [("culvert.name.template", &*extended(variables)), ("file.name.timestamp.timezone", "+02:00")];
    let inner = [(Value::String("b"), value)];
    let outer = [(Value::String("a"), Value::Map(&inner))];
    let record = Record { value: Datum::schemaless(Value::Map(&outer)), ..record(0, "k", b"") };
    name(&mut namer(&entries), "t", record, 0).map(|name| name.replace("/t-0-0", ""))
}

#[test]
fn a_fields_value_stays_within_its_segment() {
    for (value, expected) in [
        (Value::String("../x:é\0"), "..%2Fx%3Aé%00"),
        (Value::String(".."), "%2E."),
        (Value::String(""), "%"),
        (Value::String("Null"), "%4Eull"),
        (Value::Int8(-1), "-1"),
        (Value::Boolean(true), "true"),
        (Value::Date(1), "1970-01-02"),
        (Value::Null, "__HIVE_DEFAULT_PARTITION__"),
    ] {
        assert_eq!(directory("{{field:name=a.b}}", value).unwrap(), expected);
    }
    assert_eq!(directory("x={{ field:name=a.c.d }}", Value::Null).unwrap(), "x=__HIVE_DEFAULT_PARTITION__");
    for (path, value) in [("a", Value::Null), ("a.b.c", Value::Int8(1)), ("a.b", Value::Timestamp(0))] {
        assert!(
            matches!(directory(&format!("{{{{field:name={path}}}}}"), value), Err(Error::Record(_))),
            "{path}"
        );
    }
}

#[test]
fn an_instant_moves_into_the_zone_and_a_local_time_does_not() {
    for (value, expected) in [
        (Value::Int64(60_000), "1970-01-01T02_01"),
        (Value::Timestamp(-1), "1970-01-01T01_59"),
        (Value::String("60000"), "1970-01-01T02_01"),
        (Value::String("2026-03-01T23:30:00-01:00"), "2026-03-02T02_30"),
        (Value::String("2026-03-01 23:30:00"), "2026-03-01T23_30"),
        (Value::Date(0), "1970-01-01T00_00"),
    ] {
        assert_eq!(directory("{{field:unit=yyyy-MM-ddTHH_mm, name=a.b}}", value).unwrap(), expected);
    }
    assert_eq!(directory("{{timestamp:unit=HH}}{{timestamp:unit=mm}}", Value::Null).unwrap(), "0230");
}

#[test]
fn only_culverts_template_has_the_new_variables_and_it_refuses_what_it_cannot_fill_in() {
    let javas = "{{field:name=a}}/{{timestamp:unit=HH}}/{{topic}}-{{partition}}-{{start_offset}}";
    assert_eq!(names(&[("file.name.template", javas)], &[0]), ["{{field:name=a}}/00/t-0-0"]);
    for (template, cause) in [
        (extended("{{field}}"), "needs a `name`"),
        (extended("{{field:name=a,unit=yyyy/MM}}"), "needs a unit made of"),
        (extended("{{header:name=a}}/{{feild:name=a}}"), "is no variable"),
        (extended("{{field:name=a}"), "is no variable"),
        ("{{key}}/{{topic}}/{{field:name=a}}".to_owned(), "none that goes with the others"),
    ] {
        let findings = read(&[("culvert.name.template", &template)]).1.concat();
        assert!(findings.contains(cause), "{template}: {findings}");
    }
}
