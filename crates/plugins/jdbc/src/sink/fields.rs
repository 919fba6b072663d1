//! From one field of a record to its cell.

use bumpalo::Bump;
use culvert_record::debezium::DebeziumType;
use culvert_record::{Literal, Logical, Record, Schema, Type, Value};

use super::{JdbcSink, plain_json};
use crate::calendar::{Calendar, DAY};
use crate::captured_column::{CapturedColumn, SOURCE_NAME};
use crate::cell::{Cell, INFINITY_MILLIS};
use crate::column_kind::FieldType;
use crate::conversion::Meaning;
use crate::notation;
use crate::rows::Cells;

pub struct Field {
    /// As the database would store it.
    pub name: String,
    pub ty: FieldType,
    pub meaning: Option<Meaning>,
    /// The source's column, if that decides on the type of a created one.
    pub captured: Option<CapturedColumn>,
    /// Whether it holds Debezium's [placeholder](super::unavailable).
    pub is_unavailable: bool,
    pub optional: bool,
    pub default: Option<Literal>,
    pub origin: Origin,
    /// The place of the value's field of this name, which a key's may share.
    pub place_in_value: Option<usize>,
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
    pub fn new(name: &str, schema: &Schema, origin: Origin, sink: &JdbcSink) -> Result<Self, String> {
        let is_timestamp = sink.rules.timestamp_fields.iter().any(|listed| listed == name);
        let captured = CapturedColumn::of(schema);
        let is_captured = sink.events.is_some() || (sink.has_native_types && captured.is_logical());
        Ok(Self {
            name: column_name(name, schema, sink)?,
            captured: (is_captured && !is_timestamp).then_some(captured),
            is_unavailable: false,
            ty: match FieldType::of(schema) {
                FieldType::Int64 | FieldType::String if is_timestamp => {
                    FieldType::Timestamp { digits: 6 + sink.rules.timestamp_units_per_micro.ilog10() }
                }
                ty => ty,
            },
            meaning: meaning(schema, sink),
            optional: schema.optional,
            default: schema.default.clone(),
            origin,
            place_in_value: None,
        })
    }

    /// Whether a column can be made for it.
    pub fn has_type(&self) -> bool {
        self.meaning != Some(Meaning::PlainJson)
    }

    /// Appends the field's cell of `record`.
    #[inline]
    pub fn push(&self, record: &Record<'_>, sink: &JdbcSink, cells: &mut Cells) -> Result<(), String> {
        let value = match (self.origin, &record.key.value, &record.value.value) {
            (Origin::ValueField(index), _, Value::Struct(fields))
            | (Origin::KeyField(index), Value::Struct(fields), _) => &fields.values[index],
            (Origin::ValueField(index), _, Value::Map(members))
            | (Origin::KeyField(index), Value::Map(members), _) => &members[index].1,
            (Origin::Topic, ..) => &Value::String(record.topic),
            (Origin::Partition, ..) => &Value::Int32(record.partition),
            (Origin::Offset, ..) => &Value::Int64(record.offset),
            (Origin::Key | Origin::KeyField(_), key, _) => key,
            (Origin::Value | Origin::ValueField(_), _, value) => value,
        };
        // The usual values need no conversion, which could fail or allocate.
        match (value, &self.ty) {
            (Value::Null, _) if self.default.is_none() => cells.push(&Cell::Null),
            (&Value::Boolean(boolean), _) => cells.push(&Cell::Boolean(boolean)),
            (&Value::Int32(number), _) => cells.push(&Cell::Integer(number.into())),
            (&Value::Int64(number), FieldType::Int64) => cells.push(&Cell::Integer(number)),
            (&Value::Float64(number), _) => cells.push(&Cell::Float64(number)),
            (&Value::String(text), FieldType::String) => cells.push(&Cell::Text(text)),
            _ => {
                let bump = Bump::new();
                cells.push(&self.convert(self.or_default(*value, sink, &bump), sink, &bump)?);
            }
        }
        Ok(())
    }

    fn or_default<'a>(&'a self, value: Value<'a>, sink: &JdbcSink, bump: &'a Bump) -> Value<'a> {
        match (value, &self.default) {
            (Value::Null, Some(default)) if sink.rules.uses_defaults || !self.optional => default.value(bump),
            _ => value,
        }
    }

    pub fn convert<'a>(&self, value: Value<'a>, sink: &JdbcSink, bump: &'a Bump) -> Result<Cell<'a>, String> {
        let counted = |count: i64| {
            let units = sink.rules.timestamp_units_per_micro;
            let time = instant(count.div_euclid(units), &sink.record_calendar)?;
            Ok(time.with_nanos(count.rem_euclid(units) as u16))
        };
        let outcome = match (value, &self.ty) {
            (Value::Int64(count), FieldType::Timestamp { .. }) => counted(count),
            (Value::String(digits), FieldType::Timestamp { .. }) => digits
                .parse()
                .map_err(|_| "`timestamp.fields.list` needs a whole number".to_owned())
                .and_then(counted),
            _ => cell(value, &sink.record_calendar, bump),
        };
        outcome.map_err(|cause| format!("field `{}`: {cause}", self.name))
    }
}

#[inline]
fn cell<'a>(value: Value<'a>, calendar: &Calendar, bump: &'a Bump) -> Result<Cell<'a>, String> {
    let out_of_range = || format!("its {} is out of range", value.type_name());
    Ok(match value {
        Value::Null => Cell::Null,
        Value::Boolean(boolean) => Cell::Boolean(boolean),
        Value::Int8(number) => Cell::Integer(number.into()),
        Value::Int16(number) => Cell::Integer(number.into()),
        Value::Int32(number) => Cell::Integer(number.into()),
        Value::Int64(number) => Cell::Integer(number),
        Value::Float32(number) => Cell::Float32(number),
        Value::Float64(number) => Cell::Float64(number),
        Value::String(text) => Cell::Text(text),
        Value::Utf16(_) => return Err("it has half of a surrogate pair, which no database holds".to_owned()),
        Value::Bytes(bytes) => Cell::Bytes(bytes),
        Value::Decimal(decimal) => Cell::Decimal(*decimal),
        Value::Date(day) => {
            Cell::Date(database_day(day.into(), calendar)?.try_into().map_err(|_| out_of_range())?)
        }
        Value::Time(millis) => match i64::from(millis) * 1000 {
            DAY if calendar.time_offset() == 0 => Cell::Time(DAY),
            micros @ 0..=DAY => Cell::Time((micros + calendar.time_offset()).rem_euclid(DAY)),
            _ => return Err(out_of_range()),
        },
        Value::Timestamp(millis) if INFINITY_MILLIS.contains(&millis) => {
            Cell::Instant(millis.saturating_mul(1000))
        }
        Value::Timestamp(millis) => instant(millis.checked_mul(1000).ok_or_else(out_of_range)?, calendar)?,
        Value::Array(items) => {
            Cell::Array(bump.alloc_slice_try_fill_iter(items.iter().map(|&item| cell(item, calendar, bump)))?)
        }
        Value::Map(entries) => object(entries.iter().copied(), calendar, bump)?,
        Value::Struct(record) => {
            let names = record.schema.fields().iter().map(|field| Value::String(&field.name));
            object(names.zip(record.values.iter().copied()), calendar, bump)?
        }
    })
}

/// From microseconds in Java's calendar.
#[inline]
fn instant(micros: i64, calendar: &Calendar) -> Result<Cell<'static>, String> {
    let day = micros.div_euclid(DAY);
    Ok(Cell::Instant(micros.saturating_add((database_day(day, calendar)? - day) * DAY)))
}

#[inline]
fn database_day(day: i64, calendar: &Calendar) -> Result<i64, &'static str> {
    calendar
        .database_day(day)
        .ok_or("it is a leap day of the Julian calendar alone; see `date.calendar.system`")
}

/// A key that is no string becomes its text.
fn object<'a>(
    members: impl Iterator<Item = (Value<'a>, Value<'a>)>,
    calendar: &Calendar,
    bump: &'a Bump,
) -> Result<Cell<'a>, String> {
    let member = |(key, value)| {
        let name = notation::json(cell(key, calendar, bump)?)?;
        let name = if name.starts_with('"') { name } else { notation::json(Cell::Text(&name))? };
        Ok(format!("{name}:{}", notation::json(cell(value, calendar, bump)?)?))
    };
    let members = members.map(member).collect::<Result<Vec<_>, String>>()?;
    Ok(Cell::Json(bump.alloc_str(&format!("{{{}}}", members.join(",")))))
}

/// Debezium's sink prefers the source's own name for the column, which a converter may have had to change.
fn column_name(field_name: &str, schema: &Schema, sink: &JdbcSink) -> Result<String, String> {
    let mut name = field_name.to_owned();
    if let Some(events) = &sink.events {
        name = schema.parameter(SOURCE_NAME).unwrap_or(field_name).to_owned();
        if events.lowers_columns {
            name = name.to_lowercase();
        }
    }
    if name.is_empty() || name.contains('\0') {
        return Err(format!("no column can be called {name:?}"));
    }
    Ok(sink.database.stored_name(&name))
}

fn meaning(schema: &Schema, sink: &JdbcSink) -> Option<Meaning> {
    match &schema.ty {
        _ if plain_json::is_any(schema) => Some(Meaning::PlainJson),
        Type::Array(element) => meaning(element, sink),
        _ if sink.events.is_some() && schema.logical() == Some(Logical::Timestamp) => Some(Meaning::WallTime),
        _ => DebeziumType::of(schema).map(Meaning::Debezium),
    }
}
