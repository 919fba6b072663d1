//! From a record to a row.

use anyhow::{Context, anyhow, bail};
use culvert_converters::string::Charset;
use culvert_json::Document;
use culvert_kafka::{Message, Partition};
use culvert_plugin::{Converter, Factory};
use culvert_record::{Arena, Value, java};

use super::convert::convert;
use crate::column::{Cell, Column, Deserializer, Origin};
use crate::skips::Skips;
use culvert_job::json;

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
    skips: &'a Skips,
    arena: Arena,
}

impl<'a> RowReader<'a> {
    pub fn new(columns: &'a [Column], payload: &'a Payload, skips: &'a Skips) -> Self {
        let avro = if let Payload::Avro(make) = payload { Some(make()) } else { None };
        Self { columns, payload, avro, skips, arena: Arena::default() }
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
        let arena = &self.arena;
        let record = match (self.payload, &mut self.avro) {
            (Payload::Opaque, _) => Value::Null,
            _ if message.value().is_none() => {
                self.skips.add_tombstone();
                return Ok(false);
            }
            (_, Some(avro)) => match avro.read(&partition.topic, message.value(), arena)?.value {
                record @ Value::Struct(_) => record,
                _ => {
                    self.skips.add_invalid(partition, message.offset(), "its value is not an Avro record");
                    return Ok(false);
                }
            },
            (_, None) => match read_object(partition, message, self.skips, arena)? {
                Some(object) => object,
                None => return Ok(false),
            },
        };
        let unconverted = |column: &Column, what: &str| {
            let cause = format!("column `{}` is null, since {what} is no {}", column.name, column.ty);
            self.skips.add_unconverted(partition, message.offset(), &cause);
            Cell::Null
        };
        let cell = |column: &Column| match &column.origin {
            Origin::Key(deserializer) => deserialize(*deserializer, message.key(), arena),
            Origin::LenientKey(deserializer) => match deserialize(*deserializer, message.key(), arena) {
                Ok(cell) => Ok(cell),
                Err(_) if message.key() == Some(&[]) => Ok(Cell::Null),
                Err(_) => Ok(unconverted(column, "the key")),
            },
            Origin::Value(deserializer) => deserialize(*deserializer, message.value(), arena),
            Origin::Topic => Ok(Cell::String(&partition.topic)),
            Origin::Partition => Ok(Cell::Long(partition.number.into())),
            Origin::Offset => Ok(Cell::Long(message.offset())),
            Origin::Timestamp => Ok(Cell::Long(message.timestamp().unwrap_or(-1))),
            Origin::Field { name, pattern, day } => {
                let value = field_of(record, name);
                let cell = convert(value, column.ty, pattern, *day, arena)?;
                Ok(cell.unwrap_or_else(|| unconverted(column, &excerpt(value))))
            }
        };
        let cells = self
            .columns
            .iter()
            .map(|column| cell(column).with_context(|| format!("column `{}`", column.name)));
        take(arena.alloc_slice_try_fill_iter(cells)?).map(|()| true)
    }
}

/// The JSON object in a record's value. For anything else it notes a skip.
///
/// As in the original, what follows the object is ignored. An object beyond the parser's limits may be valid,
/// so it fails the job.
fn read_object<'a>(
    partition: &Partition,
    message: &'a Message,
    skips: &Skips,
    arena: &'a Arena,
) -> anyhow::Result<Option<Value<'a>>> {
    let offset = message.offset();
    let Ok(text) = simdutf8::basic::from_utf8(message.value().unwrap_or_default()) else {
        skips.add_invalid(partition, offset, "its value is not valid UTF-8");
        return Ok(None);
    };
    if !text.trim_start_matches('\u{FEFF}').trim_ascii_start().starts_with('{') {
        skips.add_invalid(partition, offset, "its value is not a JSON object");
        return Ok(None);
    }
    match Document::parse(text, arena) {
        Ok(Document { value, has_trailing_text }) => {
            if has_trailing_text {
                skips.warn(partition, offset, "ignored the text after the JSON object");
            }
            Ok(Some(value))
        }
        Err(error) if error.is_over_limit => {
            bail!("{error}; to go on without this record, start after it with `offsets_for_seeking`")
        }
        Err(error) => {
            skips.add_invalid(partition, offset, &error.to_string());
            Ok(None)
        }
    }
}

/// The start of a value, for one line of the log.
fn excerpt(value: Value<'_>) -> String {
    let start: String = java::text(value).to_string().chars().take(64).collect();
    format!("`{}`", start.escape_debug())
}

/// The member of a JSON object or the field of an Avro record with that name, or else null.
fn field_of<'a>(record: Value<'a>, name: &str) -> Value<'a> {
    let found = match record {
        Value::Map(members) => {
            members.iter().find(|(key, _)| *key == Value::String(name)).map(|member| member.1)
        }
        Value::Struct(fields) => fields.field(name).map(|field| field.1),
        _ => None,
    };
    found.map_or(Value::Null, json::untagged)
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
