//! The directory that a record goes to, as Confluent's partitioners choose it.

use std::fmt::Write;

use bumpalo::Bump;
use culvert_error::Error;
use culvert_java::joda::{self, DateTimeFormat, Zone};
use culvert_record::{Datum, Record, Schema, Struct, Value, debezium, java};
use jiff::tz::TimeZone;

use crate::naming::path;

pub(crate) enum Partitioner {
    /// `partition=<n>`.
    KafkaPartition,
    /// `<name>=<value>` for each of these fields of the value.
    Fields(Vec<String>),
    Time(Box<TimePartitioner>),
}

pub(crate) struct TimePartitioner {
    pub extractor: Extractor,
    pub zone: Zone,
    /// How much time a directory covers.
    pub duration_millis: i64,
    pub format: DateTimeFormat,
}

/// Where a record's time comes from.
pub(crate) enum Extractor {
    WallClock,
    /// The record's own timestamp.
    Record,
    /// A field of the value, with dots for nesting. Text without an offset is read in `default_zone`.
    Field {
        path: String,
        default_zone: TimeZone,
    },
}

impl TimePartitioner {
    /// A record's time, in milliseconds.
    #[inline]
    pub fn time(&self, record: &Record<'_>, wall_clock: i64) -> Result<i64, Error> {
        match &self.extractor {
            Extractor::WallClock => Ok(wall_clock),
            Extractor::Record => record.timestamp.ok_or_else(|| {
                Error::record(
                    "it has no timestamp to choose its directory by; use another `timestamp.extractor`",
                )
            }),
            Extractor::Field { path, .. } if is_opaque(record.value) => Err(Error::wrong_type(format!(
                "the time field `{path}` cannot be found in a value of type {}; choose the `value.converter` that \
                 reads its fields",
                record.value.value.type_name()
            ))),
            Extractor::Field { path, default_zone } => time_in_field(record.value.value, path, default_zone)
                .map_err(|cause| Error::record(format!("the time field `{path}` {cause}"))),
        }
    }

    /// The start of the directory that `millis` lies in.
    #[inline]
    pub fn floor(&self, millis: i64) -> i64 {
        self.zone.floor(millis, self.duration_millis)
    }

    /// The directory that starts at `floor`.
    pub fn print(&self, floor: i64) -> String {
        let mut text = String::new();
        self.format.write(floor, &mut text);
        text
    }
}

/// Whether a converter has passed the message on whole, without looking for fields.
#[inline]
fn is_opaque(datum: Datum<'_>) -> bool {
    datum.schema.is_some() && matches!(datum.value, Value::String(_) | Value::Bytes(_))
}

fn time_in_field(record_value: Value<'_>, path: &str, default_zone: &TimeZone) -> Result<i64, String> {
    let bump = Bump::new();
    let mut value = record_value;
    for name in path.split('.') {
        let member = match value {
            Value::Null => return Err("is null".to_owned()),
            Value::Map(entries) => {
                entries.iter().find(|(key, _)| *key == Value::String(name)).map(|entry| entry.1)
            }
            Value::Struct(record) => member_or_default(record, name, &bump)
                .map(|(schema, value)| debezium::as_connect_time(schema, value)),
            other => return Err(format!("cannot be found in a value of type {}", other.type_name())),
        };
        value = member.ok_or("is missing")?;
    }
    time_of(value, default_zone)
}

fn time_of(value: Value<'_>, default_zone: &TimeZone) -> Result<i64, String> {
    match value {
        Value::Timestamp(millis) | Value::Int64(millis) => Ok(millis),
        Value::Int32(millis) | Value::Time(millis) => Ok(millis.into()),
        Value::Int16(millis) => Ok(millis.into()),
        Value::Int8(millis) => Ok(millis.into()),
        Value::Float64(millis) if millis.is_finite() => Ok(millis as i64),
        Value::Date(days) => Ok(i64::from(days) * java::MILLIS_PER_DAY),
        Value::String(text) => joda::parse_instant(text, default_zone).ok_or_else(|| {
            "is neither milliseconds since 1970 nor an ISO 8601 time, such as 2020-03-01T10:00:00Z".to_owned()
        }),
        Value::Null => Err("is null".to_owned()),
        other => Err(format!("is of type {}, and must be a Timestamp, a number or text", other.type_name())),
    }
}

/// Appends `<name>=<value>` for each of `fields`, with `delimiter` between them.
pub(super) fn write_fields(
    fields: &[String],
    value: Value<'_>,
    delimiter: &str,
    out: &mut String,
) -> Result<(), Error> {
    if !matches!(value, Value::Struct(_)) {
        return Err(Error::wrong_type(format!(
            "the value is of type {}, and only a struct has fields to choose a directory by; use a \
             `value.converter` that gives a schema",
            value.type_name()
        )));
    }
    let bump = Bump::new();
    for (index, name) in fields.iter().enumerate() {
        if index > 0 {
            out.push_str(delimiter);
        }
        out.push_str(name);
        out.push('=');
        let refusal = |cause| Error::record(format!("the partition field `{name}` {cause}"));
        match field(value, name, &bump).map_err(refusal)? {
            Value::String(text) => {
                out.push_str(&path::key_text(text, &|text| format!("{name}={text}{delimiter}next")))
            }
            scalar @ (Value::Null
            | Value::Boolean(_)
            | Value::Int8(_)
            | Value::Int16(_)
            | Value::Int32(_)
            | Value::Int64(_)) => write!(out, "{}", java::text(scalar)).expect("a String takes every write"),
            other => {
                return Err(refusal(format!(
                    "is of type {}, and must be an integer, a string or a boolean; convert it with a transform",
                    other.type_name()
                )));
            }
        }
    }
    Ok(())
}

/// The field of a struct that `path` leads to. Under a null parent it is null.
fn field<'a>(mut value: Value<'a>, path: &str, bump: &'a Bump) -> Result<Value<'a>, String> {
    for name in path.split('.') {
        value = match value {
            Value::Null => break,
            Value::Struct(record) => member_or_default(record, name, bump).ok_or("is missing")?.1,
            other => return Err(format!("cannot be found in a value of type {}", other.type_name())),
        };
    }
    Ok(value)
}

/// A struct's field, with its schema. A null gives way to the field's default, as in Java.
fn member_or_default<'a>(record: &Struct<'a>, name: &str, bump: &'a Bump) -> Option<(&'a Schema, Value<'a>)> {
    let (field, value) = record.field(name)?;
    let value = match (value, &field.schema.default) {
        (Value::Null, Some(default)) => default.value(bump),
        _ => value,
    };
    Some((&field.schema, value))
}
