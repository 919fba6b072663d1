//! From cells to PostgreSQL's binary values.

use bytes::BufMut;
use tokio_postgres::types::Type;

use super::decode::is_plain_text;
use super::{EPOCH_DAY, numeric};
use crate::calendar::{Calendar, DAY, SECOND, shift};
use crate::cell::Cell;
use crate::target::FieldType;

/// The form in which a column's values travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Bool,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    Numeric,
    Bytea,
    Date,
    Time,
    TimeTz,
    Timestamp,
    TimestampTz,
    /// Any cell can be spelt out, for the server to parse.
    Text,
    /// The same, for a column of numbers or of `width` bits, where a boolean is 0 or 1.
    Digits {
        width: Option<u32>,
    },
}

impl Wire {
    /// The column's own form if the field's values can be put into that, or else one that the server converts.
    pub fn choose(field: &FieldType, column: &Type, modifier: i32) -> Self {
        use FieldType as Field;
        let is_integer = matches!(field, Field::Int8 | Field::Int16 | Field::Int32 | Field::Int64);
        let is_number =
            [Type::INT2, Type::INT4, Type::INT8, Type::FLOAT4, Type::FLOAT8, Type::NUMERIC].contains(column);
        match (field, column) {
            (Field::Boolean, &Type::BOOL) => Self::Bool,
            (_, &Type::INT2) if is_integer => Self::Int2,
            (_, &Type::INT4) if is_integer => Self::Int4,
            (_, &Type::NUMERIC) if is_integer => Self::Numeric,
            _ if is_integer && is_number => Self::Int8,
            (Field::Float32, _) if is_number => Self::Float4,
            (Field::Float64, _) if is_number => Self::Float8,
            (Field::Decimal { .. }, _) if is_number => Self::Numeric,
            (Field::Bytes, &Type::BYTEA) => Self::Bytea,
            (Field::Date, &Type::DATE) => Self::Date,
            (Field::Time, &Type::TIME) => Self::Time,
            (Field::Time, &Type::TIMETZ) => Self::TimeTz,
            (Field::Timestamp { .. }, &Type::TIMESTAMP) => Self::Timestamp,
            (Field::Timestamp { .. }, &Type::TIMESTAMPTZ) => Self::TimestampTz,
            (_, &Type::BIT) => Self::Digits { width: modifier.try_into().ok() },
            _ if is_number => Self::Digits { width: None },
            _ => Self::Text,
        }
    }

    /// Its type, and that of an array of it.
    pub fn types(self) -> (Type, Type) {
        match self {
            Self::Bool => (Type::BOOL, Type::BOOL_ARRAY),
            Self::Int2 => (Type::INT2, Type::INT2_ARRAY),
            Self::Int4 => (Type::INT4, Type::INT4_ARRAY),
            Self::Int8 => (Type::INT8, Type::INT8_ARRAY),
            Self::Float4 => (Type::FLOAT4, Type::FLOAT4_ARRAY),
            Self::Float8 => (Type::FLOAT8, Type::FLOAT8_ARRAY),
            Self::Numeric => (Type::NUMERIC, Type::NUMERIC_ARRAY),
            Self::Bytea => (Type::BYTEA, Type::BYTEA_ARRAY),
            Self::Date => (Type::DATE, Type::DATE_ARRAY),
            Self::Time => (Type::TIME, Type::TIME_ARRAY),
            Self::TimeTz => (Type::TIMETZ, Type::TIMETZ_ARRAY),
            Self::Timestamp => (Type::TIMESTAMP, Type::TIMESTAMP_ARRAY),
            Self::TimestampTz => (Type::TIMESTAMPTZ, Type::TIMESTAMPTZ_ARRAY),
            Self::Text | Self::Digits { .. } => (Type::TEXT, Type::TEXT_ARRAY),
        }
    }

    /// Whether `COPY`, which converts nothing, can put it into the column.
    pub fn fits(self, column: &Type) -> bool {
        self.types().0 == *column || (self == Self::Text && is_plain_text(column))
    }

    /// Appends a cell after its length, as both `COPY` and an array want it.
    #[inline]
    pub fn write(self, cell: Cell<'_>, calendar: &Calendar, output: &mut Vec<u8>) -> Result<(), String> {
        let mut put = |bytes: &[u8]| {
            output.put_u32(bytes.len() as u32);
            output.extend_from_slice(bytes);
        };
        let overflow = |number, ty| format!("{number} is out of range for {ty}");
        let since_2000 = |micros| shift(micros, -i64::from(EPOCH_DAY) * DAY).to_be_bytes();
        match (self, cell) {
            (_, Cell::Null) => output.put_i32(-1),
            (_, Cell::Text(text)) => put(text.as_bytes()),
            (Self::Bool, Cell::Boolean(it)) => put(&[it.into()]),
            (Self::Int2, Cell::Integer(it)) => {
                put(&i16::try_from(it).map_err(|_| overflow(it, "smallint"))?.to_be_bytes())
            }
            (Self::Int4, Cell::Integer(it)) => {
                put(&i32::try_from(it).map_err(|_| overflow(it, "integer"))?.to_be_bytes())
            }
            (Self::Int8, Cell::Integer(it)) | (Self::Time, Cell::Time(it)) => put(&it.to_be_bytes()),
            (Self::Float4, Cell::Float32(it)) => put(&it.to_be_bytes()),
            (Self::Float8, Cell::Float64(it)) => put(&it.to_be_bytes()),
            (Self::Bytea | Self::Digits { .. }, Cell::Bytes(bytes)) => put(bytes),
            (Self::Date, Cell::Date(day)) => put(&day.saturating_sub(EPOCH_DAY).to_be_bytes()),
            (Self::Timestamp, Cell::Instant(it)) => put(&since_2000(calendar.wall(it))),
            (Self::TimestampTz, Cell::Instant(it)) => put(&since_2000(it)),
            (Self::TimeTz, Cell::Time(it)) => {
                let seconds_west = (-calendar.time_offset() / SECOND) as i32;
                put(&[&it.to_be_bytes()[..], &seconds_west.to_be_bytes()].concat());
            }
            (Self::Numeric, _) => {
                let mut digits = Vec::new();
                numeric::encode(&cell.spell(calendar)?, &mut digits);
                put(&digits);
            }
            (Self::Digits { .. }, Cell::Boolean(it)) => put(if it { b"1" } else { b"0" }),
            (Self::Digits { width: Some(width) }, Cell::Integer(it)) => {
                let bits = i8::try_from(it).map_or(it, |byte| byte.cast_unsigned().into());
                put(format!("{bits:00$b}", width as usize).as_bytes());
            }
            _ => put(cell.spell(calendar)?.as_bytes()),
        }
        Ok(())
    }
}
