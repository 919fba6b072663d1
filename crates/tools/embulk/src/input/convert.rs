//! From a field's value to a cell of its column's type.
//!
//! The original reads what is no number as 0, and what is no string as null. Here a value is converted if it still
//! says the same.

use culvert_record::java::{self, MILLIS_PER_DAY};
use culvert_record::{Arena, Decimal, Value, parse_boolean};
use jiff::Timestamp;
use jiff::civil::Date;

use crate::column::{Cell, ColumnType};
use culvert_job::json;
use culvert_job::time_pattern::TimePattern;

/// `None` if the column's type cannot hold the value. A time without a date falls on `day`, and one that does not
/// fit `pattern` is an error.
#[inline]
pub fn convert<'a>(
    value: Value<'a>,
    ty: ColumnType,
    pattern: &TimePattern,
    day: Date,
    arena: &'a Arena,
) -> anyhow::Result<Option<Cell<'a>>> {
    Ok(match (ty, value) {
        (_, Value::Null)
        | (ColumnType::Boolean | ColumnType::Long | ColumnType::Double, Value::String("")) => {
            Some(Cell::Null)
        }
        (ColumnType::Boolean, _) => boolean(value, arena).map(Cell::Boolean),
        (ColumnType::Long, _) => long(value, arena).map(Cell::Long),
        (ColumnType::Double, _) => double(value, arena).map(Cell::Double),
        (ColumnType::String, Value::String(text)) => Some(Cell::String(text)),
        (ColumnType::String, Value::Utf16(_) | Value::Float32(_) | Value::Float64(_)) => {
            Some(Cell::String(arena.alloc_str(&java::text(value).to_string())))
        }
        (ColumnType::String, Value::Bytes(bytes)) => {
            Some(Cell::String(arena.alloc_str(&base64_simd::STANDARD.encode_to_string(bytes))))
        }
        (ColumnType::String, _) => Some(Cell::String(json_text(value, arena)?)),
        (ColumnType::Timestamp, _) => Some(Cell::Timestamp(timestamp(value, pattern, day)?)),
        (ColumnType::Json, _) => Some(Cell::Json(json_text(value, arena)?)),
    })
}

fn boolean(value: Value<'_>, arena: &Arena) -> Option<bool> {
    match value {
        Value::Boolean(truth) => Some(truth),
        Value::String(text) => parse_boolean(text),
        _ => long(value, arena).filter(|number| (0..=1).contains(number)).map(|number| number == 1),
    }
}

#[inline]
fn long(value: Value<'_>, arena: &Arena) -> Option<i64> {
    match value {
        Value::Int64(number) | Value::Timestamp(number) => Some(number),
        Value::Int32(number) | Value::Date(number) | Value::Time(number) => Some(number.into()),
        Value::Int16(number) => Some(number.into()),
        Value::Int8(number) => Some(number.into()),
        Value::Boolean(truth) => Some(truth.into()),
        Value::Decimal(number) => number.to_i64(),
        Value::String(text) => Decimal::parse(text.trim_ascii(), arena)?.to_i64(),
        Value::Float32(_) | Value::Float64(_) => {
            Decimal::parse(&java::text(value).to_string(), arena)?.to_i64()
        }
        _ => None,
    }
}

/// The nearest one, for a number within its range.
#[inline]
fn double(value: Value<'_>, arena: &Arena) -> Option<f64> {
    let finite = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite());
    match value {
        Value::Float64(number) => Some(number),
        Value::Float32(number) => Some(number.into()),
        Value::Decimal(number) => finite(&number.to_string()),
        Value::String(word @ ("NaN" | "Infinity" | "-Infinity")) => word.parse().ok(),
        Value::String(text) => finite(text.trim_ascii()),
        _ => long(value, arena).map(|number| number as f64),
    }
}

fn timestamp(value: Value<'_>, pattern: &TimePattern, day: Date) -> anyhow::Result<Timestamp> {
    match value {
        Value::Timestamp(millis) => Ok(Timestamp::from_millisecond(millis)?),
        Value::Date(days) => Ok(Timestamp::from_millisecond(i64::from(days) * MILLIS_PER_DAY)?),
        _ => pattern.parse(&java::text(value).to_string(), day).map_err(anyhow::Error::msg),
    }
}

fn json_text<'a>(value: Value<'_>, arena: &'a Arena) -> anyhow::Result<&'a str> {
    let mut text = Vec::new();
    json::write(&mut text, value).map_err(anyhow::Error::msg)?;
    Ok(arena.alloc_str(str::from_utf8(&text)?))
}
