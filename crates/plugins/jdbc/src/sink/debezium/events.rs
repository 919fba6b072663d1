//! What a change event asks of its table.

use culvert_error::Error;
use culvert_record::{Datum, Struct, Value};

use crate::sink::JdbcSink;

/// The settings that only Debezium's sink has.
pub struct EventRules {
    pub truncates: bool,
    pub has_key_in_headers: bool,
    /// Whether a column's name is put into small letters before the database folds it.
    pub lowers_columns: bool,
}

pub enum Change<'a> {
    /// The row is written, or deleted if it is null. One that `is_new` has just been created, or has changed its key.
    Row {
        value: Datum<'a>,
        is_new: bool,
    },
    Truncation,
    /// The config asks for this event to be skipped.
    Skipped,
}

impl EventRules {
    /// A value that is no envelope is taken as the row itself, as `ExtractNewRecordState` leaves it.
    #[inline]
    pub fn change<'a>(&self, value: Datum<'a>, sink: &JdbcSink) -> Result<Change<'a>, Error> {
        let deletion = if sink.rules.deletes {
            Change::Row { value: Datum::NULL, is_new: false }
        } else {
            Change::Skipped
        };
        let Some(envelope) = envelope(value.value) else {
            return match value.value {
                Value::Null => Ok(deletion),
                other => check_is_row(other)
                    .map(|()| Change::Row { value, is_new: false })
                    .map_err(Error::wrong_schema),
            };
        };
        match (field(envelope, "op"), field(envelope, "after")) {
            (Value::String("d"), _) => Ok(deletion),
            (Value::String("t"), _) => Ok(if self.truncates { Change::Truncation } else { Change::Skipped }),
            (Value::String(operation @ ("c" | "r" | "u")), after @ Value::Struct(row)) => {
                Ok(Change::Row { value: Datum::new(row.schema, after), is_new: operation == "c" })
            }
            (Value::String("c" | "r" | "u"), _) => Err(Error::record("the event has no row in `after`")),
            _ => Err(Error::record("the event's `op` is none of c, r, u, d and t")),
        }
    }
}

/// The texts of these fields of the event's `source`.
#[inline]
pub fn source_values<'a>(value: Value<'a>, names: &[String]) -> Result<Vec<&'a str>, Error> {
    let text = |name: &String| {
        let found = match envelope(value).map(|envelope| field(envelope, "source")) {
            Some(Value::Struct(source)) => field(source, name),
            _ => Value::Null,
        };
        match found {
            Value::String(text) => Ok(text),
            _ => {
                Err(Error::record(format!("the table's name needs `source.{name}`, which the record lacks")))
            }
        }
    };
    names.iter().map(text).collect()
}

#[inline]
fn envelope(value: Value<'_>) -> Option<&Struct<'_>> {
    let Value::Struct(event) = value else { return None };
    let may_be = event.schema.name.as_ref().is_none_or(|name| name.ends_with(".Envelope"));
    (may_be && event.field("op").is_some() && event.field("after").is_some()).then_some(event)
}

#[inline]
fn field<'a>(fields: &Struct<'a>, name: &str) -> Value<'a> {
    fields.field(name).map_or(Value::Null, |(_, value)| value)
}

/// Refuses those of Debezium's records that would otherwise be taken for a row.
fn check_is_row(value: Value<'_>) -> Result<(), &'static str> {
    match value {
        Value::Struct(fields) => match fields.schema.name.as_deref().unwrap_or_default() {
            name if name.contains("SchemaChangeValue") => {
                Err("the record is a change of the source's schema; leave its topic out")
            }
            name if name.ends_with("CloudEvents.Envelope") => Err("CloudEvents are not supported"),
            _ => Ok(()),
        },
        Value::Map(members) => {
            let has = |name| members.iter().any(|(key, _)| *key == Value::String(name));
            if has("op") && has("after") && has("source") {
                return Err(
                    "the change event has no schema, without which its times and decimals cannot be read; \
                            set `schemas.enable=true` in the converters of the source and the sink",
                );
            }
            Ok(())
        }
        _ => Ok(()),
    }
}
