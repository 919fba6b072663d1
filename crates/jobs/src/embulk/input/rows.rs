//! From a record to a row.

use anyhow::{Context, anyhow};
use culvert_connector::{Converter, Factory};
use culvert_convert::string::Charset;
use culvert_kafka::{Message, Partition};
use culvert_record::java::{self, MILLIS_PER_DAY};
use culvert_record::{Arena, Value};
use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::Value as Json;

use crate::embulk::column::{Cell, Column, ColumnType, Deserializer, Origin};
use crate::json;
use crate::time_pattern::TimePattern;

/// What a record's value is.
pub enum Payload {
    Opaque,
    Json,
    Avro(Factory<dyn Converter>),
}

/// One task's reader.
pub struct RowReader<'a> {
    columns: &'a [Column],
    payload: &'a Payload,
    avro: Option<Box<dyn Converter>>,
    arena: Arena,
}

impl<'a> RowReader<'a> {
    pub fn new(columns: &'a [Column], payload: &'a Payload) -> Self {
        let avro = if let Payload::Avro(make) = payload { Some(make()) } else { None };
        Self { columns, payload, avro, arena: Arena::default() }
    }

    /// Hands over the record's row, unless its value should have fields and has none. Says whether it did.
    #[inline]
    pub fn read(
        &mut self,
        partition: &Partition,
        message: &Message,
        take: impl FnOnce(&[Cell<'_>]) -> anyhow::Result<()>,
    ) -> anyhow::Result<bool> {
        self.arena.reset();
        let (arena, parsed) = (&self.arena, std::cell::OnceCell::<Json>::new());
        let value = match (self.payload, &mut self.avro) {
            (Payload::Opaque, _) => Value::Null,
            (_, Some(avro)) => avro.read(&partition.topic, message.value(), arena)?.value,
            (_, None) => {
                let text = message.value().unwrap_or_default();
                json::to_value(parsed.get_or_init(|| serde_json::from_slice(text).unwrap_or_default()), arena)
            }
        };
        let record = match (value, self.payload) {
            (Value::Struct(record), _) => Some(record),
            (_, Payload::Opaque) => None,
            _ => return Ok(false),
        };
        let cell = |column: &Column| match &column.origin {
            Origin::Key(deserializer) => deserialize(*deserializer, message.key(), arena),
            Origin::LenientKey(deserializer) => {
                Ok(deserialize(*deserializer, message.key().filter(|key| !key.is_empty()), arena)
                    .unwrap_or(Cell::Null))
            }
            Origin::Value(deserializer) => deserialize(*deserializer, message.value(), arena),
            Origin::Topic => Ok(Cell::String(&partition.topic)),
            Origin::Partition => Ok(Cell::Long(partition.number.into())),
            Origin::Offset => Ok(Cell::Long(message.offset())),
            Origin::Timestamp => Ok(Cell::Long(message.timestamp().unwrap_or(-1))),
            Origin::Field { name, pattern, day } => {
                let found = record.and_then(|record| record.fields().find(|(field, _)| field.name == *name));
                convert(
                    found.map_or(Value::Null, |(_, value)| json::untagged(value)),
                    column.ty,
                    pattern,
                    *day,
                    arena,
                )
            }
        };
        let cells = self.columns.iter().map(|it| cell(it).with_context(|| format!("column `{}`", it.name)));
        take(arena.alloc_slice_try_fill_iter(cells)?).map(|()| true)
    }
}

#[inline]
fn deserialize<'a>(
    deserializer: Deserializer,
    bytes: Option<&'a [u8]>,
    arena: &'a Arena,
) -> anyhow::Result<Cell<'a>> {
    fn exactly<const N: usize>(bytes: &[u8]) -> anyhow::Result<[u8; N]> {
        bytes.try_into().map_err(|_| anyhow!("it has {} bytes, and its deserializer takes {N}", bytes.len()))
    }
    let Some(bytes) = bytes else { return Ok(Cell::Null) };
    Ok(match deserializer {
        Deserializer::String(Charset::Utf8) if let Ok(text) = simdutf8::basic::from_utf8(bytes) => {
            Cell::String(text)
        }
        Deserializer::String(charset) => Cell::String(charset.decode(bytes, arena)),
        Deserializer::Integer => Cell::Long(i32::from_be_bytes(exactly(bytes)?).into()),
        Deserializer::Long => Cell::Long(i64::from_be_bytes(exactly(bytes)?)),
        Deserializer::Double => Cell::Double(f64::from_be_bytes(exactly(bytes)?)),
    })
}

/// As in the original, nothing is coerced: what is no number is 0, and what is no string is null.
fn convert<'a>(
    value: Value<'a>,
    ty: ColumnType,
    pattern: &TimePattern,
    day: Date,
    arena: &'a Arena,
) -> anyhow::Result<Cell<'a>> {
    let number = match value {
        Value::Null => return Ok(Cell::Null),
        Value::Int8(it) => Cell::Long(it.into()),
        Value::Int16(it) => Cell::Long(it.into()),
        Value::Int32(it) | Value::Date(it) | Value::Time(it) => Cell::Long(it.into()),
        Value::Int64(it) | Value::Timestamp(it) => Cell::Long(it),
        Value::Float32(it) => Cell::Double(it.into()),
        Value::Float64(it) => Cell::Double(it),
        Value::Decimal(it) => Cell::Double(it.to_string().parse()?),
        _ => Cell::Long(0),
    };
    Ok(match (ty, value, number) {
        (ColumnType::Boolean, ..) => Cell::Boolean(value == Value::Boolean(true)),
        (ColumnType::Long, _, Cell::Double(it)) => Cell::Long(it as i64),
        (ColumnType::Double, _, Cell::Long(it)) => Cell::Double(it as f64),
        (ColumnType::Long | ColumnType::Double, ..) => number,
        (ColumnType::String, Value::String(text), _) => Cell::String(text),
        (ColumnType::String, ..) => Cell::Null,
        (ColumnType::Timestamp, Value::Timestamp(millis), _) => {
            Cell::Timestamp(Timestamp::from_millisecond(millis)?)
        }
        (ColumnType::Timestamp, Value::Date(days), _) => {
            Cell::Timestamp(Timestamp::from_millisecond(i64::from(days) * MILLIS_PER_DAY)?)
        }
        (ColumnType::Timestamp, ..) => {
            Cell::Timestamp(pattern.parse(&java::text(value).to_string(), day).map_err(anyhow::Error::msg)?)
        }
        (ColumnType::Json, ..) => {
            let mut text = Vec::new();
            json::write(&mut text, value).map_err(anyhow::Error::msg)?;
            Cell::Json(arena.alloc_str(str::from_utf8(&text)?))
        }
    })
}
