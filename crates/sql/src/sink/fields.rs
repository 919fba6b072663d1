//! From one field of a record to its cell.

use std::fmt::Write;

use bumpalo::Bump;
use culvert_record::{Literal, Logical, Record, Schema, Type, Value};

use super::Sink;
use crate::calendar::DAY;
use crate::cell::{Cell, INFINITY_MILLIS};
use crate::target::FieldType;

pub struct Field {
    /// As the database would store it.
    pub name: String,
    pub ty: FieldType,
    pub optional: bool,
    pub default: Option<Literal>,
    pub origin: Origin,
}

/// Where in a record a field's value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Topic,
    Partition,
    Offset,
    Key,
    KeyField(usize),
    Value,
    ValueField(usize),
}

impl Field {
    pub fn new(name: &str, schema: &Schema, origin: Origin, sink: &Sink) -> Result<Self, String> {
        if name.is_empty() || name.contains('\0') {
            return Err(format!("no column can be called {name:?}"));
        }
        let is_timestamp = sink.rules.timestamp_fields.iter().any(|listed| listed == name);
        let ty = match field_type(schema) {
            Some(FieldType::Int64 | FieldType::String) if is_timestamp => {
                Some(FieldType::Timestamp { digits: 6 })
            }
            ty => ty.filter(|ty| sink.database.dialect.column_type(ty, false, sink.flavor).is_some()),
        };
        Ok(Self {
            name: sink.database.stored_name(name),
            ty: ty.ok_or_else(|| {
                format!("no column can hold the nested field `{name}`; flatten it, or leave it out")
            })?,
            optional: schema.optional,
            default: schema.default.clone(),
            origin,
        })
    }

    #[inline]
    pub fn cell<'a>(&'a self, record: &Record<'a>, sink: &Sink, bump: &'a Bump) -> Result<Cell<'a>, String> {
        let value = match (self.origin, record.key.value, record.value.value) {
            (Origin::ValueField(index), _, Value::Struct(fields))
            | (Origin::KeyField(index), Value::Struct(fields), _) => fields.values[index],
            (Origin::Topic, ..) => Value::String(record.topic),
            (Origin::Partition, ..) => Value::Int32(record.partition),
            (Origin::Offset, ..) => Value::Int64(record.offset),
            (Origin::Key | Origin::KeyField(_), key, _) => key,
            (Origin::Value | Origin::ValueField(_), _, value) => value,
        };
        match (value, &self.default) {
            (Value::Null, Some(default)) if sink.rules.uses_defaults => {
                self.convert(default.value(bump), sink, bump)
            }
            _ => self.convert(value, sink, bump),
        }
    }

    #[inline]
    pub fn convert<'a>(&self, value: Value<'a>, sink: &Sink, bump: &'a Bump) -> Result<Cell<'a>, String> {
        let calendar = &sink.database.calendar;
        let counted = |count: i64| Cell::Instant(count.div_euclid(sink.rules.timestamp_units_per_micro));
        let is_timestamp = matches!(self.ty, FieldType::Timestamp { .. });
        let unfit = || format!("field `{}`: its {} is no valid {:?}", self.name, value.type_name(), self.ty);
        Ok(match value {
            Value::Null => Cell::Null,
            Value::Int64(count) if is_timestamp => counted(count),
            Value::String(digits) if is_timestamp => counted(digits.parse().map_err(|_| unfit())?),
            Value::Boolean(it) => Cell::Boolean(it),
            Value::Int8(it) => Cell::Integer(it.into()),
            Value::Int16(it) => Cell::Integer(it.into()),
            Value::Int32(it) => Cell::Integer(it.into()),
            Value::Int64(it) => Cell::Integer(it),
            Value::Float32(it) => Cell::Float32(it),
            Value::Float64(it) => Cell::Float64(it),
            Value::String(it) => Cell::Text(it),
            Value::Utf16(units) if !is_timestamp => Cell::Text(bump.alloc_str(&with_question_marks(units))),
            Value::Bytes(it) => Cell::Bytes(it),
            Value::Decimal(it) => Cell::Decimal(*it),
            Value::Date(day) => {
                Cell::Date(calendar.database_day(day.into()).try_into().map_err(|_| unfit())?)
            }
            Value::Time(millis) => {
                Cell::Time((i64::from(millis) * 1000 + calendar.time_offset()).rem_euclid(DAY))
            }
            Value::Timestamp(millis) if INFINITY_MILLIS.contains(&millis) => {
                Cell::Instant(millis.saturating_mul(1000))
            }
            Value::Timestamp(millis) => {
                let instant = millis.checked_mul(1000).ok_or_else(unfit)?;
                let day = instant.div_euclid(DAY);
                Cell::Instant(instant.saturating_add((calendar.database_day(day) - day) * DAY))
            }
            Value::Array(items) => Cell::Text(bump.alloc_str(&array_text(items).ok_or_else(unfit)?)),
            Value::Utf16(_) | Value::Map(_) | Value::Struct(_) => return Err(unfit()),
        })
    }
}

fn field_type(schema: &Schema) -> Option<FieldType> {
    Some(match (schema.logical(), &schema.ty) {
        (Some(Logical::Decimal { scale }), _) => FieldType::Decimal { scale },
        (Some(Logical::Date), _) => FieldType::Date,
        (Some(Logical::Time), _) => FieldType::Time,
        (Some(Logical::Timestamp), _) => FieldType::Timestamp { digits: 3 },
        (None, Type::Boolean) => FieldType::Boolean,
        (None, Type::Int8) => FieldType::Int8,
        (None, Type::Int16) => FieldType::Int16,
        (None, Type::Int32) => FieldType::Int32,
        (None, Type::Int64) => FieldType::Int64,
        (None, Type::Float32) => FieldType::Float32,
        (None, Type::Float64) => FieldType::Float64,
        (None, Type::String) => FieldType::String,
        (None, Type::Bytes) => FieldType::Bytes,
        (None, Type::Array(element))
            if element.logical().is_none() && !matches!(element.ty, Type::Array(_)) =>
        {
            FieldType::Array(Box::new(field_type(element)?))
        }
        (None, Type::Array(_) | Type::Map { .. } | Type::Struct(_)) => return None,
    })
}

/// Java's encoders put `?` for half a surrogate pair.
fn with_question_marks(units: &[u16]) -> String {
    char::decode_utf16(units.iter().copied()).map(|it| it.unwrap_or('?')).collect()
}

/// In the notation of PostgreSQL, the only database with arrays.
fn array_text(items: &[Value<'_>]) -> Option<String> {
    let mut output = String::from("{");
    for (index, item) in items.iter().enumerate() {
        let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let text = match *item {
            Value::Null => "NULL".to_owned(),
            Value::String(text) => quoted(text),
            Value::Utf16(units) => quoted(&with_question_marks(units)),
            Value::Bytes(bytes) => quoted(&format!("\\x{}", hex::encode(bytes))),
            other => culvert_record::java::text(other).to_string(),
        };
        write!(output, "{}{text}", if index > 0 { "," } else { "" }).ok()?;
    }
    Some(output + "}")
}
