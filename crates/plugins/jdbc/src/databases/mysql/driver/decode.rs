//! From MySQL's values to cells, with the types that Java's driver for the URL gives them.

use bumpalo::Bump;
use culvert_record::Decimal;
use jiff::civil::DateTime;
use mysql_async::Value;
use mysql_async::consts::{ColumnFlags, ColumnType as Wire};

use crate::calendar::{DAY, SECOND, since_epoch};
use crate::cell::{Cell, Column, ColumnType};
use crate::databases::Row;
use crate::session_zone::SessionZone;

const BINARY_CHARSET: u16 = 63;

/// What the URL says about types.
#[derive(Clone, Copy)]
pub struct DecodeOptions {
    pub zero_date: ZeroDate,
    pub year_is_date: bool,
    pub tinyint1_is_boolean: bool,
    pub bit1_is_boolean: bool,
}

/// What becomes of `0000-00-00`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ZeroDate {
    Refuse,
    Null,
    Round,
}

impl DecodeOptions {
    pub fn describe(self, column: &mysql_async::Column) -> Column {
        let ty = self.column_type(column);
        let flags = column.flags();
        let generated = match ty {
            ColumnType::Timestamp { .. } => {
                !flags.contains(ColumnFlags::NO_DEFAULT_VALUE_FLAG) && !column.org_table_ref().is_empty()
            }
            _ => flags.contains(ColumnFlags::AUTO_INCREMENT_FLAG),
        };
        let nullable = !flags.contains(ColumnFlags::NOT_NULL_FLAG);
        let is_in_session_zone = column.column_type() == Wire::MYSQL_TYPE_TIMESTAMP;
        Column { is_in_session_zone, ..Column::new(column.name_str().into_owned(), ty, nullable, generated) }
    }

    fn column_type(self, column: &mysql_async::Column) -> ColumnType {
        let length = column.column_length();
        let digits = u32::from(column.decimals());
        let is_signed = !column.flags().contains(ColumnFlags::UNSIGNED_FLAG);
        match (column.column_type(), is_signed) {
            (Wire::MYSQL_TYPE_TINY, true) if length == 1 && self.tinyint1_is_boolean => ColumnType::Boolean,
            (Wire::MYSQL_TYPE_BIT, _) if length == 1 && self.bit1_is_boolean => ColumnType::Boolean,
            (Wire::MYSQL_TYPE_TINY, true) | (Wire::MYSQL_TYPE_BIT, _) => ColumnType::Int8,
            (Wire::MYSQL_TYPE_YEAR, _) if self.year_is_date => ColumnType::Date,
            (Wire::MYSQL_TYPE_TINY | Wire::MYSQL_TYPE_YEAR, _) | (Wire::MYSQL_TYPE_SHORT, true) => {
                ColumnType::Int16
            }
            (Wire::MYSQL_TYPE_SHORT, _) | (Wire::MYSQL_TYPE_INT24 | Wire::MYSQL_TYPE_LONG, true) => {
                ColumnType::Int32
            }
            (Wire::MYSQL_TYPE_INT24 | Wire::MYSQL_TYPE_LONG | Wire::MYSQL_TYPE_LONGLONG, _) => {
                ColumnType::Int64
            }
            (Wire::MYSQL_TYPE_FLOAT, _) => ColumnType::Float32,
            (Wire::MYSQL_TYPE_DOUBLE, _) => ColumnType::Float64,
            // The length counts the sign and the point.
            (Wire::MYSQL_TYPE_DECIMAL | Wire::MYSQL_TYPE_NEWDECIMAL, _) => ColumnType::Decimal {
                precision: length.saturating_sub(u32::from(is_signed) + u32::from(digits > 0)),
                scale: digits.cast_signed(),
                mappable: false,
            },
            (Wire::MYSQL_TYPE_DATE | Wire::MYSQL_TYPE_NEWDATE, _) => ColumnType::Date,
            (Wire::MYSQL_TYPE_TIME, _) => ColumnType::Time { digits: digits.min(6) },
            (Wire::MYSQL_TYPE_DATETIME | Wire::MYSQL_TYPE_TIMESTAMP, _) => {
                ColumnType::Timestamp { digits: digits.min(6), zoned: false }
            }
            (Wire::MYSQL_TYPE_NULL | Wire::MYSQL_TYPE_JSON, _) => ColumnType::Text,
            _ if column.character_set() == BINARY_CHARSET => ColumnType::Bytes,
            _ => ColumnType::Text,
        }
    }
}

pub struct BinaryRow<'a> {
    pub row: mysql_async::Row,
    pub columns: &'a [Column],
    pub decode_options: DecodeOptions,
    pub zone: &'a SessionZone,
}

impl Row for BinaryRow<'_> {
    #[inline]
    fn cell<'a>(&'a self, index: usize, bump: &'a Bump) -> Result<Cell<'a>, String> {
        let unsigned = |number: u64| {
            number
                .try_into()
                .map_or_else(|_| Cell::Decimal(Decimal::from_bigint(&number.into(), 0, bump)), Cell::Integer)
        };
        let text = |bytes| str::from_utf8(bytes).map_err(|error| error.to_string());
        Ok(match (self.row.as_ref(index).unwrap_or(&Value::NULL), &self.columns[index].ty) {
            (Value::NULL, _) => Cell::Null,
            (&Value::Int(year), ColumnType::Date) => self.date(index, year as i16, [1, 1, 0, 0, 0], 0)?,
            (&Value::Int(number), _) => Cell::Integer(number),
            (&Value::UInt(number), _) => unsigned(number),
            (&Value::Float(number), _) => Cell::Float32(number),
            (&Value::Double(number), _) => Cell::Float64(number),
            (&Value::Date(year, month, day, hour, minute, second, micros), _) => {
                self.date(index, year.cast_signed(), [month, day, hour, minute, second], micros)?
            }
            (&Value::Time(false, 0, hour, minute, second, micros), _) => {
                let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
                Cell::Time(seconds * SECOND + i64::from(micros))
            }
            (&Value::Time(is_negative, days, hour, minute, second, micros), _) => {
                let sign = if is_negative { "-" } else { "" };
                let hours = days * 24 + u32::from(hour);
                let fraction = if micros > 0 { format!(".{micros:06}") } else { String::new() };
                Cell::Text(bump.alloc_str(&format!("{sign}{hours:02}:{minute:02}:{second:02}{fraction}")))
            }
            (Value::Bytes(bytes), ColumnType::Bytes) => Cell::Bytes(bytes),
            (Value::Bytes(digits), ColumnType::Decimal { .. }) => {
                Cell::Decimal(Decimal::parse(text(digits)?, bump).ok_or("the value is not a number")?)
            }
            (Value::Bytes(bits), ColumnType::Int8 | ColumnType::Boolean) => {
                unsigned(bits.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
            }
            (Value::Bytes(bytes), _) => Cell::Text(text(bytes)?),
        })
    }
}

impl BinaryRow<'_> {
    fn date(&self, index: usize, year: i16, fields: [u8; 5], micros: u32) -> Result<Cell<'static>, String> {
        let [month, day, hour, minute, second] = fields.map(u8::cast_signed);
        let time = DateTime::new(year, month, day, hour, minute, second, 0).ok().filter(|_| year > 0);
        let wall = match (time, self.decode_options.zero_date) {
            (Some(time), _) if self.columns[index].is_in_session_zone => {
                return Ok(Cell::Instant(self.zone.instant(since_epoch(time) + i64::from(micros))));
            }
            (Some(time), _) => since_epoch(time) + i64::from(micros),
            (None, _) if (year, month, day) != (0, 0, 0) => {
                return Err(
                    "the date is no day of the calendar; cast the column to text in a view".to_owned()
                );
            }
            (None, ZeroDate::Null) => return Ok(Cell::Null),
            (None, ZeroDate::Round) => since_epoch(jiff::civil::date(1, 1, 1).into()),
            (None, ZeroDate::Refuse) => {
                return Err(
                    "the date is zero; the URL's `zeroDateTimeBehavior=CONVERT_TO_NULL` reads it".to_owned()
                );
            }
        };
        Ok(if self.columns[index].ty == ColumnType::Date {
            Cell::Date((wall / DAY) as i32)
        } else {
            Cell::Wall(wall)
        })
    }
}
